"""Progress, cancelling and threads for one call."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from .arrays import Floats
from .settings import require_whole
from .threads import Helpers, core_count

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
    helpers: Helpers | None = None
    threads: int = 1
    stage: str = ""
    start: float = 0.0
    stop: float = 1.0

    def part(self, start: float, stop: float, stage: str | None = None) -> "Work":
        """The stretch from `start` to `stop`, as fractions of this work."""
        ends = self._at(start), self._at(stop)
        return Work(self.callback, self.helpers, self.threads, stage or self.stage, *ends)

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

        copies = min(self.threads, len(items)) - 1
        futures = self.helpers.start(lambda: serve(False), copies) if self.helpers else []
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


@contextmanager
def working(progress: ProgressCallback | None, threads: int | None) -> Iterator[Work]:
    """Lend a `Work` whose threads end with the block."""
    count = core_count() if threads is None else require_whole("threads", threads, 1, 1024)
    helpers = Helpers(count - 1) if count > 1 else None
    try:
        yield Work(progress, helpers, count)
    finally:
        if helpers is not None:
            helpers.close()


def row_bands(shape: tuple[int, ...]) -> list[slice]:
    """Bands of an (H, W) image's rows, each small enough to stay in the cache."""
    step = max(1, (1 << 17) // shape[1])
    return [slice(top, top + step) for top in range(0, shape[0], step)]
