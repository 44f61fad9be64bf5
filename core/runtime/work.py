"""Threads, progress and cancelling, for the call that is under way.

An entry point opens `working` and names its stages. The mathematics below it only calls
`in_parallel` and `checkpoint`, which outside `working` are serial and silent.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from ..errors import InputError
from ..settings import require_whole
from .limits import affordable_threads, usable_cores

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_HALF_STEP = 0.5  # seconds after which a step of unknown length counts as half done


class Progress(NamedTuple):
    """How far a call has come. `log_likelihood` is per pixel, and set only during EM."""

    fraction: float
    stage: str
    log_likelihood: float | None = None


ProgressCallback = Callable[[Progress], object]


def portion(
    progress: ProgressCallback, start: float, stop: float, title: str = ""
) -> ProgressCallback:
    """A callback that fills the stretch of `progress` from `start` to `stop`."""

    def report(step: Progress) -> object:
        stage = ": ".join(filter(None, [title, step.stage]))
        return progress(Progress(start + step.fraction * (stop - start), stage))

    return report


@dataclass
class _Stage:
    name: str = ""
    start: float = 0.0
    stop: float = 0.0
    steps: int = 1
    times: list[float] = field(default_factory=lambda: [time.monotonic()])  # as each step began

    @property
    def fraction(self) -> float:
        done = len(self.times) - 1
        waited = time.monotonic() - self.times[done]
        share = min(1, (done + waited / (waited + _HALF_STEP)) / self.steps)
        return self.start + share * (self.stop - self.start)


@dataclass
class _Work:
    callback: ProgressCallback | None = None
    pool: ThreadPoolExecutor | None = None
    threads: int = 1
    caller: int = field(default_factory=threading.get_ident)
    stage: _Stage = field(default_factory=_Stage)
    failure: BaseException | None = None


_CURRENT: ContextVar[_Work | None] = ContextVar("work", default=None)


def _current() -> _Work:
    return _CURRENT.get() or _Work()


@contextmanager
def working(progress: ProgressCallback | None, threads: int | None) -> Iterator[None]:
    """Lend threads and a progress callback to all that the block calls."""
    count = usable_cores() if threads is None else require_whole("threads", threads, 1, 1024)
    count = affordable_threads(count)
    _keep_freed_blocks()
    pool = ThreadPoolExecutor(count - 1, "peanoseg") if count > 1 else None
    token = _CURRENT.set(work := _Work(progress, pool, count))
    try:
        with _SERIAL_BLAS:
            yield
        begin_stage(work.stage.name, 1, start=1)
    finally:
        _CURRENT.reset(token)
        if pool is not None:
            pool.shutdown(cancel_futures=True)


@cache
def _keep_freed_blocks() -> None:
    """Once an array this large has been freed, glibc keeps smaller ones for reuse.

    Otherwise each block's arrays go back to the system, and threads queue to fault them in again.
    """
    np.empty(30 << 20, np.uint8)


def begin_stage(name: str, stop: float, steps: int = 1, start: float | None = None) -> None:
    """Let `steps` calls of `finish_step` take the progress from the last stage's end to `stop`."""
    work = _current()
    work.stage = _Stage(name, work.stage.stop if start is None else start, stop, steps)
    checkpoint()


def finish_step() -> None:
    """Count one of the stage's steps."""
    _current().stage.times.append(time.monotonic())


def checkpoint(log_likelihood: float | None = None) -> None:
    """Report progress, and stop here if the caller cancels or another thread has failed."""
    work = _current()
    if work.failure is not None:
        raise work.failure
    if work.callback is not None and threading.get_ident() == work.caller:
        work.callback(Progress(work.stage.fraction, work.stage.name, log_likelihood))


def thread_count() -> int:
    """How many threads `in_parallel` may use."""
    return _current().threads


def in_parallel(task: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    """Run `task` on each item, on this thread and on any that are free. Calls may nest."""
    work, waiting = _current(), deque(enumerate(items))
    outcomes: dict[int, Outcome] = {}

    def serve() -> None:
        while True:
            try:
                index, item = waiting.popleft()
            except IndexError:
                return
            outcomes[index] = task(item)
            checkpoint()

    def assist() -> None:
        try:
            serve()
        except BaseException as error:
            work.failure = work.failure or error

    helpers = range(min(work.threads, len(items)) - 1)
    # A call that is cancelled stays in the pool's queue, and must not keep the task's arrays alive.
    offer = [assist]
    futures = [work.pool.submit(copy_context().run, _take_up, offer) for _ in helpers if work.pool]
    try:
        serve()
        # A helper that has not begun by now is busy elsewhere, and must not be waited for.
        begun = [future for future in futures if not future.cancel()]
        while begun:
            begun = list(wait(begun, 0.05).not_done)
            checkpoint()
    except BaseException as error:
        work.failure = work.failure or error
        raise
    finally:
        offer.clear()
    return [outcomes[index] for index in range(len(items))]


def _take_up(offer: list[Callable[[], None]]) -> None:
    for assist in offer:
        assist()


def outcomes_of(
    executor: Executor, task: Callable[[Item], Outcome], items: Sequence[Item]
) -> Iterator[Outcome]:
    """Those of `task` on each item, as they come. If the caller stops, the rest are cancelled."""
    pending = {executor.submit(task, item) for item in items}
    try:
        while pending:
            done, pending = wait(pending, 0.1, FIRST_COMPLETED)
            if any(each.cancelled() for each in done | pending):
                raise InputError("the cluster has gone: start again to carry on from what is done")
            yield from (each.result() for each in done)
            checkpoint()
    finally:
        for each in pending:
            each.cancel()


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
