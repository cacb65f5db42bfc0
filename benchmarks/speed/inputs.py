"""FracAtlas's `val` images, as the 16-bit DX files that a PACS would send."""

from itertools import islice

import cv2
import numpy as np
from PIL import Image
from pydicom.uid import DigitalXRayImageStorageForPresentation

from models.datasets.dataset import load_dataset
from models.datasets.splits import in_split
from tests.support.images import grey, radiograph, saved

LARGE = (2304, 2880)


def val_images(data):
    return in_split(load_dataset(data / "fracatlas"), "val")


def large_images(data, fractured, count):
    def is_large(path):
        with Image.open(path) as picture:
            return picture.size == LARGE

    paths = (image.path for image in val_images(data) if image.fractured == fractured)
    return [grey(path) for path in islice(filter(is_large, paths), count)]


def resized(pixels, width, height):
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_CUBIC)


def saved_study(views, folder):
    """The files of a new study."""
    folder.mkdir(exist_ok=True)
    paths, previous = [], None
    for view in views:
        previous = radiograph(
            view.astype(np.uint16) * 16,
            like=previous,
            SOPClassUID=DigitalXRayImageStorageForPresentation,
            Modality="DX",
        )
        paths.append(saved(previous, folder / f"{previous.SOPInstanceUID}.dcm"))
    return paths
