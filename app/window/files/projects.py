"""Saving and opening projects, and asking before any work is lost."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from ...jobs.project import SUFFIX, read_project
from ...state.restoring import Doubt, Restoring
from ...state.storing import Snapshot
from ...state.tasks import Task
from ..hub import Hub
from ..widgets.locations import remember_image
from ..widgets.prompts import ask, ask_for_folder, ask_to_open, ask_to_save

OPENING = "opening"

Then = Callable[[], object]


@dataclass
class ProjectFiles:
    """Each `then` is called only once the work is safely written, given up, or opened."""

    window: QWidget
    hub: Hub
    _given_up: object = None

    def before_losing(self, then: Then, everything: bool = False) -> None:
        """Ask about unsaved work on the image or, if `everything` is to go, any at all."""
        if self.hub.session.worth_saving if everything else self.hub.session.unsaved:
            again = partial(self.before_losing, then, everything)  # for work done while saving
            answers: dict[str, Then] = {"Save Project": partial(self.save, again), "Discard": then}
            ask(self.window, "Your work has not been saved.", answers)
        else:
            then()

    def save(self, then: Then = lambda: None) -> None:
        """In the project's own file, if it has one."""
        if (path := self.hub.session.project_path) is None:
            self.save_as(then)
        else:
            self._write(path, then)

    def save_as(self, then: Then = lambda: None) -> None:
        """Ask where the project should go."""
        assert self.hub.session.document is not None
        name = self.hub.session.document.stem + SUFFIX
        ask_to_save(self.window, "Save Project", name, partial(self._write, then=then))

    def open(self, path: Path, then: Then | None = None) -> None:
        """Take up a project in place of the work on show. By default it is then remembered."""
        opened = then or partial(remember_image, path)

        def work(task: Task) -> Restoring:
            return Restoring(path.absolute(), read_project(path))

        def begin() -> None:
            self._given_up = self.hub.session.work
            self.hub.start("Opening", OPENING, work, partial(self._go_on, then=opened))

        self.before_losing(begin, everything=True)

    def _write(self, path: Path, then: Then) -> None:
        session = self.hub.session
        snapshot, source = Snapshot(session), session.document and session.document.source

        def saved(path: Path) -> None:
            if session.document and session.document.source is source:
                session.project_path, session.saved_work = path, snapshot.work
            remember_image(path)
            then()

        self.hub.save(path, snapshot.write, saved)

    def _go_on(self, restoring: Restoring, then: Then) -> None:
        def work(task: Task) -> Doubt | None:
            if (doubt := restoring.doubt()) is None:
                self.hub.kernels.wait(task)
                restoring.load(task.report)
            return doubt

        def done(doubt: Doubt | None) -> None:
            if doubt is not None:
                self._ask_about(doubt, restoring, partial(self._go_on, restoring, then))
                return
            if self.hub.session.work == self._given_up:
                install()
            else:
                self.before_losing(install, everything=True)

        def install() -> None:
            self.hub.tasks.cancel()
            restoring.install(self.hub.session)
            self.hub.runner.measure()
            for loss in restoring.losses:
                self.hub.complained.emit(loss)
            then()
            self.hub.update()

        self.hub.start("Opening the project", OPENING, work, done)

    def _ask_about(self, doubt: Doubt, restoring: Restoring, then: Then) -> None:
        def found(path: Path | None) -> None:
            restoring.found[doubt.link] = path
            then()

        def accept() -> None:
            restoring.accepted.add(doubt.path)
            then()

        title = f"Find {doubt.path.name}"
        answers: dict[str, Then] = {} if doubt.missing else {"Use It Anyway": accept}
        answers["Find It…"] = (
            partial(ask_for_folder, self.window, title, found)
            if doubt.link.folder
            else partial(ask_to_open, self.window, title, f"Files (*{doubt.path.suffix})", found)
        )
        if not doubt.needed:
            answers["Go On Without It"] = partial(found, None)
        trouble = "is no longer there" if doubt.missing else "is not the one that it was saved with"
        ask(self.window, f"The project's {doubt.kind}, {doubt.path}, {trouble}.", answers)
