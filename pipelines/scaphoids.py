"""Finds each scaphoid: one pass over the picture, then a closer look at each candidate."""

import cv2
import numpy as np

from models.geometry import Box, Geometry, Pixels, Size
from models.picture import Picture
from pipelines.segmenting import Segmentation, Segmenter, working_scale

MOST_CANDIDATES = 4
LOOK, FINE = Size(144, 144), Size(288, 288)
# Zoom, degrees and mirroring.
LOOKS = ((1.0, 0, False), (1.25, 90, True), (1.25, 180, False), (1.0, 270, True))
SECOND_HAND_SHARE = 0.7


def find_scaphoids(segmenter: Segmenter, picture: Picture, zoom: float) -> list[Segmentation]:
    """The surest, and a second like it where the picture shows both hands."""
    whole = segmenter.segment(picture, zoom)
    scale = working_scale(picture, segmenter.bundle.manifest.long_side, zoom)
    pieces = _pieces(whole.layers[..., 0])
    boxes = [whole.geometry.box_back(Box.of_mask(piece > 0)) for piece in pieces]
    closer = [_closer(segmenter, picture, box, scale) for box in boxes]
    ranked = sorted((each for each in closer if each), key=lambda each: -_mass(each.layers))
    return (
        ranked[:1]
        + [
            other
            for other in ranked[1:]
            if _mass(other.layers) > SECOND_HAND_SHARE * _mass(ranked[0].layers)
            and not box_of(other).iou(box_of(ranked[0]))
        ][:1]
    )


def box_of(scaphoid: Segmentation) -> Box:
    return scaphoid.geometry.box_back(Box.of_mask(scaphoid.layers[..., 0] > 0))


def _closer(segmenter: Segmenter, picture: Picture, box: Box, scale: float) -> Segmentation | None:
    """The network learnt from crops, and is surer on one than on a whole plate."""
    fine = Geometry.looking_at(box.centre, scale * FINE.width / LOOK.width, FINE)
    views = [Geometry.looking_at(box.centre, scale * z, LOOK, d, m) for z, d, m in LOOKS]
    votes = [
        look.geometry.inverted(FINE)
        .then(fine)
        .warp(look.layers, cv2.BORDER_CONSTANT, cv2.INTER_LINEAR)
        for look in segmenter.look(picture, views)
    ]
    pieces = _pieces(np.mean(votes, axis=0))
    return Segmentation(pieces[0][..., np.newaxis], fine) if pieces else None


def _pieces(chances: Pixels) -> list[Pixels]:
    """Each connected piece alone, the surest first."""
    count, labels = cv2.connectedComponents((chances > 0.5).astype(np.uint8))
    masses = np.bincount(labels.ravel(), (chances**8).ravel(), count)
    surest = [label for label in np.argsort(-masses) if label][:MOST_CANDIDATES]
    return [chances * (labels == label) for label in surest]


def _mass(chances: Pixels) -> float:
    return float((chances**8).sum())
