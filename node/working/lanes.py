"""A worker's threads. Each takes due jobs until none is left, so a backlog needs no messages."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

from sqlalchemy import Select

from node.logs import cause
from node.scheduling.pulse import Pulse
from node.storage.database import Database
from node.storage.jobs import claimed

log = logging.getLogger(__name__)

STOP_CHECK_SECONDS = 0.1


@dataclass(frozen=True)
class Queue:
    due: Select[Any]
    work: Callable[[Any], None]


class Lanes:
    def __init__(self, database: Database, pulse: Pulse, queues: Sequence[Queue], count: int):
        """The first of the queues that has a job goes first."""
        self._database, self._pulse, self._queues, self._count = database, pulse, queues, count
        self._free = threading.Semaphore(count)
        self._claiming = threading.Lock()
        self._in_hand = 0
        self._finished = threading.Condition()
        self.is_stopping = False

    def answer_bell(self) -> None:
        """Wait for a free lane. Meanwhile, the next message is left to other workers."""
        while not (self.is_stopping or self._start_lane(STOP_CHECK_SECONDS)):
            pass

    def stop(self) -> None:
        """Let the jobs in hand finish."""
        self.is_stopping = True
        for _ in range(self._count):
            self._free.acquire()

    def _start_lane(self, patience: float = 0) -> bool:
        if is_free := self._free.acquire(timeout=patience):
            threading.Thread(target=self._run, name="lane", daemon=True).start()
        return is_free

    def _run(self) -> None:
        try:
            while self._do_next_job():
                pass
        except Exception as error:  # noqa: BLE001 - the claim lapses, and the job is due again
            log.error("A job will be tried again: %s", cause(error))
        finally:
            self._free.release()

    def _do_next_job(self) -> bool:
        with ExitStack() as held:
            if (work := self._claim_next(held)) is None:
                return False
            self._start_lane()
            with self._pulse.on_a_job():
                work()
        return True

    def _claim_next(self, held: ExitStack) -> Callable[[], None] | None:
        """A job that was tried before runs alone: if it is poison, no other is blamed with it."""
        with ExitStack() as turn:
            turn.enter_context(self._claiming)
            for queue in self._queues:
                with self._database.reading() as session:
                    waiting = session.scalar(queue.due)
                if waiting and waiting.attempts:
                    self._wait_until_alone()
                if not waiting or self.is_stopping:
                    continue
                if job := held.enter_context(claimed(self._database, queue.due)):
                    if job.attempts > 1:
                        self._wait_until_alone()
                        held.push(turn.pop_all())
                    self._count_in_hand(1)
                    held.callback(self._count_in_hand, -1)
                    return partial(queue.work, job)
        return None

    def _wait_until_alone(self) -> None:
        with self._finished:
            self._finished.wait_for(lambda: not self._in_hand)

    def _count_in_hand(self, change: int) -> None:
        with self._finished:
            self._in_hand += change
            self._finished.notify_all()
