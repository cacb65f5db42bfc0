import json
import shutil

import pytest

from models.bundles.bundle import CARD, MANIFEST, SHIPPED, WEIGHTS, load_bundle
from models.bundles.card import model_card
from models.bundles.selection import Selection
from models.errors import InputError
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
