"""Empties one peer's share of the outbox. Each peer has its own, so a dead one delays no other."""

import logging
import threading
import time
from contextlib import ExitStack

from pydicom import dcmread
from pydicom.errors import InvalidDicomError
from pynetdicom.association import Association

from node.configuration.settings import Peer
from node.delivering.sending import RESULT_OFFERS, PeerError, RefusedError, associate, send
from node.logs import cause
from node.storage.jobs import claimed, due_deliveries, finish, postpone
from node.storage.store import Store
from node.storage.tables import Delivery

log = logging.getLogger(__name__)

REST_SECONDS = 1
LAST_SEND_SECONDS = 5


class Courier(threading.Thread):
    def __init__(self, store: Store, peer: Peer) -> None:
        super().__init__(name=f"courier to {peer.ae_title}", daemon=True)
        self._store = store
        self._peer = peer
        self._woken = threading.Event()
        self._stopping = threading.Event()
        self._association: Association | None = None

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        """Give the object in hand a moment. If it is cut off, it goes again at the next start."""
        self._stopping.set()
        self.wake()
        self.join(LAST_SEND_SECONDS)
        if self.is_alive() and self._association and (connection := self._association.dul.socket):
            connection.close()

    def run(self) -> None:
        while self._woken.wait() and not self._stopping.is_set():
            self._woken.clear()
            try:
                self.deliver_due()
            except Exception as error:  # noqa: BLE001 - an outage must not end the courier
                problem = error if isinstance(error, PeerError) else cause(error)
                log.warning("Results for %s wait: %s", self._peer.ae_title, problem)
                self._stopping.wait(REST_SECONDS)

    def deliver_due(self) -> None:
        """Send everything that is due, over one association."""
        self._association = None
        with ExitStack() as opened:
            while not self._stopping.is_set():
                with claimed(self._store.database, due_deliveries(self._peer.ae_title)) as delivery:
                    if delivery is None:
                        return
                    self._deliver(delivery, opened)

    def _deliver(self, delivery: Delivery, opened: ExitStack) -> None:
        try:
            if self._association is None:
                own_title = self._store.settings.listener.ae_title
                self._association = opened.enter_context(
                    associate(own_title, self._peer, RESULT_OFFERS)
                )
            send(self._association, dcmread(self._store.spool.path(delivery.file)))
        except (RefusedError, OSError, InvalidDicomError) as error:
            problem = str(error) if isinstance(error, RefusedError) else cause(error)
            log.warning(
                "Study %d: %s for %s waits: %s",
                delivery.study_id,
                delivery.kind,
                delivery.peer,
                problem,
            )
            self._postpone(delivery, problem)
        except PeerError as error:
            self._postpone(delivery, str(error))
            raise
        else:
            self._mark_sent(delivery)

    def _postpone(self, delivery: Delivery, problem: str) -> None:
        with self._store.database.writing() as session:
            postpone(session, delivery, last_error=problem)

    def _mark_sent(self, delivery: Delivery) -> None:
        with self._store.database.writing() as session:
            finish(session, delivery, last_error=None)
            # Also if it was cancelled on its way: the peer has it, so the next report must name it.
            row = session.get_one(Delivery, delivery.id)
            row.sent_at, row.cancelled = time.time(), False
        log.info("Study %d: sent %s to %s", delivery.study_id, delivery.kind, delivery.peer)
