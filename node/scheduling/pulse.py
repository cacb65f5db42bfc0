"""What a worker tells its supervisor: above all, that it is neither frozen nor stuck on a job."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from queue import Empty, SimpleQueue
from threading import Thread, get_ident

BEAT_SECONDS = 0.5


@dataclass(frozen=True)
class Beat:
    oldest_job_seconds: float
    has_new_results: bool
    gpus: int


class Pulse:
    """Sends beats. A text instead says why the worker cannot start."""

    def __init__(self, supervisor: Connection) -> None:
        self._supervisor = supervisor
        self._jobs_started: dict[int, float] = {}
        self._results: SimpleQueue[bool] = SimpleQueue()

    def start(self, gpus: int) -> None:
        Thread(target=self._beat, args=(gpus,), daemon=True).start()

    def tell_of_results(self) -> None:
        self._results.put(True)

    @contextmanager
    def on_a_job(self) -> Iterator[None]:
        self._jobs_started[get_ident()] = time.monotonic()
        try:
            yield
        finally:
            del self._jobs_started[get_ident()]

    def _beat(self, gpus: int) -> None:
        has_new_results = False
        with suppress(OSError):
            while True:
                now = time.monotonic()
                oldest = min(list(self._jobs_started.values()), default=now)
                self._supervisor.send(Beat(now - oldest, has_new_results, gpus))
                has_new_results = False
                with suppress(Empty):
                    has_new_results = self._results.get(timeout=BEAT_SECONDS)
