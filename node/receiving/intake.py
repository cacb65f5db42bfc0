"""Takes in what has reached the spool. When `admit` returns, its row is on disk too."""

import logging
import time

from sqlalchemy import delete, update

from models.batching import Batcher
from node.receiving.arrival import Arrival
from node.receiving.filing import Outcome, file_arrival
from node.receiving.incoming import Spooled
from node.storage.store import Store
from node.storage.tables import Transfer

log = logging.getLogger(__name__)


class TooManyImagesError(Exception):
    pass


class Intake:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._batcher = Batcher(self._file_all)

    def admit(self, arrival: Arrival, spooled: Spooled, association: str) -> bool:
        """Return whether there is a new image to analyse."""
        spool = self._store.spool
        if arrival.is_own_result:
            spool.discard(spooled.file)
            return False
        # If the commit fails the file stays: the commit may have landed with only its answer lost.
        outcome, unwanted = self._batcher.ask((arrival, spooled, association))
        if unwanted:
            spool.discard(unwanted)
        if outcome is Outcome.ONE_TOO_MANY:
            raise TooManyImagesError("the study has too many images")
        if outcome is Outcome.KNOWN:
            log.info("Dropped an object from %s that is already here", arrival.peer)
        return arrival.is_image and outcome is Outcome.NEW

    def end_transfers(self, association_prefix: str, after_seconds: float = 0) -> None:
        ours = Transfer.association.startswith(association_prefix, autoescape=True)
        now = time.time()
        with self._store.database.writing() as session:
            session.execute(update(Transfer).where(ours).values(expires_at=now + after_seconds))
            session.execute(delete(Transfer).where(Transfer.expires_at <= now))

    def _file_all(
        self, arrivals: list[tuple[Arrival, Spooled, str]]
    ) -> list[tuple[Outcome, str | None]]:
        """Those of several associations share one commit."""
        with self._store.database.writing() as session:
            return [file_arrival(session, self._store, *each) for each in arrivals]
