"""Keeps each run's labels in step with the touch-ups and the steps, and counts its objects."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from peanoseg.core import InputError, Segmentation, find_objects
from peanoseg.core.internal import NO_LABEL, Array, refill

from .edits import Edits
from .run_status import covers_image
from .runs import Run, measure
from .session import Session
from .tasks import Task, Tasks
from .views import wanted_maps

_CORRECTING, _FILLING = "correcting", "filling"


@dataclass
class PostProcessor:
    """Works on one run at a time. What failed or was cancelled waits until something changes."""

    session: Session
    tasks: Tasks
    measure_again: Callable[[], object]
    _tried: dict[Run, object] = field(default_factory=dict)

    def update(self) -> None:
        """Start on the first run that is behind, unless another is under way."""
        session, display = self.session, self.session.display
        if self.tasks.busy(_CORRECTING) or session.drawing:
            return
        self._tried = {run: tried for run, tried in self._tried.items() if run in session.runs}
        for run in sorted(session.runs, key=lambda run: run is not session.selected):
            edits = session.edits_for(run)
            counting = (run.shown and "objects" in display.views) or (
                display.counting and run is session.selected
            )
            wanted = run.result, edits, counting, run.document.size_text
            behind = edits != run.edits or (counting and run.awaits_counting)
            if run.document.out_of_core:  # whose steps can only say how an export is to count
                run.edits = edits
            elif behind and self._tried.get(run) != wanted:
                self._tried[run] = wanted
                work = partial(_apply_edits, replace(run), edits, counting, wanted_maps(session))
                title = "Counting" if counting else "Correcting"
                self.tasks.start(title, _CORRECTING, work, partial(self._store, run, run.result))
                return

    def try_again(self) -> None:
        """Forget what failed."""
        self._tried.clear()

    def fill(self, pixel: tuple[int, ...], label: int | None) -> None:
        """Touch up the selected run's region at `pixel`; with no `label`, to that around it."""
        session, run = self.session, self.session.selected
        if run is None or not covers_image(session, run):
            raise InputError("there is no region to change: click Segment first")
        labels, objects, painting = run.result.labels, run.objects, session.retouching
        if labels[pixel] not in (NO_LABEL, label):
            numbers = None if objects is None else objects.labels

            def work(task: Task) -> tuple[Array, int]:
                return refill(labels, pixel, label, numbers)

            self.tasks.start(
                "Filling", f"{_FILLING} {pixel}", work, lambda found: painting.fill(*found)
            )

    def _store(self, run: Run, before: Segmentation, done: Run) -> None:
        self._tried.pop(run, None)
        if run.result is before:  # and it has not moved on to another part
            run.result, run.edits, run.counted = done.result, done.edits, done.counted
            run.measures = done.measures
            self.session.display.selected_object = 0
            self.measure_again()  # if the truth has changed meanwhile


def _apply_edits(run: Run, edits: Edits, counting: bool, maps: set[str], task: Task) -> Run:
    """`run` is a copy."""
    result, document = run.edited(edits, counting), run.document
    result.compute(maps, task.report)
    objects = find_objects(result, document.image, progress=task.report) if counting else None
    counted = None if objects is None else (objects, document.size_text)
    done = replace(run, result=result, edits=edits, counted=counted)
    done.measures = measure(done, run.measures.truth if run.measures else document.truth)
    return done
