"""Any number of images, segmented and exported alike."""

import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from peanoseg.core import OUTPUTS, Cancelled, InputError, Progress, Steps, load_model
from peanoseg.core.internal import (
    MAX_CLASSES,
    ProgressCallback,
    free_memory,
    outcomes_of,
    parse_scale,
    portion,
    read_report,
    remove_abandoned_drafts,
    usable_cores,
    working,
)

from .cluster import as_worker
from .failures import explain
from .job import Job, Outcome
from .recipe import Destination, Recipe
from .sources import Companions, distinct_stems, find_images, named_like_result
from .summary import write_objects, write_summary

_SMALL_FILE, _IMAGE_BYTES = 1 << 23, 1 << 29


class BatchResult(NamedTuple):
    """What became of each image, and the summary CSV if there is one."""

    outcomes: list[Outcome]
    summary: Path | None

    @property
    def failures(self) -> list[Outcome]:
        """The images that were not done."""
        return [outcome for outcome in self.outcomes if outcome.status == "failed"]


class Batch:
    """Images and folders of images, a recipe and a destination.

    What would spoil every image alike is refused here, with an `InputError`, before any work.

    Attributes:
        images: The files that will be segmented, in order.
    """

    def __init__(self, sources: Iterable[Path], recipe: Recipe, destination: Destination) -> None:
        sources = list(sources)
        self._recipe, self._destination = recipe, destination
        self.images = find_images(sources, recipe.files.values(), recipe.slices)
        self._stems = dict(zip(self.images, distinct_stems(self.images), strict=True))
        self._summarised = len(sources) > 1 or self.images != sources
        self._check()
        settings = recipe.settings if recipe.model is None else load_model(recipe.model).settings
        self._classes = settings.classes
        self._auto_classes = settings.auto_classes and recipe.model is None
        if not self._auto_classes:
            recipe.steps.require(self._classes)
        self._masks = Companions("mask", recipe.mask)
        self._truths = Companions("truth", recipe.truth)
        # Only these can be in a result's way, and comparing every pair of files would be slow.
        self._at_risk = tuple(
            image for image in self.images if named_like_result(Path(os.path.realpath(image)))
        )

    def conflicts(self) -> list[Path]:
        """Existing files that hold other results, and that only `overwrite` would replace."""
        found: list[Path] = []
        steps = self._recipe.steps
        for image in self.images:
            with suppress(InputError, OSError):  # `run` names the images that cannot be read
                if (job := self._job(image, steps)).is_done():
                    steps = steps.holding(_guess_in(read_report(job.targets[-1])))
                else:
                    found += filter(os.path.lexists, job.targets)
        return found

    def run(
        self,
        progress: ProgressCallback = lambda step: None,
        finished: Callable[[Outcome], object] = lambda outcome: None,
        *,
        threads: int | None = None,
        saving: AbstractContextManager[object] | None = None,
        executor: Executor | None = None,
    ) -> BatchResult:
        """Do each image that is not done yet, whatever becomes of the others.

        Args:
            progress: May raise `Cancelled`. What is finished by then is kept and summarised.
            finished: Is told what became of each image, as soon as that is known.
            threads: As for `segment`.
            saving: A lock to hold while a file is half written.
            executor: A cluster for the images, or for the pieces of the only one.
        """
        held = _SharedLock(saving or nullcontext())
        outcomes: dict[Path, Outcome] = {}
        summary, count = None, len(self.images)

        def report(step: Progress) -> None:
            progress(step._replace(fraction=max(step.fraction, len(outcomes) / count)))

        remove_abandoned_drafts(self._destination.folder)
        try:
            with closing(self._outcomes(report, threads, held, executor)) as coming:
                for outcome in coming:
                    outcomes[outcome.image] = outcome
                    finished(outcome)
        finally:
            ordered = [outcomes[image] for image in self.images if image in outcomes]
            if self._summarised and ordered:
                with held:
                    summary = write_summary(ordered, self._classes, self._destination)
                    write_objects(ordered, self._destination)
        return BatchResult(ordered, summary)

    def _outcomes(
        self,
        progress: ProgressCallback,
        threads: int | None,
        saving: "_SharedLock",
        executor: Executor | None,
    ) -> Generator[Outcome, None, None]:
        """Images go one at a time while a class is still to be guessed, or if they are large."""
        steps, count, cores = self._recipe.steps, len(self.images), threads or usable_cores()
        guesses = steps.cleans or any(OUTPUTS[name].counts for name in self._destination.outputs)
        for index, image in enumerate(self.images):
            rest = self.images[index:]
            if count > 1 and not (guesses and steps.of_class is None):
                if executor is not None:
                    attempt = partial(as_worker, partial(self._attempt, steps, threads=1))
                    with working(lambda _: progress(Progress(0, "On the cluster")), 1):
                        yield from outcomes_of(executor, attempt, rest)
                    return
                if cores > 1 and rest[1:] and all(map(_is_small, rest)):
                    yield from self._side_by_side(steps, rest, cores, progress, saving)
                    return
            share = portion(progress, index / count, (index + 1) / count, image.name)
            outcome = self._attempt(steps, image, threads, share, saving, executor)
            yield outcome
            steps = steps.holding(_guess_in(outcome.report))

    def _side_by_side(
        self,
        steps: Steps,
        images: list[Path],
        cores: int,
        progress: ProgressCallback,
        saving: "_SharedLock",
    ) -> Iterator[Outcome]:
        """One thread more than cores, so that reading and writing leave none idle."""
        ended = threading.Event()

        def check(step: Progress) -> None:
            if ended.is_set():
                raise Cancelled

        width = max(1, min(cores + 1, len(images), free_memory() // _IMAGE_BYTES))
        attempt = partial(
            self._attempt, steps, threads=max(1, cores // width), progress=check, saving=saving
        )
        with ThreadPoolExecutor(width, "peanoseg-batch") as pool:
            try:
                for at, future in enumerate([pool.submit(attempt, image) for image in images]):
                    progress(Progress(0, images[at].name))
                    while not wait([future], 0.05).done:
                        progress(Progress(0, images[at].name))
                    yield future.result()
                progress(Progress(1, ""))
            finally:
                ended.set()
                pool.shutdown(cancel_futures=True)

    def _attempt(
        self,
        steps: Steps,
        image: Path,
        threads: int | None,
        progress: ProgressCallback = lambda step: None,
        saving: AbstractContextManager[object] | None = None,
        executor: Executor | None = None,
    ) -> Outcome:
        progress(Progress(0, "Reading"))
        try:
            return self._job(image, steps, executor).run(progress, threads, saving or nullcontext())
        except Cancelled:
            raise
        except Exception as error:
            return Outcome(image, "failed", {}, _reason(image, error))

    def _job(self, image: Path, steps: Steps, executor: Executor | None = None) -> Job:
        mask, truth = self._masks.of(image), self._truths.of(image)
        recipe = replace(self._recipe, mask=mask, truth=truth, steps=steps)
        classes = MAX_CLASSES if self._auto_classes else self._classes
        return Job(
            image, self._stems[image], recipe, self._destination, classes, self._at_risk, executor
        )

    def _check(self) -> None:
        count, folder = len(self.images), self._destination.folder
        if count > 1 and self._recipe.scribbles is not None:
            raise InputError(
                f"strokes belong to one image, got {count}: segment the painted one, "
                "save its model, and apply that to the others"
            )
        if count > 1 and self._recipe.touch_ups is not None:
            raise InputError(f"touch-ups belong to one image, got {count}")
        if count > 1 and self._recipe.settings.alternative and self._recipe.model is None:
            raise InputError(
                f"an alternative belongs to one image, got {count}: segment that one, "
                "save its model, and apply that to the others"
            )
        if count > 1 and self._destination.model is not None:
            raise InputError(f"a model is saved from one image, got {count}")
        settings, given = self._recipe.settings, self._recipe.model or self._recipe.scribbles
        if self._destination.sheet and (
            count > 1 or given or settings.model != "auto" or settings.alternative
        ):
            raise InputError(
                "a sheet shows the alternatives to Auto's first answer for one image, "
                "without strokes or a saved model"
            )
        if self._recipe.pixel_size is not None:
            parse_scale(self._recipe.pixel_size)
        for path in self._recipe.files.values():
            if not path.exists():
                raise InputError(f"cannot read {path}: no such file or directory")
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not nearest.is_dir():
            raise InputError(f"cannot write to {folder}: {nearest} is a file, not a folder")
        if not os.access(nearest, os.W_OK):
            raise InputError(f"cannot write to {folder}: permission denied")


class _SharedLock:
    """Holds a lock for as long as any of several threads needs it held."""

    def __init__(self, lock: AbstractContextManager[object]) -> None:
        self._lock, self._holders, self._counting = lock, 0, threading.Lock()

    def __enter__(self) -> None:
        with self._counting:
            if not self._holders:
                self._lock.__enter__()
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        with self._counting:
            self._holders -= 1
            if not self._holders:
                self._lock.__exit__(None, None, None)


def _is_small(image: Path) -> bool:
    return not image.exists() or (image.is_file() and image.stat().st_size < _SMALL_FILE)


def _guess_in(report: dict[str, Any]) -> int | None:
    """The class that was taken for the objects. All later images must count the same one."""
    guess: int | None = (report.get("objects") or report.get("steps") or {}).get("of_class")
    return guess


def _reason(image: Path, error: Exception) -> str:
    reason = explain(error)
    return reason if reason.startswith(f"cannot read {image}:") else f"{image}: {reason}"
