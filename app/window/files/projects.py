"""Saving and opening projects, and asking before any work is lost."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from ...jobs.project import SUFFIX, read_project
from ...state.project_loader import FileProblem, ProjectLoader
from ...state.saving import is_unsaved, is_worth_saving, work_of
from ...state.snapshot import Snapshot
from ...state.tasks import Task
from ..hub import Hub
from ..widgets.locations import remember_file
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
        if is_worth_saving(self.hub.session) if everything else is_unsaved(self.hub.session):
            again = partial(self.before_losing, then, everything)  # for work done while saving
            answers: dict[str, Then] = {"Save Project": partial(self.save, again), "Discard": then}
            ask(self.window, "Your work has not been saved.", answers)
        else:
            then()

    def save(self, then: Then = lambda: None) -> None:
        """In the project's own file, if it has one."""
        if (path := self.hub.session.saved.project_path) is None:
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
        opened = then or partial(remember_file, path)

        def work(task: Task) -> ProjectLoader:
            return ProjectLoader(path.absolute(), read_project(path))

        def begin() -> None:
            self._given_up = work_of(self.hub.session)
            self.hub.start("Opening", OPENING, work, partial(self._go_on, then=opened))

        self.before_losing(begin, everything=True)

    def _write(self, path: Path, then: Then) -> None:
        session = self.hub.session
        snapshot, source = Snapshot(session), session.document and session.document.source

        def saved(path: Path) -> None:
            if session.document and session.document.source is source:
                session.saved.project_path, session.saved.work = path, snapshot.work
            remember_file(path)
            then()

        self.hub.save(path, snapshot.write, saved)

    def _go_on(self, loader: ProjectLoader, then: Then) -> None:
        def work(task: Task) -> FileProblem | None:
            if (problem := loader.next_problem()) is None:
                self.hub.kernels.wait(task)
                loader.load(task.report)
            return problem

        def done(problem: FileProblem | None) -> None:
            if problem is not None:
                self._ask_about(problem, loader, partial(self._go_on, loader, then))
                return
            if work_of(self.hub.session) == self._given_up:
                install()
            else:
                self.before_losing(install, everything=True)

        def install() -> None:
            self.hub.tasks.cancel()
            loader.install(self.hub.session)
            self.hub.runner.measure()
            for loss in loader.losses:
                self.hub.error_reported.emit(loss)
            then()
            self.hub.update()

        self.hub.start("Opening the project", OPENING, work, done)

    def _ask_about(self, problem: FileProblem, loader: ProjectLoader, then: Then) -> None:
        def found(path: Path | None) -> None:
            loader.found[problem.link] = path
            then()

        def accept() -> None:
            loader.accepted.add(problem.path)
            then()

        title = f"Find {problem.path.name}"
        answers: dict[str, Then] = {} if problem.missing else {"Use It Anyway": accept}
        answers["Find It…"] = (
            partial(ask_for_folder, self.window, title, found)
            if problem.link.folder
            else partial(ask_to_open, self.window, title, f"Files (*{problem.path.suffix})", found)
        )
        if not problem.needed:
            answers["Go On Without It"] = partial(found, None)
        trouble = (
            "is no longer there" if problem.missing else "is not the one that it was saved with"
        )
        ask(self.window, f"The project's {problem.kind}, {problem.path}, {trouble}.", answers)
