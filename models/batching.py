"""Does in one go what several threads ask for at about the same time."""

import threading
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from typing import Generic, TypeVar

Question = TypeVar("Question")
Answer = TypeVar("Answer")


class Batcher(Generic[Question, Answer]):
    """Nobody waits for a batch to fill: it holds whatever came in while the last one ran."""

    def __init__(self, answer_all: Callable[[list[Question]], Sequence[Answer]]) -> None:
        self._answer_all = answer_all
        self._waiting: dict[Future[Answer], tuple[Hashable, Question]] = {}
        self._is_running = False
        self._changed = threading.Condition()

    def ask(self, question: Question, kind: Hashable = None) -> Answer:
        """Only questions of one kind share a batch. If it fails, each of them raises."""
        own: Future[Answer] = Future()
        with self._changed:
            self._waiting[own] = kind, question
            self._changed.wait_for(lambda: own.done() or not self._is_running)
            if own.done():
                return own.result()
            batch = {each: asked for each, (k, asked) in self._waiting.items() if k == kind}
            self._waiting = {f: each for f, each in self._waiting.items() if f not in batch}
            self._is_running = True
        try:
            answers = list(zip(batch, self._answer_all([*batch.values()]), strict=True))
        except BaseException as error:  # noqa: BLE001 - each caller raises it
            for future in batch:
                future.set_exception(error)
        else:
            for future, answer in answers:
                future.set_result(answer)
        with self._changed:
            self._is_running = False
            self._changed.notify_all()
        return own.result()
