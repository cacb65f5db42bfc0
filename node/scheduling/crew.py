"""A machine's workers: one, or one for each GPU."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from node.configuration.settings import Settings
from node.scheduling.pulse import Beat
from node.scheduling.supervisor import Supervisor


class Crew:
    """This process has no torch to count the GPUs with, so the first worker does that."""

    def __init__(self, settings: Settings, on_results: Callable[[], None] = lambda: None) -> None:
        self._settings, self._on_results = settings, on_results
        self._supervisors: list[Supervisor] = []
        self._growing = threading.Lock()
        self._is_stopping = False

    def __enter__(self) -> Self:
        self._grow_to(1)
        return self

    def __exit__(self, *_: object) -> None:
        with self._growing:
            self._is_stopping = True
        with ThreadPoolExecutor(len(self._supervisors)) as together:
            list(together.map(Supervisor.stop, self._supervisors))

    def is_ready(self) -> bool:
        """Raises where the first worker could not start."""
        return self._supervisors[0].is_ready()

    def _on_beat(self, beat: Beat) -> None:
        self._grow_to(beat.gpus)
        if beat.has_new_results:
            self._on_results()

    def _grow_to(self, count: int) -> None:
        with self._growing:
            while len(self._supervisors) < count and not self._is_stopping:
                supervisor = Supervisor(self._settings, len(self._supervisors), self._on_beat)
                self._supervisors.append(supervisor)
                supervisor.start()
