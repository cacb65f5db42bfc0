"""The evaluation as one HTML file that needs nothing else."""

import base64
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from models.evaluation.case import Case
from models.evaluation.summary import Summary
from models.evaluation.titles import TITLES
from models.geometry import Box, Geometry, Size
from models.picture import Picture

WORST = 12
THUMBNAIL_SIDE = 480
TRUE_COLOUR, FOUND_COLOUR = (255, 200, 80), (60, 235, 255)


def render_page(
    title: str, summary: Summary, cases: Sequence[Case], read: Callable[[Path], Picture]
) -> str:
    doubtful = summary.thresholds["doubtful"]
    scored = sorted(
        ((case.probability, case) for case in cases if case.probability is not None),
        key=lambda pair: pair[0],
    )
    galleries = {
        "Worst misses": [case for score, case in scored if case.fractured and score < doubtful],
        "Worst false alarms": [
            case for score, case in scored[::-1] if not case.fractured and score >= doubtful
        ],
    }
    pages = Environment(
        loader=PackageLoader("models.evaluation", "."), autoescape=True, undefined=StrictUndefined
    )
    return pages.get_template("page.html").render(
        title=title,
        summary=summary,
        titles=TITLES,
        galleries={
            name: [(case, _thumbnail(case, read(case.path), doubtful)) for case in shown[:WORST]]
            for name, shown in galleries.items()
        },
    )


def _thumbnail(case: Case, picture: Picture, doubtful: float) -> str:
    working = Size.of(picture.pixels)
    geometry = Geometry.resizing(
        Box.covering(working), working.scaled(THUMBNAIL_SIDE / max(working))
    )
    grey = (geometry.warp(picture.pixels).clip(0, 1) * 255).astype(np.uint8)
    colours = cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
    found = [box for box, probability in case.detections if probability >= doubtful]
    for boxes, colour in ((case.true_boxes, TRUE_COLOUR), (found, FOUND_COLOUR)):
        for box in boxes:
            corners = picture.from_source.then(geometry).forward(box.corners)
            cv2.polylines(colours, [corners.astype(np.int32)], True, colour, 2)
    return base64.b64encode(cv2.imencode(".jpg", colours)[1].tobytes()).decode()
