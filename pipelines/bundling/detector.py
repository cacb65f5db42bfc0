"""Trains the detector, then calibrates it on `val` through the whole pipeline."""

import numpy as np
import torch

from models.bundles.bundle import Bundle, DetectorBundle
from models.bundles.manifest import Calibration, DetectorManifest, Thresholds
from models.datasets.dataset import LabelledImage
from models.datasets.splits import fold_of, in_split
from models.errors import InputError
from models.evaluation.calibration import choose_thresholds, fit_calibration
from models.evaluation.ranking import Ranking
from models.networks.detector import DetectorNetwork
from models.training.detector.crops import CropSource
from models.training.detector.task import DetectorTask
from models.training.recipe import DetectorRecipe
from pipelines.analyser import Analyser
from pipelines.bundling.stems import stem_accuracy, stems_with_masks
from pipelines.bundling.workshop import HIP_STEM_ZOOM, Workshop, picture_of

UNCALIBRATED = {
    "calibration": Calibration(slope=1, intercept=0),
    "thresholds": Thresholds(doubtful=0.5, positive=0.5),
}


def make_detector_bundle(workshop: Workshop, recipe: DetectorRecipe) -> DetectorBundle:
    images = workshop.labelled()
    train, val = in_split(images, "train"), in_split(images, "val")
    _require_teachable(train, val)
    if recipe.branches > 1 and workshop.start is None:
        raise InputError("Branches can be averaged only if they share a start: use --start-from.")
    draft = DetectorManifest(**workshop.history(recipe), crop_side=recipe.crop_side, **UNCALIBRATED)
    examples = workshop.examples(train)
    stems = stems_with_masks(
        workshop, workshop.examples(workshop.unlabelled(recipe.hip_stems), HIP_STEM_ZOOM)
    )

    branches = []
    for branch in range(recipe.branches):
        # With several branches, each leaves out one fold of the stems, and is measured on it.
        unseen = [
            s
            for s in stems
            if recipe.branches > 1 and fold_of(s.example.label.group, recipe.branches) == branch
        ]
        own = recipe.model_copy(update={"seed": recipe.seed + branch})
        network = workshop.first_network(DetectorNetwork, recipe)
        crops = CropSource(examples, [stem for stem in stems if stem not in unseen], own)
        workshop.train(network, DetectorTask(crops, own), own, examples, f"checkpoint-{branch + 1}")
        branches.append((network, unseen))

    averaged = _average([network for network, _ in branches])
    manifest = _calibrated(workshop, Bundle(draft, averaged), val)
    on_stems = stem_accuracy(
        workshop,
        [
            (_analyser(workshop, Bundle(manifest, network)), unseen)
            for network, unseen in branches
            if unseen
        ],
    )
    return Bundle(manifest.model_copy(update={"accuracy": manifest.accuracy | on_stems}), averaged)


def _require_teachable(train: list[LabelledImage], val: list[LabelledImage]) -> None:
    if unmarked := [image for image in train if image.fractured and not image.outlines]:
        raise InputError(
            f"{unmarked[0].path.name} is fractured but has no box, "
            f"so it would be learnt as healthy ({len(unmarked)} such images)."
        )
    for split, images in (("train", train), ("val", val)):
        if len({image.fractured for image in images}) < 2:
            raise InputError(f"The split '{split}' needs both fractured and healthy images.")


def _average(networks: list[DetectorNetwork]) -> DetectorNetwork:
    """Networks fine-tuned from one start stay close enough for their mean to beat each."""
    states = [network.state_dict() for network in networks]
    averaged = DetectorNetwork()
    averaged.load_state_dict(
        {name: torch.stack([state[name].float() for state in states]).mean(0) for name in states[0]}
    )
    return averaged.eval()


def _analyser(workshop: Workshop, detector: DetectorBundle) -> Analyser:
    return Analyser(workshop.others.load("views"), workshop.others.load("roi"), detector)


def _calibrated(
    workshop: Workshop, draft: DetectorBundle, val: list[LabelledImage]
) -> DetectorManifest:
    analyser = _analyser(workshop, draft)
    pictures = map(picture_of, workshop.track(val, "Calibrating"))
    logits = np.array(
        [analyser.search(p, analyser.classifier.classify(p)).candidates[0].logit for p in pictures]
    )
    fractured = np.array([image.fractured for image in val])
    calibration = fit_calibration(logits, fractured)
    probabilities = np.array([calibration.probability(logit) for logit in logits])
    thresholds = choose_thresholds(probabilities, fractured)
    accuracy = {
        "val_images": len(val),
        "auc": float(Ranking(logits, fractured).auc(np.ones((1, len(val))))[0]),
    }
    for name, threshold in thresholds:
        accuracy[f"sensitivity_at_{name}"] = float(np.mean(probabilities[fractured] >= threshold))
        accuracy[f"specificity_at_{name}"] = float(np.mean(probabilities[~fractured] < threshold))
    rounded = {name: round(value, 4) for name, value in accuracy.items()}
    return draft.manifest.model_copy(
        update={"calibration": calibration, "thresholds": thresholds, "accuracy": rounded}
    )
