"""Works on a few files at once, so that the networks do not wait while the next is read."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from pipelines.progress import Item

Outcome = TypeVar("Outcome")


def side_by_side(
    work: Callable[[Item], Outcome], items: Iterable[Item], lanes: int
) -> Iterator[Outcome]:
    """In the items' order. Unlike a pool's `map`, it runs only a little ahead of its reader."""
    started: deque[Future[Outcome]] = deque()
    with ThreadPoolExecutor(lanes) as pool:
        for item in items:
            started.append(pool.submit(work, item))
            if len(started) > lanes:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
