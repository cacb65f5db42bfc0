"""Starts and stops the parts of a node, in order."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from sqlalchemy import select

from node.configuration.settings import Settings
from node.delivering.courier import Courier
from node.receiving.listener import Listener
from node.scheduling.supervisor import Supervisor
from node.scheduling.sweep import Sweep
from node.storage.store import Store
from node.storage.tables import Delivery

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunningNode:
    store: Store
    supervisor: Supervisor


@contextmanager
def running_worker(settings: Settings) -> Iterator[Supervisor]:
    supervisor = Supervisor(settings)
    supervisor.start()
    try:
        yield supervisor
    finally:
        supervisor.stop()


@contextmanager
def running_node(settings: Settings) -> Iterator[RunningNode]:
    store = Store.open(settings)
    couriers = {peer.ae_title: Courier(store, peer) for peer in settings.peers}
    sweep = Sweep(store, on_delivery_due=lambda title: couriers[title].wake())
    listener = Listener(store, on_change=sweep.wake)
    with ExitStack() as running:
        running.callback(store.database.close)
        for courier in couriers.values():
            courier.start()
            running.callback(courier.stop)
        sweep.start()
        running.callback(sweep.stop)
        supervisor = running.enter_context(running_worker(settings))
        listener.start()
        running.callback(listener.stop)
        own = settings.listener
        log.info("%s is listening on %s:%d", own.ae_title, own.host, own.port)
        if not settings.peers:
            log.warning("No peers are listed, so nobody may send")
        _warn_of_stranded_results(store)
        yield RunningNode(store, supervisor)


def _warn_of_stranded_results(store: Store) -> None:
    with store.database.reading() as session:
        waiting = session.scalars(select(Delivery.peer).where(Delivery.due_at > 0).distinct())
        for title in (title for title in waiting if not store.settings.peer(title)):
            log.warning("Results wait for %s, which is no longer a peer; list it again", title)
