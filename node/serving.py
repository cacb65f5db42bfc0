"""Starts and stops the parts of a node, in order."""

import fcntl
import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from sqlalchemy import select

from models.errors import InputError
from node.configuration.settings import Settings
from node.delivering.courier import Couriers
from node.receiving.listener import Listener
from node.scheduling.crew import Crew
from node.scheduling.sweep import Sweep
from node.storage.database import OUTAGES
from node.storage.retention import Retention
from node.storage.store import Store
from node.storage.tables import Delivery

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunningNode:
    store: Store
    crew: Crew


@contextmanager
def running_node(settings: Settings) -> Iterator[RunningNode]:
    store = Store.open(settings)
    with ExitStack() as running:
        running.callback(store.database.close)
        if not settings.database_url:
            running.enter_context(_only_node_in(settings))
        couriers = Couriers(store)
        running.callback(couriers.stop)
        sweep = Sweep(store, on_delivery_due=couriers.wake)
        for part in (sweep, Retention(store)):
            part.start()
            running.callback(part.stop)
        crew = running.enter_context(Crew(settings, on_results=sweep.wake))
        listener = Listener(store, on_change=sweep.wake)
        running.callback(listener.stop)
        listener.start()
        own = settings.listener
        log.info("%s is listening on %s:%d", own.ae_title, own.host, own.port)
        if settings.console.port:
            from node.console.server import running_console

            running.enter_context(running_console(store, on_change=sweep.wake))
        with suppress(*OUTAGES):  # The sweep reports those.
            _warn_of_missing_peers(store)
        yield RunningNode(store, crew)


@contextmanager
def _only_node_in(settings: Settings) -> Iterator[None]:
    with (settings.data_dir / "serve.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"data_dir: another 'hairline serve' is using {settings.data_dir}. "
                "Several listeners need database_url and broker_url."
            ) from None
        yield


def _warn_of_missing_peers(store: Store) -> None:
    if not (listed := store.directory.all()):
        log.warning("No peers are listed, so nobody may send")
    with store.database.reading() as session:
        waiting = session.scalars(select(Delivery.peer).where(Delivery.due_at > 0).distinct())
        for name in (name for name in waiting if name not in listed):
            log.warning("Results wait for %s, which is no longer listed; list it again", name)
