"""Writes a large file past the page cache: it must reach the disk at once anyway.

Filling the cache's fresh pages can take longer than the disk does.
"""

import errno
import fcntl
import os
from collections.abc import Callable
from typing import BinaryIO

import numpy as np

BLOCK_BYTES = 4096
CHUNK_BYTES = 2**21


class DirectWriter:
    def __init__(self, file: BinaryIO, on_chunk: Callable[[memoryview], object]) -> None:
        room = np.empty(CHUNK_BYTES + BLOCK_BYTES, np.uint8)
        self._chunk = room[-room.ctypes.data % BLOCK_BYTES :][:CHUNK_BYTES].data
        self._descriptor, self._on_chunk = file.fileno(), on_chunk
        self._filled, self._is_direct = 0, False

    def write(self, data: memoryview) -> None:
        while piece := data[: CHUNK_BYTES - self._filled]:
            self._chunk[self._filled : self._filled + len(piece)] = piece
            self._filled, data = self._filled + len(piece), data[len(piece) :]
            if self._filled == CHUNK_BYTES:
                self.flush()

    def flush(self) -> None:
        """After the last write. What is no whole chunk goes through the cache."""
        rest, self._filled = self._chunk[: self._filled], 0
        self._on_chunk(rest)
        try:
            if len(rest) == CHUNK_BYTES:
                rest = self._write(rest, is_direct=True)
        except OSError as error:
            if error.errno != errno.EINVAL:  # Not every file system offers it.
                raise
        while rest:
            rest = self._write(rest, is_direct=False)

    def _write(self, data: memoryview, is_direct: bool) -> memoryview:
        """Returns what is still to be written."""
        if is_direct != self._is_direct:
            fcntl.fcntl(self._descriptor, fcntl.F_SETFL, os.O_DIRECT * is_direct)
            self._is_direct = is_direct
        return data[os.write(self._descriptor, data) :]
