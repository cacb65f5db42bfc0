"""Keeps one worker process alive. The process that supervises never imports torch."""

import logging
import multiprocessing
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from models.errors import InputError
from node.configuration.settings import Settings
from node.scheduling.pulse import Beat
from node.scheduling.worker_process import work

log = logging.getLogger(__name__)

RESTART_SECONDS = 1
DRAIN_SECONDS = 20
LOADING_SECONDS = 900.0


class Supervisor(threading.Thread):
    def __init__(self, settings: Settings, gpu: int, on_beat: Callable[[Beat], None]) -> None:
        super().__init__(name="supervisor", daemon=True)
        self._settings, self._gpu, self._on_beat = settings, gpu, on_beat
        self._stopping = threading.Event()
        self._starting = threading.Lock()
        self._process: BaseProcess | None = None
        self._ready = threading.Event()
        self._start_up_error: str | None = None

    def is_ready(self) -> bool:
        """Raises where the first worker could not start: no later one would either."""
        if self._start_up_error:
            raise InputError(self._start_up_error)
        return self._ready.is_set()

    def run(self) -> None:
        while started := self._launch():
            process, news = started
            with news:
                problem = self._watch(process, news)
            process.join()
            # Once the first GPU's worker serves, a failing further one must not end the node.
            if problem and not self._ready.is_set() and not self._gpu:
                self._start_up_error = problem
                return
            if not self._stopping.wait(RESTART_SECONDS):
                log.error(
                    "The worker ended (%s); starting another", problem or f"code {process.exitcode}"
                )

    def stop(self) -> None:
        """Let the job in hand finish. One that does not is tried again at the next start."""
        with self._starting:
            self._stopping.set()
        if self._process:
            self._process.terminate()
            self.join(DRAIN_SECONDS)
            self._process.kill()
        self.join()

    def _watch(self, process: BaseProcess, news: Connection) -> str | None:
        """Until the worker ends. Native code cannot be interrupted, so a hung one is killed."""
        limit, has_loaded = self._settings.limits.job_seconds, False
        with suppress(EOFError, OSError):
            while news.poll(limit if has_loaded else LOADING_SECONDS):
                if isinstance(message := news.recv(), str):
                    return message
                self._ready.set()
                has_loaded = True
                self._on_beat(message)
                if message.oldest_job_seconds > limit:
                    break
            process.kill()
            if has_loaded:
                return "it hung for longer than limits.job_seconds"
            return f"it did not load within {LOADING_SECONDS:.0f} s"
        return None

    def _launch(self) -> tuple[BaseProcess, Connection] | None:
        with self._starting:
            if self._stopping.is_set():
                return None
            context = multiprocessing.get_context("spawn")
            news, reporter = context.Pipe(duplex=False)
            self._process = context.Process(
                target=work, args=(self._settings, self._gpu, reporter, log.getEffectiveLevel())
            )
            with reporter:
                self._process.start()
            return self._process, news
