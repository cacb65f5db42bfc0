"""The files under `data_dir`. Names are random: nothing from a header becomes a path."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO


class Spool:
    def __init__(self, data_dir: Path) -> None:
        self._root = data_dir / "spool"
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._root.mkdir(mode=0o700, exist_ok=True)
        make_private(self._root)
        _sync_folder(data_dir)

    def path(self, name: str) -> Path:
        return self._root / name

    def keep(self, suffix: str, write: Callable[[BinaryIO], object]) -> str:
        """Write a file that survives a power cut, and return its name.

        No row names the file until this returns, so nobody ever reads half of one.
        """
        name, file = self.create(suffix)
        try:
            with file:
                write(file)
                self.make_durable(name, file)
        except BaseException:
            self.discard(name)
            raise
        return name

    def create(self, suffix: str) -> tuple[str, BinaryIO]:
        name = f"{datetime.now(UTC):%Y-%m-%d}/{uuid.uuid4().hex}{suffix}"
        path = self.path(name)
        if not path.parent.is_dir():
            path.parent.mkdir(mode=0o700, exist_ok=True)
            _sync_folder(self._root)
        return name, open(path, "xb", opener=lambda target, flags: os.open(target, flags, 0o600))

    def make_durable(self, name: str, file: BinaryIO) -> None:
        """And close it."""
        with file:
            file.flush()
            os.fsync(file.fileno())
        _sync_folder(self.path(name).parent)

    def names(self) -> Iterator[str]:
        return (path.relative_to(self._root).as_posix() for path in self._root.glob("*/*"))

    def free_gib(self) -> float:
        return shutil.disk_usage(self._root).free / 2**30

    def discard(self, name: str) -> None:
        self.path(name).unlink(missing_ok=True)


def make_private(path: Path) -> None:
    """A restored backup may be readable by all."""
    with suppress(FileNotFoundError):
        if (mode := path.stat().st_mode) & 0o077:
            path.chmod(mode & 0o700)


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
