"""A pool of threads that work beside the calling thread."""

import ctypes
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Helpers:
    """Up to `count` threads, kept off the caller's core.

    Linux, above all in a virtual machine, tends to wake a thread on the core of the one that woke
    it. Tasks as short as an EM iteration would then run one after the other.
    """

    def __init__(self, count: int) -> None:
        self._ids: list[int] = []
        self._pool = ThreadPoolExecutor(count, "peanoseg", self._enrol)
        self._avoided: tuple[int, int] | None = None

    def start(self, task: Callable[[], None], copies: int) -> list[Future[None]]:
        """Run `task` on that many threads."""
        if copies > 0:
            self._step_aside()
        return [self._pool.submit(task) for _ in range(copies)]

    def close(self) -> None:
        """Wait for the threads to end."""
        self._pool.shutdown(cancel_futures=True)

    def _enrol(self) -> None:
        self._ids.append(threading.get_native_id())

    def _step_aside(self) -> None:
        if sys.platform != "linux":
            return
        core = _C_LIBRARY.sched_getcpu()
        if self._avoided != (core, len(self._ids)):
            self._avoided = core, len(self._ids)
            with suppress(OSError):  # there is no other core, or a sandbox forbids it
                for thread in self._ids:
                    os.sched_setaffinity(thread, os.sched_getaffinity(0) - {core})


if sys.platform == "linux":
    _C_LIBRARY = ctypes.PyDLL(None)
