"""What a worker's process does first and last."""

import multiprocessing
import os
import threading
from contextlib import suppress
from multiprocessing.connection import Connection, wait

from models.errors import InputError
from models.memory import starting_up
from node.configuration.settings import Settings
from node.logs import cause, start_logging
from node.scheduling.pulse import Pulse

# A sender waits for the listener, and nobody for a single step of a worker.
WORKER_NICENESS = 5


def work(settings: Settings, gpu: int, reporter: Connection, log_level: int) -> None:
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
