"""Draws the picture that the radiologist sees: heat map and boxes, with the verdict beneath."""

from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from models.geometry import Box, Geometry, Pixels, Size
from models.picture import Picture
from pipelines import wording
from pipelines.lettering import GREY, WHITE, font, stacked, text_block
from pipelines.reading.radiograph import working_size
from pipelines.results import ImageResult, Verdict

Colours = NDArray[np.uint8]

LEAST_LONG_SIDE = 1152
LEAST_WIDTH = 720
COLOURS = {
    Verdict.POSITIVE: (255, 235, 60),
    Verdict.DOUBTFUL: (110, 215, 255),
    Verdict.NEGATIVE: (255, 255, 255),
}
BLACK = (0, 0, 0)
COOL, HOT = np.array([[1.3, 0.75, 0.2], [1.55, 0.5, 0.35]], np.float32)
LINE_WIDTH, DASH, DOT_SPACING = 3, 12, 7
LEGEND = (
    "Solid box: fracture. Dashed box: possible fracture. Tint and dots: what the model looked at."
)


def onto_drawing(source: Size) -> Geometry:
    """The radiograph fills the top left, so a source pixel and its place differ by a scale."""
    working = working_size(source)
    size = working.scaled(max(1, LEAST_LONG_SIDE / max(working)))
    return Geometry.resizing(Box.covering(source), size)


def draw(picture: Picture, heat: Pixels | None, result: ImageResult) -> Colours:
    geometry = onto_drawing(picture.source_size)
    size = geometry.size
    grey = cv2.resize(
        (picture.pixels * 255 + 0.5).astype(np.uint8), size, interpolation=cv2.INTER_CUBIC
    )
    colours = np.asarray(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), np.uint8)
    if heat is not None:
        heat = np.asarray(cv2.resize(heat, size))
        _tint(colours, heat)
        _dot_contour(colours, heat)
    radiograph = Image.fromarray(colours)
    pen = ImageDraw.Draw(radiograph)
    boxes = [geometry.box_forward(finding.box) for finding in result.reported_findings]
    taken = list(boxes)
    for finding, box in zip(result.reported_findings, boxes, strict=True):
        _draw_box(pen, box, finding.verdict)
        taken.append(_draw_label(pen, wording.label(finding), box, finding.verdict, size, taken))
    return np.asarray(stacked([radiograph, _caption(result, max(size.width, LEAST_WIDTH))], BLACK))


def _tint(colours: Colours, heat: Pixels) -> None:
    """Colour the bone rather than paint over it, so that every grey step stays visible."""
    warm = heat > 0.15
    strength = ((heat[warm] - 0.15) / 0.85)[:, np.newaxis]
    grey = colours[warm] / np.float32(255)
    tinted = (0.12 + 0.88 * grey) ** (1 / (COOL + (HOT - COOL) * strength))
    colours[warm] = 255 * (grey + (tinted - grey) * np.minimum(1, 1.6 * strength))


def _dot_contour(colours: Colours, heat: Pixels) -> None:
    """Dots where the heat is half its peak, for grey monitors and for eyes that miss the tint."""
    contours, _ = cv2.findContours(
        (heat > 0.5).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )
    for point in (point for contour in contours for point in contour[::DOT_SPACING, 0].tolist()):
        cv2.circle(colours, point, 2, BLACK, -1)
        cv2.circle(colours, point, 1, WHITE, -1)


def _draw_box(pen: ImageDraw.ImageDraw, box: Box, verdict: Verdict) -> None:
    strokes = []
    for start, end in pairwise(box.ring):
        # An odd count begins and ends each side with a dash, which keeps the corners.
        pieces = (
            max(3, int(np.linalg.norm(end - start) // DASH) | 1)
            if verdict is Verdict.DOUBTFUL
            else 1
        )
        strokes += list(pairwise(np.linspace(start, end, pieces + 1) - 0.5))[::2]
    for colour, width in ((BLACK, LINE_WIDTH + 2), (COLOURS[verdict], LINE_WIDTH)):
        for start, end in strokes:
            pen.line([*start.round(), *end.round()], colour, width)


def _draw_label(
    pen: ImageDraw.ImageDraw, label: str, box: Box, verdict: Verdict, size: Size, taken: list[Box]
) -> Box:
    letters = font(max(size) // 44)
    *_, width, height = letters.getbbox(label)
    gap = 3 * LINE_WIDTH
    corners = [
        (box.x0, box.y0 - gap - height),
        (box.x1 + gap, box.y0),
        (box.x0 - gap - width, box.y0),
        (box.x0, box.y1 + gap),
    ]
    spot = min(
        (Box(x, y, x + width, y + height) for x, y in corners),
        key=lambda spot: round(
            sum(spot.within(other).area for other in taken) - spot.within(Box.covering(size)).area
        ),
    )
    # Bold on a wide rim: thin letters are lost on bone once a viewer shrinks the picture.
    for colour, rim in ((BLACK, 4), (COLOURS[verdict], 0.5)):
        pen.text(spot[:2], label, colour, letters, stroke_width=rim)
    return spot


def _caption(result: ImageResult, width: int) -> Image.Image:
    unit = width // 48
    view = wording.describe_view(result)
    headlines = [
        (f"{wording.describe_finding(finding, result)}.", 1.4, COLOURS[finding.verdict])
        for finding in result.reported_findings
    ]
    paragraphs = [
        *(headlines or [(wording.describe_image(result), 1.7, COLOURS[Verdict.NEGATIVE])]),
        (view[:1].upper() + view[1:], 1.2, COLOURS[Verdict.NEGATIVE]),
        *((note, 1.2, COLOURS[Verdict.NEGATIVE]) for note in wording.notes_of(result)),
        (LEGEND if result.reported_findings else wording.NOT_LOOKED_FOR, 1.0, GREY),
        (f"Hairline. {wording.DISCLAIMER}", 1.0, GREY),
    ]
    return text_block(
        ((words, round(unit * scale), c) for words, scale, c in paragraphs), width, unit
    )
