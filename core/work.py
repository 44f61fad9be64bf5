"""Progress, cancelling and threads for one call."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from .arrays import Floats
from .settings import require_whole

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Once a block this large has been freed, glibc keeps smaller ones for reuse. Otherwise each
# tile's arrays go back to the system, and the threads queue to fault them in again.
np.empty(30 << 20, np.uint8)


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
        ends = self._at(start), self._at(stop)
        return Work(self.callback, self.pool, self.threads, stage or self.stage, *ends)

    def share(self, index: int, count: int) -> "Work":
        """One of `count` equal stretches."""
        return self.part(index / count, (index + 1) / count)

    def report(self, fraction: float, log_likelihood: float | None = None) -> None:
        """Tell the caller, who may raise `Cancelled`. Call this from the calling thread only."""
        if self.callback is not None:
            self.callback(Progress(self._at(fraction), self.stage, log_likelihood))

    def map(self, task: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
        """Run `task` on each item across the threads, this one included, reporting as it goes.

        A task must not use this `Work` itself: it would wait for the threads that it occupies.
        """
        outcomes: dict[int, Outcome] = {}
        waiting = deque(enumerate(items))

        def serve(reporting: bool) -> None:
            while True:
                try:
                    index, item = waiting.popleft()
                except IndexError:
                    return
                outcomes[index] = task(item)
                if reporting:
                    self.report(len(outcomes) / len(items))

        helpers = range(min(self.threads, len(items)) - 1)
        futures = [self.pool.submit(serve, False) for _ in helpers] if self.pool else []
        try:
            serve(True)
        finally:
            waiting.clear()
            for future in futures:
                future.result()
        if futures:
            self.report(1)
        return [outcomes[index] for index in range(len(items))]

    def by_rows(self, change: Callable[[Floats], Floats], planes: Floats) -> Floats:
        """`change(planes)` for a change of each pixel on its own, a band of (C, H, W) at a time."""
        changed = np.empty_like(planes)

        def fill(rows: slice) -> None:
            changed[:, rows] = change(planes[:, rows])

        self.map(fill, row_bands(planes.shape[1:]))
        return changed

    def _at(self, fraction: float) -> float:
        return self.start + fraction * (self.stop - self.start)


class _SerialBlas:
    """Holds numpy's BLAS to one thread while any call is under way.

    After even a small product its threads spin for a tenth of a second, on cores that ours need.
    """

    def __init__(self) -> None:
        self._lock, self._calls = threading.Lock(), 0

    @cached_property
    def _controller(self) -> ThreadpoolController:
        return ThreadpoolController()

    def __enter__(self) -> None:
        with self._lock:
            if not self._calls:
                self._limiter = self._controller.limit(limits=1, user_api="blas")
            self._calls += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._calls -= 1
            if not self._calls:
                self._limiter.restore_original_limits()


_SERIAL_BLAS = _SerialBlas()


@contextmanager
def working(progress: ProgressCallback | None, threads: int | None) -> Iterator[Work]:
    """Lend a `Work` whose threads end with the block."""
    count = _cores() if threads is None else require_whole("threads", threads, 1, 1024)
    pool = ThreadPoolExecutor(count - 1, "peanoseg") if count > 1 else None
    try:
        with _SERIAL_BLAS:
            yield Work(progress, pool, count)
    finally:
        if pool is not None:
            pool.shutdown(cancel_futures=True)


def row_bands(shape: tuple[int, ...]) -> list[slice]:
    """Bands of an image's rows, or stretches of a signal, small enough to stay in the cache."""
    width = shape[1] if len(shape) > 1 else 1
    step = max(1, (1 << 17) // max(1, width))
    return [slice(top, top + step) for top in range(0, shape[0], step)]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
