"""Writes an object to the spool piece by piece, as it arrives."""

import errno
from dataclasses import dataclass

from xxhash import xxh3_128

from node.storage.direct import DirectWriter
from node.storage.store import Store


@dataclass(frozen=True)
class Spooled:
    file: str
    digest: str
    """Tells a resend from a changed object. SHA-256 would take a fifth of receiving's time."""


class _Digest:
    """Leaves out the file's start, which names our own software's version."""

    def __init__(self, skipped: int) -> None:
        self.hash, self._skipped = xxh3_128(), skipped

    def update(self, chunk: memoryview) -> None:
        self.hash.update(chunk[self._skipped :])
        self._skipped = max(0, self._skipped - len(chunk))


class Incoming:
    """After an error, `discard` it."""

    def __init__(self, store: Store, start: bytes = b"") -> None:
        self._store = store
        self._room_bytes = self._require_room()
        self._name, self._file = store.spool.create(".dcm")
        self._digest = _Digest(skipped=len(start))
        self._writer = DirectWriter(self._file, on_chunk=self._digest.update)
        self._writer.write(memoryview(start))

    def write(self, data: memoryview) -> None:
        self._room_bytes -= len(data)
        if self._room_bytes < 0:
            self._room_bytes = self._require_room()
        self._writer.write(data)

    def finish(self) -> Spooled:
        """When this returns, the file survives a power cut."""
        self._writer.flush()
        self._require_room()
        self._store.spool.make_durable(self._name, self._file)
        return Spooled(self._name, self._digest.hash.hexdigest())

    def discard(self) -> None:
        self._file.close()
        self._store.spool.discard(self._name)

    def _require_room(self) -> float:
        """What is left is for the results of the studies that were taken in."""
        gib = self._store.spool.free_gib() - self._store.settings.storage.least_free_gib
        if gib < 0:
            raise OSError(errno.ENOSPC, "the disk is below storage.least_free_gib")
        return gib * 2**30


def spool_whole(store: Store, content: bytes) -> Spooled:
    incoming = Incoming(store)
    try:
        incoming.write(memoryview(content))
        return incoming.finish()
    except BaseException:
        incoming.discard()
        raise
