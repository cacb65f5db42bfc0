"""How the node is doing. Nothing here is about a patient."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from sqlalchemy import func, select

from node.storage.store import Store
from node.storage.tables import UPLOADS, Delivery, Image, Study, Worker
from node.working.presence import ABSENT_AFTER_SECONDS

DAY, DAYS = 86400, 30
RECENT_STUDIES = 200


@dataclass(frozen=True)
class Outbox:
    waiting: int = 0
    problem: str | None = None


@dataclass(frozen=True)
class Vitals:
    images_waiting: int
    oldest_image_seconds: float
    studies_waiting: int
    flagged: int
    outboxes: dict[str, Outbox]
    workers: Sequence[Worker]
    free_gib: float
    turnarounds: list[float]
    """Of recent studies, from last image to last result, shortest first."""

    def turnaround(self, quantile: float) -> float | None:
        times = self.turnarounds
        return times[int(quantile * len(times))] if times else None


def vitals(store: Store) -> Vitals:
    now = time.time()
    outbox = select(Delivery.peer, func.count(), func.max(Delivery.last_error))
    recent = select(Study.answered_at - Study.received_at).where(
        Study.answered_at.is_not(None), Study.peer != UPLOADS, Study.reports == 1
    )
    with store.database.reading() as session:
        waiting = select(func.count(), func.min(Image.received_at)).where(Image.due_at.is_not(None))
        images, oldest = session.execute(waiting).one()
        outboxes = session.execute(
            outbox.where(Delivery.due_at.is_not(None)).group_by(Delivery.peer)
        )
        seconds = session.scalars(recent.order_by(Study.id.desc()).limit(RECENT_STUDIES))
        return Vitals(
            images,
            now - (oldest or now),
            session.scalar(select(func.count()).where(Study.due_at.is_not(None))) or 0,
            session.scalar(select(func.count()).where(Study.flag > "")) or 0,
            dict.fromkeys(store.directory.all(), Outbox())
            | {name: Outbox(count, problem) for name, count, problem in outboxes},
            session.scalars(
                select(Worker).where(Worker.seen_at > now - ABSENT_AFTER_SECONDS)
            ).all(),
            store.spool.free_gib(),
            sorted(each for each in seconds if each is not None),
        )


def conclusions_by_day(store: Store) -> dict[date, Counter[str]]:
    """Of the last days, oldest first, in this machine's time zone."""
    days = [date.today() - timedelta(n) for n in reversed(range(DAYS))]
    start = time.mktime(days[0].timetuple())
    number = func.floor((Study.received_at - start) / DAY).label("day")
    counted = select(number, Study.conclusion, func.count()).group_by("day", Study.conclusion)
    recent = Study.received_at >= start, Study.conclusion.is_not(None), Study.peer != UPLOADS
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    with store.database.reading() as session:
        for day, conclusion, count in session.execute(counted.where(*recent)):
            counts[min(int(day), DAYS - 1)][str(conclusion)] += count
    return {day: counts[index] for index, day in enumerate(days)}
