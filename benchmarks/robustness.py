"""Measures the AUC on `val` after changes that must not matter.

Usage: python -m benchmarks.robustness FRACATLAS [CHANGE...]
"""

import tempfile
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer
from sklearn.metrics import roc_auc_score

from models.datasets.dataset import load_dataset
from models.datasets.splits import in_split
from node.cli.terminal import track
from node.wrapping import wrapped
from pipelines.analyser import Analyser

WORDS = ["R", "L", "AP ERECT", "PORTABLE", "FRACTURE?", "60 kV 4 mAs", "POST OP", "02/01/2026"]


def gamma(pixels, rng):
    return (255 * (pixels / 255) ** rng.choice([0.6, 1.6])).round().astype(np.uint8)


def white_margins(pixels, rng):
    widths = (rng.uniform(0.05, 0.25, (2, 2)) * np.array(pixels.shape)[:, None]).astype(int)
    return np.pad(pixels, widths, constant_values=255)


def burned_in_text(pixels, rng):
    pixels, side = pixels.copy(), max(pixels.shape)
    for words in rng.choice(WORDS, 3):
        corner = (rng.uniform((0, 0.05), (0.75, 1)) * pixels.shape[::-1]).astype(int).tolist()
        cv2.putText(pixels, words, corner, 0, side / 900, 255, 1 + side // 800, cv2.LINE_AA)
    return pixels


CHANGES = {
    "none": lambda pixels, rng: pixels,
    "rotated": lambda pixels, rng: np.rot90(pixels),
    "mirrored": lambda pixels, rng: pixels[:, ::-1],
    "gamma": gamma,
    "enlarged": lambda pixels, rng: cv2.resize(
        pixels, None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC
    ),
    "margins": white_margins,
    "text": burned_in_text,
}


def main(fracatlas: Path, changes: Annotated[list[str] | None, typer.Argument()] = None):
    images, analyser = in_split(load_dataset(fracatlas), "val"), Analyser()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "changed.dcm")
        for name in changes or CHANGES:
            rng, probabilities = np.random.default_rng(0), []
            for image in track(images, name):
                changed = CHANGES[name](cv2.imread(image.path, cv2.IMREAD_GRAYSCALE), rng)
                wrapped(np.ascontiguousarray(changed)).save_as(path, enforce_file_format=True)
                probabilities.append(analyser.analyse(path).result.probability)
            auc = roc_auc_score(
                [image.fractured for image in images], [p or 0 for p in probabilities]
            )
            print(f"{name}: AUC {auc:.3f}, {probabilities.count(None)} not analysed", flush=True)


if __name__ == "__main__":
    typer.run(main)
