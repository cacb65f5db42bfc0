"""The associations that were let in, and the limits on their number and on their bytes."""

import threading
import time
import uuid
from dataclasses import dataclass, field

from pynetdicom.association import Association

from node.networking import cut_off
from pipelines.reading.problems import MAX_FILE_BYTES, TOO_MANY_BYTES

# Of the disk for a C-STORE, and of memory for any other message.
MOST_BYTES_IN_FLIGHT = 2 * MAX_FILE_BYTES
USUAL_BYTES = 2**25
IDLE_SECONDS = 5


@dataclass
class Visit:
    name: str = field(default_factory=lambda: uuid.uuid4().hex)
    heard_at: float = field(default_factory=time.monotonic)
    bytes_in_flight: int = 0
    is_storing: bool = False
    has_stored: bool = False
    was_turned_away: bool = False


class Visits(dict[Association, Visit]):
    def __init__(self, limit: int) -> None:
        super().__init__()
        self._limit, self._admitting = limit, threading.Lock()

    def admit(self, association: Association) -> bool:
        with self._admitting:
            for ended in [each for each in list(self) if not each.is_alive()]:
                self.pop(ended, None)
            if has_room := len(self) < self._limit or self._cut_off_idlest():
                self[association] = Visit()
        return has_room

    def count_bytes(self, association: Association, count: int) -> str | None:
        """The limit that the association is now past."""
        if (visit := self.get(association)) is None:
            return None
        visit.bytes_in_flight += count
        visit.heard_at = time.monotonic()
        if visit.bytes_in_flight > MAX_FILE_BYTES:
            return TOO_MANY_BYTES
        if visit.bytes_in_flight > USUAL_BYTES:
            total = sum(each.bytes_in_flight for each in list(self.values()))
            return "too many large objects at once" if total > MOST_BYTES_IN_FLIGHT else None
        return None

    def _cut_off_idlest(self) -> bool:
        waiting = [(each, visit) for each, visit in list(self.items()) if not visit.is_storing]
        idlest, visit = min(waiting, key=lambda pair: pair[1].heard_at, default=(None, Visit()))
        if idlest is None or time.monotonic() - visit.heard_at < IDLE_SECONDS:
            return False
        visit.heard_at = time.monotonic()
        cut_off(idlest)
        return True
