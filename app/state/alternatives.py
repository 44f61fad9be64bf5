"""Auto's other answers for the image on show."""

from dataclasses import dataclass, field, replace

from peanoseg.core import Settings

from ..jobs import Preview, previews
from .document import Document
from .run_status import stale_reason
from .runs import Run, settings_for
from .session import Session
from .tasks import Task, Tasks

_SEARCHING = "alternatives"


@dataclass(eq=False)
class Alternatives:
    """The answers found so far for a document under some settings, Auto's own first."""

    document: Document
    settings: Settings
    answers: list[Preview] = field(default_factory=list)
    complete: bool = False


@dataclass
class AlternativeSearch:
    """Looks for them in the background, once for each run of Auto."""

    session: Session
    tasks: Tasks
    _found: Alternatives | None = None
    _searched: Run | None = None

    @property
    def current(self) -> Alternatives | None:
        """Those found, while Auto has a run on show and they suit the image and the settings."""
        found, session = self._found, self.session
        if found is None or session.document is None:
            return None
        on_show = any(
            run.settings.model == "auto" and run.shown and not run.applied
            for run in session.own_runs
        )
        settings = replace(settings_for("auto", session.settings), alternative=0)
        suits = settings == found.settings and not found.document.difference_from(session.document)
        return found if on_show and suits else None

    def update(self) -> None:
        """Start if Auto has a new first answer, and nothing that was asked for is running."""
        run, found = next(filter(self._is_first_answer, self.session.own_runs), None), self.current
        if run is None or run is self._searched or self.session.requests:
            return
        if found is None or not found.complete:
            self._start(run)

    def stop(self) -> None:
        """Give way to other work. An unfinished search starts again at a later `update`."""
        self.tasks.cancel(_SEARCHING)
        self._searched = None

    def _is_first_answer(self, run: Run) -> bool:
        return (
            run.settings == settings_for("auto", self.session.settings)
            and not (run.applied or run.strokes or run.settings.alternative)
            and not (run.document.out_of_core or stale_reason(self.session, run))
        )

    def _start(self, run: Run) -> None:
        result, document = run.result.decoded, run.document
        found = self._found = Alternatives(document, run.settings)
        self._searched = run

        def work(task: Task) -> None:
            sampled = document.stack.sampled(document.image) if document.parts > 1 else ()
            fitted = (image for image, _ in sampled)
            for preview in previews(result, document.image, task.report, fitted):
                task.post(found.answers.append, preview)

        def done(outcome: None) -> None:
            found.complete = True

        self.tasks.start("Looking for other answers", _SEARCHING, work, done)
