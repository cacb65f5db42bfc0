"""Tells the database that a worker is there, for the console and the metrics."""

import os
import socket
import time
from contextlib import suppress

from sqlalchemy import delete

from node.storage.database import OUTAGES, Database
from node.storage.tables import Worker

EVERY_SECONDS = 5
ABSENT_AFTER_SECONDS = 4 * EVERY_SECONDS


def announce_for_ever(database: Database, hardware: str, gpu: int) -> None:
    # By its parent, so that a replacement takes its forerunner's place.
    name = f"{socket.gethostname()} {os.getppid()}" + f" GPU {gpu}" * bool(gpu)
    while True:
        with suppress(*OUTAGES), database.writing() as session:
            session.merge(Worker(name=name, hardware=hardware, seen_at=time.time()))
            session.execute(
                delete(Worker).where(Worker.seen_at < time.time() - ABSENT_AFTER_SECONDS)
            )
        time.sleep(EVERY_SECONDS)
