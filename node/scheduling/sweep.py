"""Rings for whatever the database says is due, so that a lost message costs only time."""

import logging
import threading
import time
from collections.abc import Callable

from sqlalchemy import exists, func, select
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from node.logs import cause
from node.scheduling.broker import celery_app, ring
from node.storage.jobs import CLAIM_SECONDS
from node.storage.queues import NOW, due_deliveries, due_images, due_studies
from node.storage.store import Store
from node.storage.tables import Image, Study

log = logging.getLogger(__name__)

# However often it is woken: a burst of small images would otherwise bring a sweep each.
REST_SECONDS = 0.02
BUSY_SECONDS = 0.1
IDLE_SECONDS = 1.0
OUTLOOK = select(
    exists().where(Image.due_at <= NOW + CLAIM_SECONDS)
    | exists().where(Study.due_at <= NOW + CLAIM_SECONDS, Study.claim.is_not(None)),
    select(func.min(Study.due_at)).where(Study.due_at.is_not(None)).scalar_subquery(),
)


class Sweep(threading.Thread):
    def __init__(self, store: Store, on_delivery_due: Callable[[str], None]) -> None:
        super().__init__(name="sweep", daemon=True)
        self._store = store
        self._on_delivery_due = on_delivery_due
        self._app = celery_app(store.settings)
        self._woken = threading.Event()
        self._stopping = self._has_rung = False

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self._stopping = True
        self.wake()
        self.join()
        self._app.close()

    def run(self) -> None:
        last_problem = None
        while not self._stopping:
            self._woken.clear()
            try:
                pause, problem = self.sweep_once(), None
            except Exception as error:  # noqa: BLE001 - an outage must not end the sweep
                pause, problem = IDLE_SECONDS, cause(error)
                if problem != last_problem:
                    part = "database" if isinstance(error, SQLAlchemyError) else "broker"
                    log.error("The %s fails (%s). Work waits; run 'hairline check'", part, problem)
            last_problem = problem
            time.sleep(REST_SECONDS)
            self._woken.wait(pause - REST_SECONDS)

    def sweep_once(self) -> float:
        with self._store.database.reading() as session:
            pause = _pause(session)
            for name in self._store.directory.all():
                if session.scalar(due_deliveries(name)):
                    self._on_delivery_due(name)
            job = session.scalar(due_images()) or session.scalar(due_studies())
        if job or not self._has_rung:  # The first ring shows at once whether the broker works.
            ring(self._app)
            self._has_rung = True
        return pause


def _pause(session: Session) -> float:
    """Look often only while another process may be about to finish something."""
    in_hand, soonest = session.execute(OUTLOOK).one()
    longest = BUSY_SECONDS if in_hand else IDLE_SECONDS
    if soonest is None:
        return longest
    wait: float = soonest - time.time()
    return min(wait, longest) if wait > 0 else BUSY_SECONDS
