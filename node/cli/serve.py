import logging
import os
import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack

from models.memory import reuse_memory, starting_up
from node.cli.terminal import DEFAULT_CONFIG, Config


def serve(config: Config = DEFAULT_CONFIG) -> None:
    """Run the whole node until SIGTERM or Ctrl-C."""
    stopped = _stop_signal()

    reuse_memory(megabytes=32)
    with ExitStack() as running:
        with starting_up():
            from node.configuration.loading import load_settings
            from node.serving import running_node

            node = running.enter_context(running_node(load_settings(config)))
        _wait(stopped, node.crew.is_ready)


def worker(config: Config = DEFAULT_CONFIG) -> None:
    """Run one more worker, or one for each GPU, until SIGTERM or Ctrl-C."""
    stopped = _stop_signal()

    from node.configuration.loading import load_settings
    from node.scheduling.crew import Crew
    from node.storage.store import Store

    settings = load_settings(config)
    Store.open(settings).database.close()
    with Crew(settings) as crew:
        _wait(stopped, crew.is_ready)


def _stop_signal() -> threading.Event:
    os.umask(0o077)  # Also for the files that libraries make.
    stopped = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopped.set())
    return stopped


def _wait(stopped: threading.Event, raise_if_worker_cannot_start: Callable[[], object]) -> None:
    while not stopped.wait(0.2):
        raise_if_worker_cannot_start()
    logging.getLogger(__name__).info("Stopping, after the work in hand")
