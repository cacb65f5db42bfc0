"""Runs a classifier bundle on one crop."""

import numpy as np
from numpy.typing import NDArray

from models.bundles.bundle import ClassifierBundle
from models.geometry import Pixels, Size
from models.hardware import Hardware
from models.networks.inputs import PREPROCESSING
from models.picture import Picture
from models.running.runner import Runner
from pipelines.cropping import Crop


class CropClassifier:
    def __init__(self, bundle: ClassifierBundle, hardware: Hardware) -> None:
        self.bundle = bundle
        self.runner = Runner(bundle.network, hardware)
        self.size = Size(bundle.manifest.short_side, bundle.manifest.long_side)

    def prepared(self, picture: Picture, crop: Crop) -> Pixels:
        return PREPROCESSING[self.bundle.manifest.preprocessing](crop.pixels(picture, self.size))

    def logits(self, picture: Picture, crop: Crop) -> NDArray[np.float64]:
        """Of each class after the first, against the first. Mirroring changes nothing."""
        pixels = self.prepared(picture, crop)
        logits = self.runner([pixels, pixels[:, ::-1]]).double().mean(0).numpy()
        return np.asarray(logits[1:] - logits[0])

    def probability(self, picture: Picture, crop: Crop) -> float:
        return self.bundle.manifest.calibration.probability(float(self.logits(picture, crop)[0]))
