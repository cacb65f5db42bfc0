"""pynetdicom's socket and message provider, made to wait for the peer instead of polling it.

Each poll and each read takes the GIL from the other associations.
"""

import threading
from contextlib import suppress
from queue import Empty
from select import select
from typing import Any, cast

from pynetdicom.association import Association
from pynetdicom.dimse import DIMSEServiceProvider
from pynetdicom.transport import AssociationSocket

from node.networking import PDU_BYTES, bounded

PATIENCE_SECONDS = 0.01
P_DATA = b"\x04"


class WaitingProvider(DIMSEServiceProvider):
    def __init__(self, association: Association) -> None:
        super().__init__(association)
        self.owes_no_answer = threading.Event()
        self.owes_no_answer.set()

    def get_msg(self, block: bool = False) -> Any:
        self.owes_no_answer.set()
        with suppress(Empty):
            request = self.msg_queue.get(timeout=self.dimse_timeout if block else PATIENCE_SECONDS)
            self.owes_no_answer.clear()
            return request
        return None, None

    def send_msg(self, primitive: Any, context_id: int) -> None:
        super().send_msg(primitive, context_id)
        self.owes_no_answer.set()


class WaitingSocket(AssociationSocket):
    _read_ahead = memoryview(b"")
    _has_answered = False

    @property
    def ready(self) -> bool:
        if self.socket and self._read_ahead:
            return True
        messages = cast(WaitingProvider, self.assoc.dimse)
        messages.owes_no_answer.wait(PATIENCE_SECONDS)
        # Only while it is the peer's turn: this thread also sends our answers.
        if self.socket and (self._has_answered or messages.message is not None):
            with suppress(OSError, ValueError):
                if select([self.socket], [], [], PATIENCE_SECONDS)[0]:
                    return True
        return super().ready

    def recv(self, nr_bytes: int) -> bytearray:
        """The stock one reads 4 kB at a time."""
        received, self._has_answered = bytearray(), False
        while (missing := bounded(nr_bytes) - len(received)) and (connection := self.socket):
            if not (ahead := self._read_ahead or memoryview(connection.recv(PDU_BYTES))):
                break
            received += ahead[:missing]
            self._read_ahead = ahead[missing:]
        return received

    def send(self, bytestream: bytes) -> None:
        super().send(bytestream)
        self._has_answered = bytestream.startswith(P_DATA)
