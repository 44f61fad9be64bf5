"""Any number of images, segmented and exported alike."""

import os
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from peanoseg.core import Cancelled, InputError, Progress, Steps, load_model
from peanoseg.core.internal import (
    MAX_CLASSES,
    ProgressCallback,
    parse_scale,
    portion,
    read_report,
    remove_abandoned_drafts,
)

from .failures import explain
from .job import Job, Outcome
from .recipe import Destination, Recipe
from .sources import Companions, distinct_stems, find_images, named_like_result
from .summary import write_objects, write_summary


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
        self._classes, self._chosen = (
            settings.classes,
            settings.auto_classes and recipe.model is None,
        )
        if not self._chosen:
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
    ) -> BatchResult:
        """Do each image that is not done yet, whatever becomes of the others.

        Args:
            progress: May raise `Cancelled`. What is finished by then is kept and summarised.
            finished: Is told what became of each image, as soon as that is known.
            threads: As for `segment`.
            saving: A lock to hold while a file is half written.
        """
        saving = saving or nullcontext()
        outcomes: list[Outcome] = []
        summary, steps = None, self._recipe.steps
        remove_abandoned_drafts(self._destination.folder)
        try:
            for index, image in enumerate(self.images):
                count = len(self.images)
                share = portion(progress, index / count, (index + 1) / count, image.name)
                share(Progress(0, "Reading"))
                try:
                    outcome = self._job(image, steps).run(share, threads, saving)
                except Cancelled:
                    raise
                except Exception as error:
                    outcome = Outcome(image, "failed", {}, _reason(image, error))
                steps = steps.holding(_guess_in(outcome.report))
                outcomes.append(outcome)
                finished(outcome)
        finally:
            if self._summarised and outcomes:
                with saving:
                    summary = write_summary(outcomes, self._classes, self._destination)
                    write_objects(outcomes, self._destination)
        return BatchResult(outcomes, summary)

    def _job(self, image: Path, steps: Steps) -> Job:
        mask, truth = self._masks.of(image), self._truths.of(image)
        recipe = replace(self._recipe, mask=mask, truth=truth, steps=steps)
        stem = self._stems[image]
        return Job(
            image,
            stem,
            recipe,
            self._destination,
            MAX_CLASSES if self._chosen else self._classes,
            self._at_risk,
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


def _guess_in(report: dict[str, Any]) -> int | None:
    """The class that was taken for the objects. All later images must count the same one."""
    guess: int | None = (report.get("objects") or report.get("steps") or {}).get("of_class")
    return guess


def _reason(image: Path, error: Exception) -> str:
    reason = explain(error)
    return reason if reason.startswith(f"cannot read {image}:") else f"{image}: {reason}"
