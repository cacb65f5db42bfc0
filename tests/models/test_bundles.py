import json
import shutil

import numpy as np
import pytest
import torch

from models.bundles.bundle import CARD, MANIFEST, SHIPPED, WEIGHTS, load_bundle
from models.bundles.card import model_card
from models.bundles.selection import Selection
from models.errors import InputError
from models.hardware import FULL_PRECISION_CPU, best_hardware
from models.networks.inputs import as_batch
from models.running.runner import Runner
from models.training.recipe import SHIPPED_RECIPES, load_recipe

TASKS = ["views", "roi", "detector", "ao", "stems", "scaphoid", "loose"]


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(SHIPPED / "roi", tmp_path / "own")


def edit_manifest(folder, **changes):
    (folder / MANIFEST).write_text(
        json.dumps(json.loads((folder / MANIFEST).read_text()) | changes)
    )


def test_shipped_bundles_stay_within_40_mb():
    assert 1e6 < sum(path.stat().st_size for path in SHIPPED.glob("*/*")) <= 40e6


@pytest.mark.parametrize("task", TASKS)
def test_each_shipped_bundle_came_from_its_shipped_recipe(task):
    manifest, recipe = (
        Selection().load(task).manifest,
        load_recipe(SHIPPED_RECIPES / f"{task}.toml"),
    )
    assert type(recipe)(**manifest.recipes[-1], credits=recipe.credits) == recipe
    assert (SHIPPED / task / CARD).read_text() == model_card(manifest)
    assert set(recipe.credits) <= set(manifest.training_data)


@pytest.mark.parametrize("task", TASKS)
def test_the_fast_path_computes_what_the_plain_network_does(task):
    network = Selection().load(task).network
    images = list(np.random.default_rng(0).normal(0, 0.3, (2, 128, 128)).astype(np.float32))
    with torch.no_grad():
        plain = network(as_batch(images).contiguous())
    torch.testing.assert_close(
        Runner(network, FULL_PRECISION_CPU)(images), plain, atol=2e-3, rtol=1e-3
    )


def test_bfloat16_is_used_only_where_it_is_native(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    for native, dtype in ((True, torch.bfloat16), (False, torch.float32)):
        monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda native=native: native)
        assert best_hardware().dtype == dtype


def test_a_site_bundle_replaces_only_its_own_task(copy):
    edit_manifest(copy, long_side=512)
    selection = Selection(copy.parent)
    assert selection.load("roi").manifest.long_side == 512
    assert selection.load("views").name == Selection().load("views").name


def test_changed_weights_are_refused(copy):
    (copy / WEIGHTS).write_bytes((copy / WEIGHTS).read_bytes()[:-1] + b"\x55")
    with pytest.raises(InputError, match="checksum"):
        load_bundle(copy)


def test_a_detector_without_calibration_is_refused(copy):
    edit_manifest(copy, task="detector", crop_side=192)
    with pytest.raises(InputError, match="calibration"):
        load_bundle(copy)


def test_a_folder_without_bundles_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no bundle"):
        Selection(tmp_path)


def test_a_bundle_changes_its_name_with_its_settings_but_not_with_its_history(copy):
    name = load_bundle(copy).name
    edit_manifest(copy, accuracy={})
    assert load_bundle(copy).name == name
    edit_manifest(copy, long_side=512)
    assert load_bundle(copy).name != name


def test_two_bundles_for_the_same_views_are_refused(copy):
    shutil.copytree(copy, copy.with_name("twin"))
    with pytest.raises(InputError, match="two bundles for 'roi'"):
        Selection(copy.parent)
