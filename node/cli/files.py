import os
from collections.abc import Iterator
from pathlib import Path


def files_in(paths: list[Path], out: Path | None) -> Iterator[Path]:
    """Each named file, and each visible file in each named folder, except earlier output."""
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        unreadable: list[OSError] = []
        for parent, folders, names in os.walk(path, onerror=unreadable.append):
            folders[:] = sorted(
                name
                for name in folders
                if not name.startswith(".")
                and Path(parent, name).resolve() != (out and out.resolve())
            )
            yield from (
                Path(parent, name)
                for name in sorted(names)
                if not name.startswith(".") and name != "DICOMDIR"
            )
        yield from (Path(error.filename) for error in unreadable)


def unused_path(folder: Path, stem: str, suffix: str) -> Path:
    """Inputs from different folders may share a name, and nothing is ever overwritten."""
    path, number = folder / f"{stem[:180]}{suffix}", 1
    while path.exists():
        number += 1
        path = folder / f"{stem[:180]}-{number}{suffix}"
    return path
