"""Trains the segmenter, and measures it on `val`."""

from dataclasses import replace

import numpy as np
import torch
from monai.metrics.meandice import compute_dice

from models.bundles.bundle import Bundle, RoiBundle
from models.bundles.manifest import RoiManifest
from models.datasets.dataset import LabelledImage
from models.datasets.shapes import Shapes, filled, read_shapes
from models.datasets.splits import in_split
from models.geometry import Size
from models.hardware import best_hardware
from models.networks.roi import LAYERS, RoiNetwork
from models.training.recipe import RoiRecipe
from models.training.roi.task import MaskedExample, RoiTask
from pipelines.bundling.workshop import HIP_STEM_ZOOM, Workshop, picture_of
from pipelines.segmenting import Segmenter


def make_roi_bundle(workshop: Workshop, recipe: RoiRecipe) -> RoiBundle:
    masks = read_shapes(workshop.recipe_folder / recipe.masks)
    images = [image for image in workshop.labelled() if image.path.name in masks]
    val = in_split(images, "val")
    masked = [
        MaskedExample.of(e, masks[e.label.path.name])
        for e in workshop.examples(in_split(images, "train"))
    ]
    if recipe.hip_stem_masks:
        masked += masked_stems(
            workshop,
            workshop.unlabelled(recipe.hip_stems),
            read_shapes(workshop.recipe_folder / recipe.hip_stem_masks),
        )
    network = workshop.first_network(RoiNetwork, recipe)
    workshop.train(network, RoiTask(masked, recipe), recipe, [each.example for each in masked])

    bundle = Bundle(RoiManifest(**workshop.history(recipe)), network)
    segmenter = Segmenter(bundle, best_hardware())
    scores = np.array(
        [
            dice(segmenter, image, masks[image.path.name])
            for image in workshop.track(val, "Measuring")
        ]
    )
    accuracy = {"val_images": len(val)} | {
        f"{layer}_dice": round(float(np.nanmean(column)), 4)
        for layer, column in zip(LAYERS, scores.T, strict=True)
        if not np.isnan(column).all()
    }
    return replace(bundle, manifest=bundle.manifest.model_copy(update={"accuracy": accuracy}))


def masked_stems(
    workshop: Workshop, stems: list[LabelledImage], masks: dict[str, Shapes]
) -> list[MaskedExample]:
    chosen = [stem for stem in stems if stem.split == "train" and stem.path.name in masks]
    return [
        MaskedExample.of(e, masks[e.label.path.name])
        for e in workshop.examples(chosen, HIP_STEM_ZOOM)
    ]


def dice(segmenter: Segmenter, image: LabelledImage, shapes: Shapes) -> list[float]:
    """For each layer; not a number where the image has none of it."""
    picture = picture_of(image)
    size = Size.of(picture.pixels)
    found = segmenter.segment(picture, zoom=1).on_picture(size).transpose(2, 0, 1) > 0.5
    truth = np.stack(
        [filled([ring * size for ring in shapes.get(layer, [])], size) for layer in LAYERS]
    )
    scores: list[float] = compute_dice(
        torch.from_numpy(found)[None], torch.from_numpy(truth)[None]
    )[0].tolist()
    return scores
