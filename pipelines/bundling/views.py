"""Trains the view filter, then sets how far from its training pictures it may be trusted."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from models.anatomy import Region
from models.bundles.bundle import Bundle, ViewBundle
from models.bundles.manifest import ViewManifest
from models.datasets.splits import in_split
from models.hardware import best_hardware
from models.networks.inputs import whole_view
from models.networks.views import DESCRIPTOR_LENGTH, ViewNetwork, ViewOutputs
from models.picture import Picture
from models.running.runner import Runner
from models.training.recipe import ViewRecipe
from models.training.views.samples import SampleSource, ViewData
from models.training.views.task import ViewTask
from pipelines.bundling.segmenter import masked_stems
from pipelines.bundling.workshop import HIP_STEM_ZOOM, Workshop

BATCH = 32
USUAL_QUANTILE, MOST_QUANTILE = 0.9, 0.997


def make_view_bundle(workshop: Workshop, recipe: ViewRecipe) -> ViewBundle:
    train, val = (view_data(workshop, recipe, split) for split in ("train", "val"))
    network = workshop.first_network(ViewNetwork, recipe)
    workshop.train(
        network, ViewTask(SampleSource(train), recipe), recipe, [e.label for e in train.limbs]
    )
    runner = Runner(network, best_hardware().in_full_precision())

    def descriptors(data: ViewData, count: int, description: str) -> Tensor:
        source, rng = SampleSource(data), np.random.default_rng(recipe.seed)
        pictures = (source.limb(rng).picture for _ in workshop.track(range(count), description))
        return outputs_for(runner, pictures, recipe.long_side).descriptor

    count = max(4 * DESCRIPTOR_LENGTH, len(train.limbs))
    network.remember(descriptors(train, count, "Mapping the training pictures"))
    # Reframed and retoned, `val` stands in for other departments' limbs, which must pass.
    strangeness = network.strangeness(descriptors(val, 3 * len(val.limbs), "Setting the limits"))
    manifest = ViewManifest(
        **workshop.history(recipe, network),
        regions=tuple(region for region in Region if _is_taught(region, train)),
        usual_strangeness=round(float(strangeness.quantile(USUAL_QUANTILE)), 4),
        most_strangeness=round(float(strangeness.quantile(MOST_QUANTILE)), 4),
        accuracy=_accuracy(runner, val, recipe.long_side),
    )
    return Bundle(manifest, network)


def view_data(workshop: Workshop, recipe: ViewRecipe, split: str) -> ViewData:
    stems, chests = (
        [i for i in workshop.unlabelled(f) if i.split == split]
        for f in (recipe.hip_stems, recipe.chests)
    )
    return ViewData(
        limbs=workshop.examples(in_split(workshop.labelled(recipe, needs_fractured=False), split)),
        landmarks=workshop.shapes(recipe.landmarks),
        stems=workshop.examples(stems, HIP_STEM_ZOOM),
        stem_silhouettes=[
            m.layers[..., 1]
            for m in masked_stems(workshop, recipe, stems)
            if m.layers[..., 1].any()
        ],
        chests=workshop.examples(chests),
    )


def outputs_for(runner: Runner[ViewNetwork], pictures: Iterable[Picture], side: int) -> ViewOutputs:
    views = (whole_view(picture, side) for picture in pictures)
    return ViewOutputs.decode(
        torch.cat([runner(batch) for batch in iter(lambda: list(islice(views, BATCH)), [])])
    )


def _is_taught(region: Region, data: ViewData) -> bool:
    return any(e.label.region == region for e in data.limbs) or any(
        region in marks for marks in data.landmarks.values()
    )


def _accuracy(runner: Runner[ViewNetwork], val: ViewData, side: int) -> dict[str, float]:
    examples = [example for example in val.limbs if example.label.region in list(Region)]
    regions = outputs_for(runner, (example.picture for example in examples), side).region.argmax(
        dim=1
    )
    right = [
        list(Region)[index] == example.label.region
        for index, example in zip(regions, examples, strict=True)
    ]
    return {"val_images": len(right), "region": round(float(np.mean(right)), 4)}
