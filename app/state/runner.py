"""Starts runs in the background, and adds them to the session as they finish."""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from peanoseg.core import FittedModel, InputError, Progress
from peanoseg.core.internal import MODELS

from ..jobs import portion, segment_plane
from .document import Document
from .kernels import Kernels
from .painting import History, strokes_of
from .runs import Measures, Request, Run, measure
from .session import Session
from .tasks import Task, Tasks
from .views import wanted_maps

_SEGMENTING = "segmenting"
_MEASURING = "measuring"
_MAPPING = "mapping"


@dataclass
class Runner:
    """Segments the session's image. `complain` is told why a model failed; the others go on."""

    session: Session
    tasks: Tasks
    kernels: Kernels
    complain: Callable[[str], object]
    _mapped: list[Run] = field(default_factory=list)

    def segment(self) -> None:
        """Run each ticked model."""
        if not self.session.models:
            self.complain("tick at least one model")
        elif wanted := self.session.wanted(self.session.models):
            self._start([Request(settings) for settings in wanted])
        else:
            self.complain("the kept results already have these settings: change one to compare")

    def follow_strokes(self) -> None:
        """For live update, run one model again: the selected run's, or the first ticked."""
        session = self.session
        ticked = [name for name in MODELS if name in session.models]
        run = session.selected
        selected = run.settings.model if run and run in session.own_runs else None
        wanted = session.wanted([selected] if selected in ticked else ticked[:1])
        if wanted:
            self._start([Request(wanted[0])])

    def apply(self, model: FittedModel, path: Path | None) -> None:
        """Segment with a model that was fitted before, and perhaps saved at `path`."""
        self.session.set_classes(model.settings.classes)
        self._start([Request(model.settings, model, path)])

    def show(self, document: Document) -> None:
        """Work on `document`, and drop any run under way unless only the truth has changed."""
        old = self.session.document
        if old is None or old.difference_from(document):
            self.tasks.cancel(_SEGMENTING)
        self.session.show(document)
        self.measure()

    def set_classes(self, classes: int) -> None:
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
            if run.measures is None or (same and run.measures.truth is not truth):
                jobs.append((run, truth))

        def store(run: Run, measures: Measures) -> None:
            run.measures = measures

        def work(task: Task) -> None:
            for run, truth in jobs:
                task.check()
                task.post(partial(store, run), measure(run, truth))

        self.tasks.cancel(_MEASURING)
        if jobs:
            self.tasks.start("Measuring", _MEASURING, work)

    def complete_maps(self) -> None:
        """Make the maps that a ticked view wants, for the runs that were made without them."""
        maps = wanted_maps(self.session)
        runs = [run for run in self.session.runs if run.shown and run.result.pending(maps)]
        if not runs:
            self._mapped = []

        def work(task: Task) -> None:
            for index, run in enumerate(runs):
                run.result.compute(
                    maps, portion(task.report, index / len(runs), (index + 1) / len(runs))
                )
                task.post(lambda _: None, None)

        # After a failure or a cancel, runs are not tried again until the view is ticked anew.
        if not self.tasks.busy(_MAPPING) and any(run not in self._mapped for run in runs):
            self._mapped = runs
            self.tasks.start("Working out probabilities", _MAPPING, work)

    def _start(self, requests: list[Request]) -> None:
        document, strokes = self.session.document, self.session.painting.content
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
                    outcome: Run | str = _perform(request, document, strokes, maps, report)
                except InputError as error:
                    outcome = str(error)
                task.post(partial(self._finish, request), outcome)

        self.session.expect(list(requests))
        self.tasks.start("Segmenting", _SEGMENTING, work)

    def _finish(self, request: Request, outcome: Run | str) -> None:
        self.session.requests.remove(request)
        if isinstance(outcome, str):
            self.complain(outcome)
        else:
            self.session.add(outcome)
            self.measure()


def _perform(
    request: Request,
    document: Document,
    history: History,
    maps: Collection[str],
    report: Callable[[Progress], None],
) -> Run:
    """Segment `document` with its mask and the strokes of `history`. Call it from a worker."""
    started = time.perf_counter()
    strokes = strokes_of(history, document.shape) if history else None
    if strokes and strokes.classes > request.settings.classes:
        raise InputError(
            f"the strokes use {strokes.classes} classes, but only {request.settings.classes} "
            "are asked for: raise Classes, or erase the others"
        )
    result = segment_plane(
        document.image, request.model or request.settings, document.mask, strokes, maps, report
    )
    seconds = time.perf_counter() - started
    files = {} if request.model_path is None else {"model": request.model_path}
    return Run(result, document, history, seconds, request.model is not None, files)
