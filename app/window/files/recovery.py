"""Unsaved work is copied to a project of its own, which outlives only a crash or a kill."""

import uuid
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer
from PySide6.QtWidgets import QWidget

from peanoseg.core.internal import remove_abandoned_drafts

from ...jobs.project import SUFFIX
from ...state.saving import is_worth_saving, work_of
from ...state.snapshot import Snapshot
from ...state.tasks import Tasks
from ..hub import Hub
from ..widgets.locations import recovery_folder
from ..widgets.prompts import ask
from .projects import ProjectFiles

_PAUSE = 1000  # milliseconds from a change to its copy


class Recovery(QObject):
    """A lock on each copy tells those of other open windows from those that were left behind."""

    def __init__(self, window: QWidget, hub: Hub, projects: ProjectFiles) -> None:
        super().__init__(window)
        self._window, self._hub, self._projects = window, hub, projects
        self._tasks = Tasks(self._warn)  # apart from the hub's, since nobody waits for these
        self._copied: tuple[object, ...] | None = None
        self._warned = self._ended = False
        self._hold(recovery_folder() / f"{uuid.uuid4().hex}{SUFFIX}")
        self._clock = QTimer(self, singleShot=True, interval=_PAUSE)
        self._clock.timeout.connect(self._copy)
        hub.changed.connect(self._watch)

    def offer(self) -> None:
        """Ask about the latest work that was left behind. Cancel keeps it for the next launch."""
        remove_abandoned_drafts(recovery_folder())
        left = (path for path in recovery_folder().glob(f"*{SUFFIX}") if _lock_of(path).tryLock(0))
        if (path := max(left, key=lambda each: each.stat().st_mtime, default=None)) is not None:
            when = datetime.fromtimestamp(path.stat().st_mtime)
            recover = partial(self._projects.open, path, partial(self._adopt, path))
            ask(
                self._window,
                f"peanoseg ended before your work of {when:%d %B at %H:%M} was saved.",
                {"Recover": recover, "Discard": partial(path.unlink, missing_ok=True)},
            )

    def end(self) -> None:
        """The window closes with the user's consent."""
        self._ended = True
        self._clock.stop()
        self._tasks.stop(0)
        self._drop()
        self._lock.unlock()

    def _hold(self, path: Path) -> None:
        self.path, self._lock = path, _lock_of(path)

    def _adopt(self, path: Path) -> None:
        self._tasks.stop(0)
        self._drop()
        self._hold(path)
        self._lock.tryLock(0)
        self._hub.session.saved.project_path, self._hub.session.saved.work = None, ()
        self._copied = ()

    def _watch(self) -> None:
        if not (self._clock.isActive() or self._ended):
            self._clock.start()

    def _copy(self) -> None:
        session = self._hub.session
        self._tasks.deliver()
        if not self._tasks.idle:
            self._watch()
        elif not is_worth_saving(session):
            self._drop()
        elif session.document is not None and work_of(session) != self._copied:
            snapshot, path, lock = Snapshot(session), self.path, self._lock
            self._copied = snapshot.work

            def write(task: object) -> None:
                path.parent.mkdir(parents=True, exist_ok=True)
                lock.tryLock(0)
                snapshot.write(path)

            self._tasks.start("Keeping a copy", None, write)
            if not self._warned:  # after which only a change is worth another try
                self._watch()

    def _drop(self) -> None:
        if self._copied is not None:
            self._copied = None
            with suppress(OSError):
                self.path.unlink()

    def _warn(self, reason: str) -> None:
        self._copied = ()
        if not self._warned:
            self._warned = True
            self._hub.error_reported.emit(f"unsaved work would be lost in a crash: {reason}")


def _lock_of(path: Path) -> QLockFile:
    lock = QLockFile(str(path.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # it is stale only once its process has gone
    return lock
