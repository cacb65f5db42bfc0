"""Measures how often a true finding's heat map peaks inside the true box, on `val`.

Then again with the weights drawn at random, where it must fail.
Usage: python -m benchmarks.heat_maps FRACATLAS
"""

from pathlib import Path

import numpy as np
import torch
import typer

from models.datasets.dataset import load_dataset
from models.datasets.splits import in_split
from models.evaluation.case import HIT_IOU
from models.networks.detector import DetectorNetwork
from models.networks.inputs import local_contrast
from models.running.runner import Runner
from node.cli.terminal import track
from pipelines.analyser import Analyser
from pipelines.explaining import heat_map
from pipelines.reading.reader import read


def true_findings(analyser, images):
    for image in track(images, "Finding"):
        picture = read(image.path).picture()
        boxes = [picture.from_source.box_forward(box) for box in image.boxes]
        for candidate in analyser.searcher.search(
            picture, analyser.views.classify(picture)
        ).candidates:
            box = max(boxes, key=candidate.box.iou)
            reported = candidate.probability >= analyser.thresholds.doubtful
            if reported and box.iou(candidate.box) >= HIT_IOU:
                yield picture, candidate, box


def random_network(crops, hardware):
    """Its norms are set from real crops; otherwise every map is zero, and fails for that alone."""
    torch.manual_seed(0)
    network = DetectorNetwork().train()
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = None
    with torch.no_grad():
        network(torch.from_numpy(np.stack(crops))[:, None])
    return Runner(network, hardware)


def main(fracatlas: Path):
    analyser = Analyser()
    images = [image for image in in_split(load_dataset(fracatlas), "val") if image.fractured]
    findings = list(true_findings(analyser, images))
    crops = [local_contrast(candidate.looks[0].crop) for _, candidate, _ in findings[:32]]
    runners = {
        "trained": analyser.searcher.detector.runner,
        "random": random_network(crops, analyser.hardware),
    }
    for name, runner in runners.items():
        inside = []
        for picture, candidate, box in track(findings, name):
            heat = heat_map(runner, picture, [candidate])
            row, column = np.unravel_index(heat.argmax(), heat.shape)
            inside.append(box.contains(column + 0.5, row + 0.5))
        print(f"{name} weights: peak inside the true box for {sum(inside)} of {len(inside)}")


if __name__ == "__main__":
    typer.run(main)
