"""One image, from its file to its results on the disk."""

import time
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any, Literal, NamedTuple

from peanoseg.core import (
    OUTPUTS,
    AlreadyExistsError,
    FittedModel,
    InputError,
    Legend,
    Progress,
    Segmentation,
    Settings,
    Steps,
    Strokes,
    export,
    export_stack,
    load_legend,
    load_model,
    save_model,
)
from peanoseg.core.internal import (
    ProgressCallback,
    atomic_write,
    check_targets,
    files_of,
    fingerprint,
    is_being_written,
    output_paths,
    portion,
    read_report,
    require_disk,
    was_made_by,
)

from .alternatives import previews, shown_part
from .recipe import Destination, Recipe
from .sheet import write_sheet
from .stack import Stack

_SHARED = 1 << 24  # pixels: a smaller image is not worth a cluster


class Outcome(NamedTuple):
    """What became of one image.

    Attributes:
        image: Its file.
        status: "kept" if an earlier run had already made the same results.
        report: The content of its report; empty if it failed.
        reason: Why it failed, in one line that names the image.
    """

    image: Path
    status: Literal["done", "kept", "failed"]
    report: dict[str, Any]
    reason: str = ""


@dataclass(frozen=True)
class Job:
    """An image, the stem of its results, and a recipe whose mask and truth are files.

    Attributes:
        classes: K, from the settings or from the model file; the most it can be if it is chosen.
        others: The batch's other inputs that a result could be mistaken for.
        executor: A cluster for its pieces, if it can be read in parts.
    """

    image: Path
    stem: str
    recipe: Recipe
    destination: Destination
    classes: int
    others: tuple[Path, ...]
    executor: Executor | None = None

    @cached_property
    def targets(self) -> list[Path]:
        """Every result that it may write, the report last."""
        to = self.destination
        tiff = to.tiff or self._is_stack or self._streams
        return output_paths(
            to.folder,
            self.stem,
            self._outputs,
            self.classes,
            tiff=tiff,
            nifti=to.nifti,
            zarr=to.zarr,
        )

    def is_done(self) -> bool:
        """Whether the results exist, made from the same files with the same settings."""
        return self.targets[-1].exists() and was_made_by(self.targets[-1], self._record)

    def run(
        self,
        progress: ProgressCallback,
        threads: int | None,
        saving: AbstractContextManager[object],
    ) -> Outcome:
        """Segment and export, unless that is done. `saving` is held while files are written."""
        try:
            return self._run(progress, threads, saving)
        except AlreadyExistsError as clash:
            # Another batch may be doing the same work in the same folder.
            while is_being_written(self.targets[-1]):
                progress(Progress(1, "Waiting for another run"))
                time.sleep(0.05)
            if set(clash.paths) <= set(self.targets) and self.is_done():
                return self._run(progress, threads, saving)
            raise

    def _run(
        self,
        progress: ProgressCallback,
        threads: int | None,
        saving: AbstractContextManager[object],
    ) -> Outcome:
        to = self.destination
        inputs = [*self._files, *self.recipe.files.values(), *self.others]
        kept = not to.overwrite and self.is_done()
        if kept and to.model is None and to.sheet is None:
            return Outcome(self.image, "kept", read_report(self.targets[-1]))
        if to.sheet is not None and len(self._stack.numbers) > 1:
            raise InputError(
                "a sheet of alternatives shows one plane or volume: choose it with --plane"
            )
        check_targets(
            filter(None, [to.model, to.sheet, *([] if kept else self.targets)]),
            to.overwrite,
            inputs,
        )
        recipe, record, legend = self.recipe, self._record, self._legend()
        model = recipe.settings if recipe.model is None else load_model(recipe.model)
        if self._streams:
            return self._stream(model, kept, inputs, progress, threads, saving)
        maps = {OUTPUTS[name].needs for name in self._outputs}
        strokes, touch_ups = (
            {at: partial(lambda each, _: each, each) for at, each in marks.items()}
            for marks in (self._strokes, self._marks_in(recipe.touch_ups))
        )
        stack = replace(self._stack, strokes=strokes, touch_ups=touch_ups)
        results = stack.segmented(model, maps, progress, threads)
        result, image, truth = next(results)
        if recipe.steps.guessed and recipe.model is None:
            _check_guess(result, recipe.steps)
        fitted, peeked = result.model, [(result, image, truth)]
        where = to.folder, self.stem, self._outputs, to.overwrite
        notes: dict[str, Any] = {
            "legend": legend,
            "recipe": record,
            "inputs": inputs,
            "nifti": to.nifti,
        }
        answers = list(previews(result.decoded, image, portion(progress, 1, 1))) if to.sheet else []
        with saving:
            if to.sheet is not None:
                colours = (legend or Legend()).filled(result.model.settings.classes).colours
                with atomic_write(to.sheet, to.overwrite, [*inputs, *self.targets]) as file:
                    write_sheet(file, image, answers, colours)
            if kept:
                report = read_report(self.targets[-1])
            elif self._is_stack:
                del result, image, truth  # so that a long series holds one part at a time
                first = (peeked.pop() for _ in range(1))
                report = export_stack(chain(first, results), *where, **notes).report
            else:
                report = export(result, image, *where, tiff=to.tiff, truth=truth, **notes).report
            if to.model is not None:
                spared = [*inputs, *self.targets]
                save_model(fitted, to.model, to.overwrite, legend=legend, inputs=spared)
        return Outcome(self.image, "kept" if kept else "done", report)

    def _stream(
        self,
        model: FittedModel | Settings,
        kept: bool,
        inputs: list[Path],
        progress: ProgressCallback,
        threads: int | None,
        saving: AbstractContextManager[object],
    ) -> Outcome:
        to, legend = self.destination, self._legend()
        stack = replace(self._stack, lazy=bool(self._stack.pyramid(self._stack.numbers[0], 1)))
        (first,) = stack.parts(stack.numbers[:1])
        if not (kept or any(to.folder.glob("*.unfinished-*"))):  # before a fit that may be long
            require_disk(to.folder, first.grid.size)
        if isinstance(model, Settings):
            model = stack.fit(model, first, portion(progress, 0, 0.05), threads)
            if self.recipe.steps.guessed:
                _check_guess(model.apply(shown_part(first)), self.recipe.steps)
        del first
        where = to.folder, self.stem, self._outputs, to.overwrite
        options: dict[str, Any] = {
            "zarr": to.zarr,
            "legend": legend,
            "recipe": self._record,
            "inputs": inputs,
        }
        options |= {"executor": self.executor if stack.lazy else None, "threads": threads}
        with saving:
            if not kept:
                stack.stream(
                    model, stack.numbers, *where, progress=portion(progress, 0.05, 1), **options
                )
            if to.model is not None:
                save_model(
                    model, to.model, to.overwrite, legend=legend, inputs=[*inputs, *self.targets]
                )
        return Outcome(self.image, "kept" if kept else "done", read_report(self.targets[-1]))

    @cached_property
    def _streams(self) -> bool:
        """Whether it is worked piece by piece. Some options rule that out."""
        recipe, to, stack = self.recipe, self.destination, self._stack
        whole: dict[str, object] = {
            "strokes": recipe.scribbles,
            "touch-ups": recipe.touch_ups,
            "a mask file": recipe.mask,
        }
        whole |= {
            "a truth": recipe.truth,
            "a sheet": to.sheet,
            "clean-up (--smallest, --fill-holes, --clear-border)": recipe.steps.cleans,
            "NIfTI": to.nifti,
        }
        if reason := next(filter(whole.get, whole), None):
            if to.zarr or stack.is_too_large(3, 0):
                cause = (
                    "OME-Zarr is written piece by piece"
                    if to.zarr
                    else "the image is too large to hold"
                )
                raise InputError(f"{cause}, and so cannot be given {reason}")
            return False
        outputs = [OUTPUTS[name] for name in self._outputs]
        more = (
            4
            + 80 * any(each.counts for each in outputs)
            + 8 * self.classes * any(each.needs != "labels" for each in outputs)
        )
        shared = self.executor is not None and any(
            each.grid.size > _SHARED for each in stack.pyramid(stack.numbers[0], 1)
        )
        return to.zarr or shared or stack.is_too_large(more)

    @cached_property
    def _is_stack(self) -> bool:
        return self._stack.layout.planes > 1 and self.recipe.plane is None

    @property
    def _outputs(self) -> list[str]:
        return sorted({*self.destination.outputs, "report"})

    @cached_property
    def _record(self) -> dict[str, Any]:
        """What decides the results. Files count by content, so that they may be moved."""
        files = {
            name: files_of(path) if path.is_dir() else [path]
            for name, path in self.recipe.files.items()
        }
        files["image"] = self._files
        return {
            **asdict(self.recipe),
            **{name: f"sha256:{fingerprint(*each)}" for name, each in files.items()},
            "settings": None if self.recipe.model else asdict(self.recipe.settings),
            "steps": self.recipe.steps != Steps() and asdict(self.recipe.steps),
            "legend": self.destination.legend and asdict(self.destination.legend),
            "outputs": self._outputs,
            "tiff": self.destination.tiff,
            "nifti": self.destination.nifti,
            "zarr": self.destination.zarr,
        }

    @cached_property
    def _files(self) -> list[Path]:
        return files_of(self.image, self.recipe.dataset)

    @cached_property
    def _stack(self) -> Stack:
        return self.recipe.stack(self.image)

    @cached_property
    def _strokes(self) -> dict[int, Strokes]:
        return self._marks_in(self.recipe.scribbles)

    def _marks_in(self, path: Path | None) -> dict[int, Strokes]:
        return self._stack.strokes_in(path, self.recipe.painted_plane) if path else {}

    def _legend(self) -> Legend | None:
        if self.destination.legend is not None:
            return self.destination.legend
        if self.recipe.model is not None:
            return load_legend(self.recipe.model)
        return next((each.legend for each in self._strokes.values()), None)


def _check_guess(result: Segmentation, steps: Steps) -> None:
    """An image with a fit of its own may have dark objects where an earlier one had bright."""
    own = result.edited(Steps(steps.merged)).object_class
    if own not in (None, steps.of_class):
        raise InputError(
            f"its objects seem to be class {own}, but those of an earlier image class "
            f"{steps.of_class}: say which to count (--object-class), or count it apart"
        )
