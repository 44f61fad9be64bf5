"""Progress, cancelling and threads for one call."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from .settings import require_whole

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Progress(NamedTuple):
    """How far a call has come. `log_likelihood` is per pixel, and set only during EM."""

    fraction: float
    stage: str
    log_likelihood: float | None = None


ProgressCallback = Callable[[Progress], object]


@dataclass(frozen=True)
class Work:
    """A share of one call's progress bar, and its threads. The default is silent and serial."""

    callback: ProgressCallback | None = None
    pool: ThreadPoolExecutor | None = None
    threads: int = 1
    stage: str = ""
    start: float = 0.0
    stop: float = 1.0

    def part(self, start: float, stop: float, stage: str | None = None) -> "Work":
        """The stretch from `start` to `stop`, as fractions of this work."""
        return replace(self, start=self._at(start), stop=self._at(stop), stage=stage or self.stage)

    def share(self, index: int, count: int) -> "Work":
        """One of `count` equal stretches."""
        return self.part(index / count, (index + 1) / count)

    def report(self, fraction: float, log_likelihood: float | None = None) -> None:
        """Tell the caller, who may raise `Cancelled`. Call this from the calling thread only."""
        if self.callback is not None:
            self.callback(Progress(self._at(fraction), self.stage, log_likelihood))

    def map(self, task: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
        """Run `task` on each item across the threads, in order, reporting after each one.

        A task must not use this `Work` itself: it would wait for the threads that it occupies.
        """
        outcomes = []
        for outcome in self._outcomes(task, items):
            outcomes.append(outcome)
            self.report(len(outcomes) / len(items))
        return outcomes

    def _outcomes(
        self, task: Callable[[Item], Outcome], items: Sequence[Item]
    ) -> Iterator[Outcome]:
        if self.pool is None or len(items) == 1:
            yield from map(task, items)
            return
        pending: deque[Future[Outcome]] = deque(self.pool.submit(task, item) for item in items)
        while pending:
            yield pending.popleft().result()

    def _at(self, fraction: float) -> float:
        return self.start + fraction * (self.stop - self.start)


@contextmanager
def working(progress: ProgressCallback | None, threads: int | None) -> Iterator[Work]:
    """Lend a `Work` whose threads end with the block."""
    count = _cores() if threads is None else require_whole("threads", threads, 1, 1024)
    pool = ThreadPoolExecutor(count, "peanoseg") if count > 1 else None
    try:
        yield Work(progress, pool, count)
    finally:
        if pool is not None:
            pool.shutdown(cancel_futures=True)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
