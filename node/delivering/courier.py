"""Empties the outbox. Each destination has its own courier, so a dead one delays no other."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache

from pydicom.errors import InvalidDicomError

from models.errors import InputError
from node.delivering.links import Link, open_link
from node.delivering.problems import PeerError, RefusedError
from node.logs import cause
from node.reporting.oru import HL7
from node.storage.audit import Happened, flag, record
from node.storage.jobs import claimed, finish, postpone
from node.storage.queues import FRESH_HOURS, due_deliveries, is_fresh
from node.storage.store import Store
from node.storage.tables import Delivery, Study

log = logging.getLogger(__name__)

REST_SECONDS = 1
LAST_SEND_SECONDS = 5
REFUSALS_BEFORE_FLAG = 8


class Couriers:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._couriers: dict[str, Courier] = {}

    def wake(self, destination: str) -> None:
        if destination not in self._couriers:
            self._couriers[destination] = Courier(self._store, destination)
            self._couriers[destination].start()
        self._couriers[destination].woken.set()

    def stop(self) -> None:
        """Give the objects in hand a moment. One that is cut off goes again at the next start."""
        deadline = time.monotonic() + LAST_SEND_SECONDS
        for courier in self._couriers.values():
            courier.stopping.set()
            courier.woken.set()
        for courier in self._couriers.values():
            courier.join(max(0, deadline - time.monotonic()))
            for stop in courier.stoppers:
                stop()


class Courier(threading.Thread):
    def __init__(self, store: Store, destination: str) -> None:
        super().__init__(name=f"courier to {destination}", daemon=True)
        self._store, self._destination = store, destination
        self.woken, self.stopping = threading.Event(), threading.Event()
        self.stoppers: list[Callable[[], None]] = []

    def run(self) -> None:
        last_problem = None
        while self.woken.wait() and not self.stopping.is_set():
            self.woken.clear()
            problem = None
            try:
                self.deliver_due()
            except Exception as error:  # noqa: BLE001 - an outage must not end the courier
                problem = str(error) if isinstance(error, PeerError | InputError) else cause(error)
                if problem != last_problem:
                    log.warning("Results for %s wait: %s", self._destination, problem)
                self.stopping.wait(REST_SECONDS)
            last_problem = problem

    def deliver_due(self) -> None:
        """Send everything that is due, over one connection."""
        if (destination := self._store.directory.destination(self._destination)) is None:
            return
        with ExitStack() as opened:
            link = cache(
                lambda: open_link(self._store.settings, destination, opened, self.stoppers)
            )
            while not self.stopping.is_set():
                with claimed(self._store.database, due_deliveries(self._destination)) as delivery:
                    if delivery is None:
                        return
                    if not self._dropped_as_stale(delivery):
                        self._deliver(delivery, link)

    def _deliver(self, delivery: Delivery, link: Callable[[], Link]) -> None:
        try:
            link()(self._store.spool.path(delivery.file))
        except (RefusedError, OSError, InvalidDicomError) as error:
            problem = str(error) if isinstance(error, RefusedError) else cause(error)
            self._postpone(delivery, problem, is_stuck=delivery.attempts >= REFUSALS_BEFORE_FLAG)
        except (PeerError, InputError) as error:
            self._postpone(delivery, str(error))
            raise
        else:
            self._mark_sent(delivery)

    def _dropped_as_stale(self, delivery: Delivery) -> bool:
        """An old study must not jump the worklist, even if it was fresh when the outage began."""
        if delivery.kind != HL7:
            return False
        with self._store.database.writing() as session:
            if is_fresh(session.get_one(Study, delivery.study_id)):
                return False
            finish(session, delivery, cancelled=True)
            detail = f"nothing goes to {delivery.peer}: it is now older than {FRESH_HOURS} hours"
            record(session, Happened.WITHHELD, detail, delivery.study_id)
        return True

    def _postpone(self, delivery: Delivery, problem: str, is_stuck: bool = False) -> None:
        with self._store.database.writing() as session:
            postpone(session, delivery, last_error=problem)
            if problem != delivery.last_error:
                detail = f"{delivery.kind} for {delivery.peer} waits: {problem}"
                record(session, Happened.WAITING, detail, delivery.study_id)
            if is_stuck:
                flag(session, delivery.study_id, f"{delivery.peer} keeps refusing a result")

    def _mark_sent(self, delivery: Delivery) -> None:
        with self._store.database.writing() as session:
            finish(session, delivery, last_error=None)
            # Also if it was cancelled on its way: the peer has it, so the next report must name it.
            row, study = (
                session.get_one(Delivery, delivery.id),
                session.get_one(Study, delivery.study_id),
            )
            study.touched_at, row.cancelled = time.time(), False
            if row.sent_at is None:
                study.answered_at = study.touched_at
            row.sent_at = study.touched_at
            of = f"image {delivery.image_id}" if delivery.image_id else "the study"
            detail = f"sent {delivery.kind} of {of}, version {delivery.version}, to {delivery.peer}"
            record(session, Happened.DELIVERED, detail, delivery.study_id)
