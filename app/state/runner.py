"""Starts runs in the background, and adds them to the session as they finish."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from peanoseg.core import FittedModel, InputError, Progress, Segmentation, Settings
from peanoseg.core.internal import MODELS, portion

from .alternatives import AlternativeSearch
from .document import Document
from .edits import Edits
from .kernels import Kernels
from .run_status import lags, stale_reason
from .runs import Measures, Request, Run, measure, settings_for
from .segmenting import make_run, segment_document
from .session import Session
from .tasks import Task, Tasks
from .views import wanted_maps

_SEGMENTING = "segmenting"
_MEASURING = "measuring"
_MAPPING = "mapping"
_FOLLOWING = "following"


@dataclass
class Runner:
    """Segments the session's image.

    Attributes:
        report_error: Is told why a model failed; the others go on.
        report_finished: Is called once the last of the runs that were asked for has ended.
    """

    session: Session
    tasks: Tasks
    kernels: Kernels
    alternatives: AlternativeSearch
    report_error: Callable[[str], object]
    report_finished: Callable[[], object]
    _followed: tuple[Document, list[Run]] | None = None
    _mapped: list[Segmentation] = field(default_factory=list)

    def segment(self) -> None:
        """Run each ticked model, or show the kept run that already has its settings."""
        session, wanted = self.session, []
        for settings in (settings_for(name, session.settings) for name in self._ticked()):
            kept = self._kept_with(settings)
            for run in kept:
                run.shown = True
            if not kept:
                wanted.append(settings)
        if not session.models:
            self.report_error("tick at least one model")
        elif wanted:
            self._start([Request(settings) for settings in wanted])
        else:
            self.report_error("the kept results already have these settings: change one to compare")

    def follow_strokes(self) -> None:
        """For live update, run one model again: the selected run's, or the first ticked."""
        session, ticked = self.session, self._ticked()
        if not ticked:
            return
        run = session.selected
        selected = run.settings.model if run and run in session.own_runs else ""
        settings = settings_for(selected if selected in ticked else ticked[0], session.settings)
        if not self._kept_with(settings):
            self._start([Request(settings)])

    def apply(self, model: FittedModel, path: Path | None) -> None:
        """Segment with a model that was fitted before, and perhaps saved at `path`."""
        self.session.set_classes(model.settings.classes)
        self._start([Request(model.settings, model, path)])

    def show(self, document: Document) -> None:
        """Work on `document`, and drop any run under way unless only the truth has changed."""
        old = self.session.document
        if old is None or old.difference_from(document):
            self.tasks.cancel(_SEGMENTING)
            self.alternatives.stop()
        if old is not None and old.part != document.part:
            for run in self.session.runs:
                run.refusals.clear()
        self.session.show(document)
        self.measure()

    def set_classes(self, classes: int | None) -> None:
        """Change K, and drop any run under way."""
        self.tasks.cancel(_SEGMENTING)
        self.session.set_classes(classes)

    def forget_abandoned(self) -> None:
        """Stop awaiting the runs of a task that was cancelled or that failed."""
        if not self.tasks.busy(_SEGMENTING):
            self.session.requests = []

    def measure(self) -> None:
        """Take the figures that are missing, or that were taken against another truth."""
        current = self.session.document
        jobs = []
        for run in self.session.runs:
            same = current is not None and run.document.shows_same_scene(current)
            truth = current.truth if current is not None and same else run.document.truth
            if run.awaits_measuring or (same and run.measures and run.measures.truth is not truth):
                jobs.append((run, replace(run), truth))  # it may move on to another part

        def store(run: Run, measured: Run, measures: Measures) -> None:
            if run.result is measured.result:
                run.measures = measures

        def work(task: Task) -> None:
            for run, copy, truth in jobs:
                task.check()
                task.post(partial(store, run, copy), measure(copy, truth))

        self.tasks.cancel(_MEASURING)
        if jobs:
            self.tasks.start("Measuring", _MEASURING, work)

    def adopt(self, number: int) -> None:
        """Make one of the alternatives Auto's result. Any strokes then correct that one."""
        session, found = self.session, self.alternatives.current
        if found is not None:
            session.settings = replace(session.settings, alternative=number)
            model = None if session.strokes else found.answers[number].model
            request = Request(settings_for("auto", session.settings), model, adopted=True)
            self._start([request], alone=False)

    def follow(self) -> None:
        """Bring each run to the part on show, by applying its model there."""
        session, document, maps = self.session, self.session.document, wanted_maps(self.session)
        if document is None or self.tasks.busy(_FOLLOWING):
            return
        runs = [
            run for run in session.runs if lags(session, run) and document.part not in run.refusals
        ]

        def arrive(run: Run, outcome: Segmentation | str) -> None:
            if isinstance(outcome, str):
                run.refusals[document.part] = outcome
            else:
                run.result, run.document, run.measures = outcome, document, None
                run.edits, run.counted = Edits(), None
                session.share_size()
                self.measure()

        def work(task: Task) -> None:
            for run in runs:
                try:
                    outcome: Segmentation | str = segment_document(
                        run.result.model, document, run.strokes, maps, task.report
                    )
                except InputError as error:
                    outcome = str(error)
                task.post(partial(arrive, run), outcome)

        if (document, runs) == self._followed:  # it was cancelled, or it failed
            for run in runs:
                run.refusals[document.part] = "Not applied here: step away and back to try again"
        elif runs:
            self.tasks.start("Applying", _FOLLOWING, work)
        self._followed = document, runs

    def complete_maps(self) -> None:
        """Make the maps that a ticked view wants, for the runs that were made without them."""
        maps = wanted_maps(self.session)
        results = [
            run.result for run in self.session.runs if run.shown and run.result.pending(maps)
        ]
        if not results:
            self._mapped = []

        def work(task: Task) -> None:
            for index, result in enumerate(results):
                result.compute(
                    maps, portion(task.report, index / len(results), (index + 1) / len(results))
                )
                task.post(lambda _: None, None)  # so that the window shows this one

        # After a failure or a cancel, runs are not tried again until the view is ticked anew.
        if not self.tasks.busy(_MAPPING) and any(result not in self._mapped for result in results):
            self._mapped = results
            self.tasks.start("Working out probabilities", _MAPPING, work)

    def _ticked(self) -> list[str]:
        return [name for name in MODELS if name in self.session.models]

    def _kept_with(self, settings: Settings) -> list[Run]:
        """The kept runs that a new one with `settings` would only repeat."""
        kept = (run for run in self.session.runs if run.kept and run.settings == settings)
        return [run for run in kept if not (run.applied or stale_reason(self.session, run))]

    def _start(self, requests: list[Request], alone: bool = True) -> None:
        document, strokes = self.session.document, self.session.strokes
        if document is None:
            return
        maps = wanted_maps(self.session)

        def work(task: Task) -> None:
            self.kernels.wait(task)
            for index, request in enumerate(requests):
                title = MODELS[request.settings.model].title
                task.title = f"{title} ({index + 1} of {len(requests)})"

                def report(progress: Progress, at: int = index) -> None:
                    if progress.log_likelihood is not None:
                        requests[at].likelihoods.append(progress.log_likelihood)
                    portion(task.report, at / len(requests), (at + 1) / len(requests))(progress)

                try:
                    outcome: Run | str = make_run(request, document, strokes, maps, report)
                except InputError as error:
                    outcome = str(error)
                task.post(partial(self._finish, request), outcome)

        self.session.expect(list(requests), alone)
        if alone:
            self.alternatives.stop()
        self.tasks.start("Segmenting", _SEGMENTING, work)

    def _finish(self, request: Request, outcome: Run | str) -> None:
        self.session.requests.remove(request)
        if isinstance(outcome, str):
            self.report_error(outcome)
        else:
            self.session.add(outcome)
            self.measure()
        if not self.session.requests:
            self.report_finished()
