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


class Incoming:
    """After an error, `discard` it."""

    def __init__(self, store: Store) -> None:
        # What is left is for the results of the studies that were taken in.
        self._room_bytes = 2**30 * (store.spool.free_gib() - store.settings.storage.least_free_gib)
        self._store = store
        self._name, self._file = store.spool.create(".dcm")
        self._digest = xxh3_128()
        self._writer = DirectWriter(self._file, on_chunk=self._digest.update)

    def write(self, data: memoryview) -> None:
        self._room_bytes -= len(data)
        if self._room_bytes < 0:
            raise OSError(errno.ENOSPC, "the disk is below storage.least_free_gib")
        self._writer.write(data)

    def finish(self) -> Spooled:
        """When this returns, the file survives a power cut."""
        self._writer.flush()
        self._store.spool.make_durable(self._name, self._file)
        return Spooled(self._name, self._digest.hexdigest())

    def discard(self) -> None:
        self._file.close()
        self._store.spool.discard(self._name)


def spool_whole(store: Store, content: bytes) -> Spooled:
    incoming = Incoming(store)
    try:
        incoming.write(memoryview(content))
        return incoming.finish()
    except BaseException:
        incoming.discard()
        raise
