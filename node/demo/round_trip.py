"""A real node and a stand-in PACS, wired together on loopback."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import exists, select

from models.errors import InputError
from node.configuration.destinations import Peer
from node.configuration.settings import Listener, Settings, Storage, Studies
from node.demo.pacs import LOOPBACK, StandInPacs, free_port
from node.serving import RunningNode, running_node
from node.storage.tables import Delivery, Image, Study

PATIENCE_SECONDS = 900


@dataclass(frozen=True)
class RoundTrip:
    pacs: StandInPacs
    address: Peer
    node: RunningNode

    def wait_until_done(self) -> None:
        progress, deadline = -1, 0.0
        while not self.node.crew.is_ready() or self._has_work():
            if len(self.pacs.received) != progress:
                progress, deadline = len(self.pacs.received), time.monotonic() + PATIENCE_SECONDS
            if time.monotonic() > deadline:
                raise InputError(f"No result came back for {PATIENCE_SECONDS} seconds.")
            time.sleep(0.1)

    def _has_work(self) -> bool:
        # In the order that work flows, so that none slips between two looks.
        with self.node.store.database.reading() as session:
            return any(
                session.scalar(select(exists().where(table.due_at.is_not(None))))
                for table in (Image, Study, Delivery)
            )


@contextmanager
def round_trip(quiet_seconds: float) -> Iterator[RoundTrip]:
    with TemporaryDirectory(prefix="hairline-") as folder, StandInPacs() as pacs:
        listener = Listener(host=LOOPBACK, port=free_port())
        settings = Settings(
            data_dir=Path(folder),
            listener=listener,
            studies=Studies(quiet_seconds=quiet_seconds),
            storage=Storage(least_free_gib=0),
            peers=(pacs.peer,),
        )
        with running_node(settings) as node:
            yield RoundTrip(pacs, listener.as_peer(), node)
