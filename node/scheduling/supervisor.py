"""Keeps one worker process alive. The process that supervises never imports torch."""

import logging
import multiprocessing
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from models.errors import InputError
from models.memory import starting_up
from node.configuration.settings import Settings
from node.logs import cause, start_logging
from node.scheduling.pulse import Beat, Pulse

log = logging.getLogger(__name__)

RESTART_SECONDS = 1
DRAIN_SECONDS = 20
LOADING_SECONDS = 900.0
# A sender waits for the listener, and nobody for a single step of a worker.
WORKER_NICENESS = 5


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
            if problem and not self._ready.is_set():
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
        limit, patience = self._settings.limits.job_seconds, LOADING_SECONDS
        with suppress(EOFError, OSError):
            while news.poll(patience):
                if isinstance(message := news.recv(), str):
                    return message
                self._ready.set()
                self._on_beat(message)
                if message.oldest_job_seconds > limit:
                    break
                patience = limit
            process.kill()
            return "it hung for longer than limits.job_seconds"
        return None

    def _launch(self) -> tuple[BaseProcess, Connection] | None:
        with self._starting:
            if self._stopping.is_set():
                return None
            context = multiprocessing.get_context("spawn")
            news, reporter = context.Pipe(duplex=False)
            self._process = context.Process(
                target=_work, args=(self._settings, self._gpu, reporter, log.getEffectiveLevel())
            )
            with reporter:
                self._process.start()
            return self._process, news


def _work(settings: Settings, gpu: int, reporter: Connection, log_level: int) -> None:
    os.setpgid(0, 0)  # Ctrl-C then reaches only the supervisor, which stops things in order.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Celery chats on stdout, which is for results.
    os.nice(WORKER_NICENESS)
    start_logging(log_level)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        with starting_up():
            from node.working.worker import run_worker

        run_worker(settings, Pulse(reporter), gpu)
    except Exception as error:  # noqa: BLE001 - the supervisor words it for the admin
        problem = (
            str(error) if isinstance(error, InputError) else f"The worker failed: {cause(error)}"
        )
        with suppress(BrokenPipeError):
            reporter.send(problem)
        raise SystemExit(1) from None


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(1)
