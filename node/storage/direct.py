"""Writes and reads a received file past the page cache.

It must reach the disk at once and is read once, and filling the cache's fresh pages can take longer
than the disk does.
"""

import errno
import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

BLOCK_BYTES = 4096
CHUNK_BYTES = 2**21


class DirectWriter:
    def __init__(self, file: BinaryIO, on_chunk: Callable[[memoryview], object]) -> None:
        self._chunk = _aligned(CHUNK_BYTES)
        self._descriptor, self._on_chunk = file.fileno(), on_chunk
        self._filled, self._is_direct = 0, False

    def write(self, data: memoryview) -> None:
        while piece := data[: CHUNK_BYTES - self._filled]:
            self._chunk[self._filled : self._filled + len(piece)] = piece
            self._filled, data = self._filled + len(piece), data[len(piece) :]
            if self._filled == CHUNK_BYTES:
                self.flush()

    def flush(self) -> None:
        """Also call it after the last write. What is no whole chunk goes through the cache."""
        rest, self._filled = self._chunk[: self._filled], 0
        self._on_chunk(rest)
        if len(rest) == CHUNK_BYTES:
            with _where_offered():
                rest = self._write(rest, is_direct=True)
        while rest:
            rest = self._write(rest, is_direct=False)

    def _write(self, data: memoryview, is_direct: bool) -> memoryview:
        """Returns what is still to be written."""
        if is_direct != self._is_direct:
            fcntl.fcntl(self._descriptor, fcntl.F_SETFL, os.O_DIRECT * is_direct)
            self._is_direct = is_direct
        return data[os.write(self._descriptor, data) :]


def read_direct(path: Path) -> bytes:
    if (size := path.stat().st_size) >= CHUNK_BYTES:
        room = _aligned(size + -size % BLOCK_BYTES)
        with _where_offered(), path.open("rb", buffering=0) as file:
            fcntl.fcntl(file, fcntl.F_SETFL, os.O_DIRECT)
            if file.readinto(room) == size:
                return bytes(room[:size])
    return path.read_bytes()


def _aligned(size: int) -> memoryview:
    room = np.empty(size + BLOCK_BYTES, np.uint8)
    return room[-room.ctypes.data % BLOCK_BYTES :][:size].data


@contextmanager
def _where_offered() -> Iterator[None]:
    """Not every file system lets its cache be passed."""
    try:
        yield
    except OSError as error:
        if error.errno != errno.EINVAL:
            raise
