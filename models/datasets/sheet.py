"""Reads a label sheet as spreadsheets save it."""

import csv
from collections.abc import Collection
from pathlib import Path

from models.errors import InputError

Row = dict[str, str]
YES = frozenset({"1", "1.0", "true", "yes", "y"})
NO = frozenset({"0", "0.0", "false", "no", "n"})


def read_sheet(path: Path, key_columns: Collection[str]) -> dict[int, Row]:
    """Map line numbers to rows. The header is the first line that names one of the key columns."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    for start, line in enumerate(lines):
        for delimiter in ";\t,|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = ["_".join(cell.lower().replace("-", " ").split()) for cell in cells]
            if sum(map(bool, names)) > 1 and set(names) & set(key_columns):
                return _rows(path, names, lines, start + 1, delimiter)
    raise InputError(f"{path} has no header row with one of these: {', '.join(key_columns)}.")


def _rows(
    path: Path, names: list[str], lines: list[str], start: int, delimiter: str
) -> dict[int, Row]:
    if twice := {name for name in names if name and names.count(name) > 1}:
        raise InputError(f"{path} has two columns named '{min(twice)}'.")
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    rows = {}
    for cells in reader:
        if any(values := [cell.strip() for cell in cells]):
            rows[start + reader.line_num] = dict(zip(names, values, strict=False))
    return rows


def yes_or_no(row: Row, column: str) -> bool | None:
    value = row.get(column, "").lower()
    if value and value not in YES | NO:
        raise ValueError(
            f"'{column}' is '{row[column]}'; it accepts 1 or 0, yes or no, true or false"
        )
    return value in YES if value else None
