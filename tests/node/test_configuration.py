import re
from pathlib import Path
from typing import get_args

import pytest

from models.errors import InputError
from node.configuration.loading import load_settings
from node.configuration.settings import Section, Settings

EXAMPLE = (Path(__file__).parents[2] / "config.example.toml").read_text()
CLEAN = """data_dir = "data"
[listener]
port = 104
[studies]
quiet_seconds = 0.5
[[peers]]
ae_title = "PACS"
host = "127.0.0.1"
port = 4242
"""


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "config.toml").write_bytes(text.encode())
        return load_settings(tmp_path / "config.toml")

    return load


def keys(model):
    for name, field in model.model_fields.items():
        inner = (get_args(field.annotation) or (field.annotation,))[0]
        yield from keys(inner) if isinstance(inner, type) and issubclass(inner, Section) else [name]


def test_the_example_explains_every_key_and_each_works(load):
    uncommented = re.sub(r"^# (\w+ = )", r"\1", EXAMPLE, flags=re.MULTILINE)
    assert sorted(re.findall(r"^(\w+) = ", uncommented, flags=re.MULTILINE)) == sorted(
        keys(Settings)
    )
    assert load(uncommented).analysis.positive == 0.7
    assert load(EXAMPLE).listener == load('data_dir = "x"').listener


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("104", '"104"'),
        CLEAN.replace('"PACS"', '"PACS "'),
    ],
)
def test_files_as_admins_type_them(load, tmp_path, typed):
    settings = load(typed)
    assert settings == load(CLEAN)
    assert (settings.data_dir, settings.listener.port) == (tmp_path / "data", 104)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("104", "70000", "listener.port: accepts a whole number from 1 to 65535"),
        ("104", "true", "listener.port: accepts a whole number"),
        (
            "quiet_seconds",
            "quiet_second",
            "studies.quiet_second: is not a key (did you mean quiet_seconds?)",
        ),
        ("0.5", "-1", "studies.quiet_seconds: accepts greater than or equal to 0"),
        ('"PACS"', '"A_FAR_TOO_LONG_TITLE"', "peers[1].ae_title: accepts 1 to 16"),
        ('"127.0.0.1"', '"127.0.0.1:4242"', "peers[1].host: accepts a host name"),
        ("4242", '4242\nresults = ["pdf"]', "peers[1].results[1]: accepts 'sr' or 'capture'"),
        ("[[peers]]", "[peers]", "[[peers]]"),
        ('data_dir = "data"', "", "data_dir: is required"),
        ('"data"', "data", "not valid TOML"),
        (
            '"data"',
            '"data"\ndatabase_url = "mysql://me:secret@db"',
            "database_url: accepts postgresql://",
        ),
        (
            "4242",
            '4242\n[[peers]]\nae_title = "PACS"\nhost = "b"\nport = 1',
            "PACS is listed twice",
        ),
    ],
)
def test_a_mistake_names_the_key_and_what_it_accepts(load, old, new, message):
    with pytest.raises(InputError, match=re.escape(message)) as caught:
        load(CLEAN.replace(old, new))
    assert "secret" not in str(caught.value)
