"""Reads where the fractures are: a COCO file, or `boxes.json` with corners by file name."""

import json
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from models.errors import InputError
from models.geometry import Box, Points

Outlines = dict[str, list[Points]]


def read_outlines(folder: Path) -> Outlines | None:
    """Map file names, as written, to polygons in source pixels. None where the folder has none."""
    files = sorted({*folder.glob("*coco*.json"), *folder.glob("boxes.json")})
    if not files:
        return None
    if len(files) > 1:
        raise InputError(f"{folder} has both {files[0].name} and {files[1].name}. Keep one.")
    try:
        document = json.loads(files[0].read_bytes())
        if "annotations" in document:
            return _from_coco(document)
        return {name: [Box(*box).corners for box in boxes] for name, boxes in document.items()}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{files[0]} is not a valid file of boxes: {error!r}") from error


def _from_coco(document: dict[str, Any]) -> Outlines:
    names = {i["id"]: PureWindowsPath(i["file_name"]).as_posix() for i in document["images"]}
    outlines: Outlines = {}
    for annotation in document["annotations"]:
        polygons = annotation.get("segmentation")
        if isinstance(polygons, list) and len(polygons) == 1:
            outline = np.array(polygons[0], np.float64).reshape(-1, 2)
        else:
            x, y, width, height = annotation["bbox"]
            outline = Box(x, y, x + width, y + height).corners
        outlines.setdefault(names[annotation["image_id"]], []).append(outline)
    return outlines
