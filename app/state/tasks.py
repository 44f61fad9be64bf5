"""Work on background threads, whose outcomes are handed over when the owner asks for them.

No thread but the owner's ever runs a `then` callback, so only that thread touches widgets.
"""

import threading
import time
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from typing import TypeVar

from peanoseg.core import Cancelled, Progress

from ..jobs import explain

T = TypeVar("T")


class Task:
    """One piece of background work, as both threads see it.

    Attributes:
        title: What is being done, for the status bar.
        lane: A newer task in the same lane supersedes this one. A task without a lane saves
            something, and always runs to its end.
        fraction: How far it has come, if it knows.
        saving: Held while a file is half written, so that quitting waits for that.
    """

    def __init__(self, title: str, lane: str | None) -> None:
        self.title = title
        self.lane = lane
        self.fraction: float | None = None
        self.cancelled = False
        self.saving = threading.Lock()
        self.thread: threading.Thread | None = None
        self.mail: SimpleQueue[Callable[[], object]] = SimpleQueue()

    def check(self) -> None:
        """Stop here if the task was cancelled."""
        if self.cancelled:
            raise Cancelled

    def report(self, progress: Progress) -> None:
        """A progress callback for the library."""
        self.check()
        self.fraction = progress.fraction

    def post(self, then: Callable[[T], object], outcome: T) -> None:
        """Have the owner's thread call `then(outcome)`, unless the task is cancelled first."""
        self.mail.put(partial(then, outcome))

    @property
    def running(self) -> bool:
        """Whether its thread is alive; after a cancel, it lives on until its next check."""
        return self.thread is not None and self.thread.is_alive()


class Tasks:
    """Every task that has not ended. `fail` is told, in one line, why one went wrong."""

    def __init__(self, fail: Callable[[str], object]) -> None:
        self._fail = fail
        self._tasks: list[Task] = []

    @property
    def active(self) -> list[Task]:
        """The tasks whose outcome is still awaited, oldest first."""
        return [task for task in self._tasks if not task.cancelled]

    @property
    def idle(self) -> bool:
        """Whether every thread has ended, and its outcome been handed over."""
        return not self._tasks

    @property
    def cancellable(self) -> bool:
        """Whether `cancel` would stop anything."""
        return any(task.lane for task in self.active)

    def busy(self, lane: str | None) -> bool:
        """Whether an outcome is awaited in `lane` or, for None, something is being saved."""
        return any(task.lane == lane for task in self.active)

    def start(
        self,
        title: str,
        lane: str | None,
        work: Callable[[Task], T],
        then: Callable[[T], object] = lambda outcome: None,
    ) -> None:
        """Run `work` on a new thread, and hand what it returns to `then`."""
        if lane is not None:
            self.cancel(lane)
        task = Task(title, lane)

        def run() -> None:
            try:
                task.post(then, work(task))
            except Cancelled:
                pass
            except Exception as error:
                task.post(self._fail, explain(error))

        task.thread = threading.Thread(target=run, name=f"peanoseg-{lane}", daemon=True)
        self._tasks.append(task)
        task.thread.start()

    def cancel(self, lane: str | None = None) -> None:
        """Drop the outcome of the task in `lane`, or in every lane, and ask it to stop."""
        for task in self._tasks:
            if task.lane is not None and lane in (None, task.lane):
                task.cancelled = True

    def deliver(self) -> bool:
        """Hand over what the tasks have posted, forget those that ended, and say if any did."""
        news = False
        for task in list(self._tasks):
            if not task.running:
                self._tasks.remove(task)
                news = True
            while not (task.cancelled or task.mail.empty()):
                task.mail.get()()
                news = True
        return news

    def stop(self, patience: float) -> bool:
        """Finish saving, cancel the rest, and say whether it ended within `patience` seconds."""
        self.cancel()
        deadline = time.monotonic() + patience
        for task in self._tasks:
            if task.thread is not None:
                task.thread.join(max(0, deadline - time.monotonic()) if task.cancelled else None)
            with task.saving:
                pass
        return not any(task.running for task in self._tasks)
