"""Routes a view to the bundles that a site trained for it."""

from typing import cast

import cv2
import numpy as np

from models.ao import Bone
from models.bundles.bundle import AnyBundle, ClassifierBundle, DetectorBundle
from models.bundles.manifest import DetectorManifest
from models.bundles.selection import Selection, judged_part
from models.geometry import Box, Pixels
from models.hardware import Hardware
from models.picture import Picture
from pipelines.classifying.crops import CropClassifier
from pipelines.cropping import Crop, Cropper
from pipelines.detecting.candidates import Candidate, Heat
from pipelines.detecting.detector import Detector
from pipelines.explaining import classifier_heat
from pipelines.filtering.view import View

WORTH_EXPLAINING = 0.02


class ClassifyingSpecialist:
    """A classifier as a finder: one candidate for each crop, boxed where its heat map peaks."""

    def __init__(self, bundle: ClassifierBundle, selection: Selection, hardware: Hardware) -> None:
        self.bundle = bundle
        self.cropper = Cropper(selection, bundle.manifest.crop, hardware)
        self._classifier = CropClassifier(bundle, hardware)

    def judge(self, picture: Picture, crop: Crop) -> Candidate:
        classifier, manifest = self._classifier, self.bundle.manifest
        logit = float(classifier.logits(picture, crop)[0])
        probability, box, heat = manifest.calibration.probability(logit), crop.box, None
        if probability >= WORTH_EXPLAINING:
            cam = classifier_heat(classifier.runner, classifier.prepared(picture, crop))
            heat = Heat(cam, crop.geometry(classifier.size))
            spot = heat.from_picture.box_back(_hot_spot(cam)).within(picture.field)
            box = spot if spot.area else box
        bone = Bone.SCAPHOID if manifest.crop == "scaphoid" else None
        return Candidate(box, logit, probability=probability, heat=heat, bone=bone)


Finder = Detector | ClassifyingSpecialist


class Routes:
    def __init__(self, selection: Selection, general: Detector, hardware: Hardware) -> None:
        def finder(bundle: AnyBundle) -> Finder:
            if isinstance(bundle.manifest, DetectorManifest):
                return Detector(cast(DetectorBundle, bundle), hardware)
            return ClassifyingSpecialist(cast(ClassifierBundle, bundle), selection, hardware)

        self.finders: list[Finder] = [*map(finder, selection.specialists()), general]

    def for_view(self, view: View) -> tuple[Finder, list[ClassifyingSpecialist]]:
        """The narrowest for the whole picture, and the narrowest for each part of it."""
        by_part: dict[str | None, Finder] = {}
        for finder in self.finders:
            if finder.bundle.manifest.covers(view.region, view.projection):
                by_part.setdefault(judged_part(finder.bundle.manifest), finder)
        whole = by_part.pop(None, self.finders[-1])
        return whole, cast(list[ClassifyingSpecialist], list(by_part.values()))


def _hot_spot(cam: Pixels) -> Box:
    _, labels = cv2.connectedComponents((cam >= cam.max() / 2).astype(np.uint8))
    return Box.of_mask(labels == labels.flat[cam.argmax()])
