from pathlib import Path

from models.bundles.bundle import AnyBundle, load_bundle, save_bundle
from models.bundles.selection import Selection
from models.training.recipe import DetectorRecipe, RoiRecipe, ViewRecipe, load_recipe
from pipelines.bundling.detector import make_detector_bundle
from pipelines.bundling.roi import make_roi_bundle
from pipelines.bundling.views import make_view_bundle
from pipelines.bundling.workshop import Workshop
from pipelines.progress import Track


def train_bundle(
    recipe_file: Path,
    dataset: Path,
    out: Path,
    start: Path | None,
    others: Path | None,
    track: Track,
) -> AnyBundle:
    recipe = load_recipe(recipe_file)
    workshop = Workshop(
        recipe_file.parent,
        dataset,
        out,
        load_bundle(start) if start else None,
        Selection(others),
        track,
    )
    out.mkdir(parents=True, exist_ok=True)
    bundle: AnyBundle
    match recipe:
        case DetectorRecipe():
            bundle = make_detector_bundle(workshop, recipe)
        case RoiRecipe():
            bundle = make_roi_bundle(workshop, recipe)
        case ViewRecipe():
            bundle = make_view_bundle(workshop, recipe)
    save_bundle(bundle, out)
    return load_bundle(out)
