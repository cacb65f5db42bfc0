"""A labelled folder: images, `labels.csv`, and optionally the fractures' outlines."""

import os
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from models.anatomy import Projection
from models.datasets.outlines import read_outlines
from models.datasets.sheet import Row, read_sheet, yes_or_no
from models.errors import InputError
from models.geometry import Box, Points

FILE_COLUMNS = ("image_id", "image", "file", "file_name", "filename", "path")
GROUP_COLUMNS = ("group", "patient", "patient_id", "patientid")
FLAG_COLUMNS = ("hardware", "cast", "hip_stem", "multiscan", "frontal", "lateral", "oblique")
SPLIT_SPELLINGS = {"training": "train", "valid": "val", "validation": "val"}


@dataclass(frozen=True, eq=False)
class LabelledImage:
    path: Path
    group: str
    fractured: bool
    split: str | None = None
    outlines: tuple[Points, ...] = ()
    region: str | None = None
    flags: dict[str, bool] = field(default_factory=dict)

    @property
    def boxes(self) -> list[Box]:
        return [Box.around(outline) for outline in self.outlines]

    @property
    def projection(self) -> Projection | None:
        """Known only for a picture that holds a single view."""
        marked = [projection for projection in Projection if self.flags.get(projection)]
        return marked[0] if len(marked) == 1 and not self.flags.get("multiscan") else None


class FileIndex:
    """Finds an image by the end of its path, in any letter case, with or without its extension."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._paths: dict[str, set[Path]] = defaultdict(set)
        for parent, _, names in os.walk(folder, followlinks=True):
            for path in (Path(parent, name) for name in names):
                parts = path.relative_to(folder).parts
                for ending in ("/".join(parts[start:]).lower() for start in range(len(parts))):
                    self._paths[ending].add(path)
                    self._paths[ending.removesuffix(path.suffix.lower())].add(path)

    def find(self, name: str) -> Path:
        matches = self._paths.get(PureWindowsPath(name).as_posix().lower(), set())
        if len(matches) != 1:
            raise ValueError(f"'{name}' matches {len(matches) or 'no'} files in {self._folder}")
        return next(iter(matches))


def load_dataset(folder: Path, further_labels: Path | None = None) -> list[LabelledImage]:
    """Read a folder. `further_labels` is a second sheet that adds columns for the same files."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    files = FileIndex(folder)
    try:
        outlines = {
            files.find(name): found for name, found in (read_outlines(folder) or {}).items()
        }
    except ValueError as error:
        raise InputError(f"In the file of boxes, {error}.") from error
    sheet = next((p for p in sorted(folder.iterdir()) if p.name.lower() == "labels.csv"), None)
    if sheet is None:
        if not outlines:
            raise InputError(f"{folder} has no labels.csv.")
        return [LabelledImage(p, p.name, bool(o), None, tuple(o)) for p, o in outlines.items()]
    further = _rows_by_file(further_labels, files) if further_labels else {}
    images = []
    for path, (line, row) in _rows_by_file(sheet, files).items():
        added = further[path][1] if path in further else {}
        try:
            images.append(_labelled(path, added | row, tuple(outlines.get(path, ()))))
        except ValueError as error:
            raise InputError(f"{sheet}, line {line}: {error}.") from error
    _require_separate_splits(images)
    return images


def _rows_by_file(sheet: Path, files: FileIndex) -> dict[Path, tuple[int, Row]]:
    rows: dict[Path, tuple[int, Row]] = {}
    for line, row in read_sheet(sheet, FILE_COLUMNS).items():
        try:
            path = files.find(_first(row, FILE_COLUMNS))
        except ValueError as error:
            raise InputError(f"{sheet}, line {line}: {error}.") from error
        if path in rows:
            raise InputError(f"{sheet}, line {line}: {path.name} is also on line {rows[path][0]}.")
        rows[path] = line, row
    return rows


def _labelled(path: Path, row: Row, outlines: tuple[Points, ...]) -> LabelledImage:
    fractured = yes_or_no(row, "fractured")
    if fractured is None:
        raise ValueError("the column 'fractured' needs 1 or 0")
    if outlines and not fractured:
        raise ValueError(f"{path.name} is marked as not fractured, but has a box")
    split = row.get("split", "").lower()
    if projection := row.get("projection", "").lower():
        if projection not in list(Projection):
            raise ValueError(f"'projection' is '{projection}'; it accepts {', '.join(Projection)}")
        row = row | {projection: "1"}
    return LabelledImage(
        path,
        group=_first(row, GROUP_COLUMNS) or str(path),
        fractured=fractured,
        split=SPLIT_SPELLINGS.get(split, split) or None,
        outlines=outlines,
        region=row.get("region", "").lower() or None,
        flags={name: flag for name in FLAG_COLUMNS if (flag := yes_or_no(row, name)) is not None},
    )


def _first(row: Row, columns: tuple[str, ...]) -> str:
    return next((row[column] for column in columns if row.get(column)), "")


def _require_separate_splits(images: list[LabelledImage]) -> None:
    first: dict[str, LabelledImage] = {}
    for image in images:
        other = first.setdefault(image.group, image)
        if other.split != image.split:
            raise InputError(
                f"{other.path.name} and {image.path.name} are of one patient or group, "
                f"but in the splits '{other.split or ''}' and '{image.split or ''}'."
            )
