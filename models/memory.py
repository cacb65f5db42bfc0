"""Tunes a long-running process's memory for speed."""

import ctypes
import gc
from collections.abc import Iterator
from contextlib import contextmanager

TRIM_THRESHOLD, MMAP_THRESHOLD, ARENA_MAX = -1, -3, -8
MOST_OF_OLDER_GLIBC = 32 << 20


def reuse_memory(megabytes: int) -> None:
    """Have glibc keep freed blocks up to this size: fresh pages cost more than most work."""
    if set_option := getattr(ctypes.CDLL(None), "mallopt", None):
        set_option(ARENA_MAX, 1)
        if not set_option(MMAP_THRESHOLD, megabytes << 20):
            set_option(MMAP_THRESHOLD, MOST_OF_OLDER_GLIBC)
        set_option(TRIM_THRESHOLD, megabytes << 20)


@contextmanager
def starting_up() -> Iterator[None]:
    """What is made here lasts, so the garbage collector never walks it: that takes 0.1 s a time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
