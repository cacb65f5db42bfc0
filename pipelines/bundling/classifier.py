"""Trains a classifier of whole crops: for fractures, for loosening or for Vancouver classes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from models.bundles.bundle import Bundle, ClassifierBundle
from models.bundles.manifest import CHANNELS, CLASSES, ClassifierManifest
from models.datasets.dataset import LabelledImage
from models.datasets.shapes import filled
from models.datasets.sheet import yes_or_no
from models.datasets.splits import fold_of, in_split
from models.errors import InputError
from models.geometry import Points, Size
from models.hardware import best_hardware
from models.networks.classifier import ClassifierNetwork
from models.picture import Picture
from models.training.classifier.task import ClassifierTask, LabelledCrop
from models.training.examples import FULL_SCALE
from models.training.recipe import ClassifierRecipe
from pipelines.bundling.calibrating import UNCALIBRATED, as_finder, calibrated
from pipelines.bundling.workshop import Workshop, picture_of
from pipelines.classifying.crops import CropClassifier
from pipelines.cropping import Crop, Cropper

SPARE_RESOLUTION = 1.15
VANCOUVER_SPELLINGS = {"AG": "A", "AL": "A", "B1": "B", "B2": "B", "B3": "B"} | dict.fromkeys(
    ("NONE", "NORMAL", "NO", "0"), "none"
)


def make_classifier_bundle(workshop: Workshop, recipe: ClassifierRecipe) -> ClassifierBundle:
    if recipe.label != "fractured" and recipe.crop != "stem":
        raise InputError(f"A classifier of '{recipe.label}' needs crop = \"stem\".")
    images = workshop.labelled(recipe, needs_fractured=recipe.label == "fractured")
    images = workshop.in_scope(images, recipe)
    answers = {image: _answer(image, recipe) for image in images}
    train, val = in_split(images, "train"), in_split(images, "val")
    size = Size(recipe.short_side, recipe.long_side).scaled(SPARE_RESOLUTION)
    crops = [
        LabelledCrop((crop.pixels(picture, size) * FULL_SCALE).astype(np.uint16), answer)
        for image, picture, found in _cropped(workshop, recipe, train)
        for crop, answer in _with_answers(image, picture, found, answers[image], recipe)
    ]
    _require_classes(recipe, "train", {crop.answer for crop in crops})
    checked = [
        (image, max(answer for _, answer in pairs))
        for image, picture, found in _cropped(workshop, recipe, val)
        if (pairs := _with_answers(image, picture, found, answers[image], recipe))
    ]
    _require_classes(recipe, "val", {answer for _, answer in checked})

    shape = recipe.trunk, CHANNELS[recipe.preprocessing], len(CLASSES[recipe.label])
    network = workshop.first_network(ClassifierNetwork, recipe, *shape)
    workshop.train(network, ClassifierTask(crops, recipe), recipe, train)

    own = recipe.model_dump(include={"label", "crop", "short_side"})
    draft = ClassifierManifest(**workshop.history(recipe, network), **own, **UNCALIBRATED)
    fields = _measured(workshop, recipe, Bundle(draft, network), dict(checked))
    fields["accuracy"]["train_crops"] = len(crops)
    return Bundle(draft.model_copy(update=fields), network)


def _answer(image: LabelledImage, recipe: ClassifierRecipe) -> int:
    classes, word = CLASSES[recipe.label], image.row.get(recipe.label, "")
    try:
        if recipe.label == "vancouver":
            return classes.index(VANCOUVER_SPELLINGS.get(word.upper(), word.upper()))
        return (False, True).index(yes_or_no(image.row, recipe.label))
    except ValueError:
        raise InputError(
            f"{image.path.name}: '{recipe.label}' is '{word}'; it accepts {', '.join(classes)}."
        ) from None


def _cropped(
    workshop: Workshop, recipe: ClassifierRecipe, images: list[LabelledImage]
) -> Iterator[tuple[LabelledImage, Picture, list[Crop]]]:
    cropper = Cropper(workshop.others, recipe.crop, best_hardware())
    marks = {n: s["mark"] for n, s in workshop.shapes(recipe.marks).items() if s.get("mark")}
    lent = list(marks.values())
    for image in workshop.track(images, "Cropping"):
        picture = picture_of(image)
        crops = cropper.crops(picture, workshop.view_of(image, picture))
        if lent:  # An image without arrows borrows another's, so that a patch says nothing.
            rings = marks.get(image.path.name) or lent[fold_of(image.path.name, len(lent))]
            picture = _without(picture, rings)
        yield image, picture, crops


def _without(picture: Picture, marks: list[Points]) -> Picture:
    size = Size.of(picture.pixels)
    hidden = np.max([filled([ring * size], size) for ring in marks], axis=0)
    hidden = cv2.dilate(hidden, np.ones((5, 5)))
    return replace(picture, pixels=np.where(hidden, np.float32(0), picture.pixels))


def _with_answers(
    image: LabelledImage, picture: Picture, crops: list[Crop], answer: int, recipe: ClassifierRecipe
) -> list[tuple[Crop, int]]:
    """Boxes say which crop holds the fracture. Without them, two crops cannot be told apart."""
    if image.outlines and recipe.label != "loose":
        centres = [picture.from_source.box_forward(box).centre for box in image.boxes]
        return [(c, answer * any(c.judged.contains(*centre) for centre in centres)) for c in crops]
    return [(crop, answer) for crop in crops if len(crops) == 1 or not answer]


def _require_classes(recipe: ClassifierRecipe, split: str, answers: set[int]) -> None:
    for index, name in enumerate(CLASSES[recipe.label]):
        if index not in answers:
            raise InputError(
                f"The split '{split}' has no {recipe.crop} crop whose '{recipe.label}' is '{name}'."
            )


def _measured(
    workshop: Workshop,
    recipe: ClassifierRecipe,
    draft: ClassifierBundle,
    answers: dict[LabelledImage, int],
) -> dict[str, Any]:
    classifier, val = CropClassifier(draft, best_hardware()), list(answers)
    logits = np.array(
        [
            np.max([classifier.logits(picture, crop) for crop in crops], axis=0)
            for _, picture, crops in _cropped(workshop, recipe, val)
        ]
    )
    truths = np.array(list(answers.values()))
    if recipe.label == "fractured":
        judged = [replace(image, fractured=bool(answer)) for image, answer in answers.items()]
        return as_finder(workshop, draft.manifest, logits[:, 0], judged)
    if recipe.label != "vancouver":
        return calibrated(logits[:, 0], truths == 1, val)
    right = (logits.argmax(axis=1) + 1 == truths)[truths > 0]
    recalls = [right[truths[truths > 0] == answer].mean() for answer in (1, 2, 3)]
    figures = {
        "accuracy": right.mean(),
        "macro_recall": np.mean(recalls),
        "val_fractures": len(right),
    }
    return {"accuracy": {name: round(float(value), 4) for name, value in figures.items()}}
