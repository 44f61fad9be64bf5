"""One image, from its file to its results on the disk."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from peanoseg.core import (
    OUTPUTS,
    AlreadyExistsError,
    Exported,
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
from .stack import Painted, Stack

_SHARED = 1 << 24  # pixels: a smaller image is not worth a cluster
_FITTING_SHARE = 0.05  # of the progress of a run in pieces

# The bytes that a pixel's results need in memory: at the least, for labels with room to spare,
# for counting objects, and for each class's probability.
_LEAST_BYTES, _LABEL_BYTES, _COUNTING_BYTES, _CLASS_BYTES = 3, 4, 80, 8

_Item = TypeVar("_Item")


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
        to, recipe = self.destination, self.recipe
        kept = not to.overwrite and self.is_done()
        extras = [path for path in (to.model, to.sheet) if path is not None]
        exported = None
        if extras or not kept:
            if to.sheet is not None and len(self._stack.numbers) > 1:
                raise InputError(
                    "a sheet of alternatives shows one plane or volume: choose it with --plane"
                )
            check_targets(extras if kept else [*extras, *self.targets], to.overwrite, self._inputs)
            model = recipe.settings if recipe.model is None else load_model(recipe.model)
            work = self._in_pieces if self._streams else self._in_memory
            exported = work(model, kept, progress, threads, saving)
        if exported is None:
            return Outcome(self.image, "kept", read_report(self.targets[-1]))
        return Outcome(self.image, "done", exported.report)

    def _in_memory(
        self,
        model: FittedModel | Settings,
        kept: bool,
        progress: ProgressCallback,
        threads: int | None,
        saving: AbstractContextManager[object],
    ) -> Exported | None:
        """If the results are `kept`, only the model and the sheet are written."""
        to, options, exported = self.destination, self._export_options(), None
        maps = {OUTPUTS[name].needs for name in self._outputs}
        results = self._painted_stack().segmented(model, maps, progress, threads)
        result, image, truth = next(results)
        fitted = result.model
        if self.recipe.steps.guessed and self.recipe.model is None:
            _check_guess(result, self.recipe.steps)
        answers = list(previews(result.decoded, image, portion(progress, 1, 1))) if to.sheet else []
        with saving:
            if to.sheet is not None:
                colours = (self._legend or Legend()).filled(fitted.settings.classes).colours
                with atomic_write(to.sheet, to.overwrite, [*self._inputs, *self.targets]) as file:
                    write_sheet(file, image, answers, colours)
            if not kept and self._is_stack:
                first = [(result, image, truth)]
                del result, image, truth  # so that a long series holds one part at a time
                exported = export_stack(_drained(first, results), *self._where, **options)
            elif not kept:
                exported = export(result, image, *self._where, tiff=to.tiff, truth=truth, **options)
            self._save_model(fitted)
        return exported

    def _in_pieces(
        self,
        model: FittedModel | Settings,
        kept: bool,
        progress: ProgressCallback,
        threads: int | None,
        saving: AbstractContextManager[object],
    ) -> Exported | None:
        """If the results are `kept`, only the model is written."""
        to, options, exported = self.destination, self._export_options(), None
        stack = replace(self._stack, lazy=self._stack.lazy_part is not None)
        (first,) = stack.parts(stack.numbers[:1])
        if not (kept or any(to.folder.glob("*.unfinished-*"))):  # before a fit that may be long
            require_disk(to.folder, first.grid.size)
        if isinstance(model, Settings):
            model = stack.fit(model, first, portion(progress, 0, _FITTING_SHARE), threads)
            if self.recipe.steps.guessed:
                _check_guess(model.apply(shown_part(first)), self.recipe.steps)
        del first
        with saving:
            if not kept:
                exported = stack.stream(
                    model,
                    stack.numbers,
                    *self._where,
                    zarr=to.zarr,
                    executor=self.executor if stack.lazy else None,
                    progress=portion(progress, _FITTING_SHARE, 1),
                    threads=threads,
                    **options,
                )
            self._save_model(model)
        return exported

    def _save_model(self, model: FittedModel) -> None:
        to, spared = self.destination, [*self._inputs, *self.targets]
        if to.model is not None:
            save_model(model, to.model, to.overwrite, legend=self._legend, inputs=spared)

    @cached_property
    def _streams(self) -> bool:
        """Whether it is worked piece by piece. Some options rule that out."""
        to, stack = self.destination, self._stack
        if option := self._option_that_needs_memory():
            if to.zarr:
                raise InputError(
                    f"OME-Zarr is written piece by piece, and so cannot be given {option}"
                )
            if stack.is_too_large(_LEAST_BYTES, working=0):
                raise InputError(f"the image is too large to hold, and so cannot be given {option}")
            return False
        outputs, result_bytes = [OUTPUTS[name] for name in self._outputs], _LABEL_BYTES
        if any(each.counts for each in outputs):
            result_bytes += _COUNTING_BYTES
        if any(each.needs != "labels" for each in outputs):
            result_bytes += _CLASS_BYTES * self.classes
        part = None if self.executor is None else stack.lazy_part
        shared = part is not None and part.grid.size > _SHARED
        return to.zarr or shared or stack.is_too_large(result_bytes)

    def _option_that_needs_memory(self) -> str | None:
        """The name of any that is in use and needs the whole image at once."""
        recipe, to = self.recipe, self.destination
        options = {
            "strokes": recipe.scribbles,
            "touch-ups": recipe.touch_ups,
            "a mask file": recipe.mask,
            "a truth": recipe.truth,
            "a sheet": to.sheet,
            "clean-up (--smallest, --fill-holes, --clear-border)": recipe.steps.cleans,
            "NIfTI": to.nifti,
        }
        return next((name for name, given in options.items() if given), None)

    @property
    def _where(self) -> tuple[Path, str, list[str], bool]:
        """The folder, stem, outputs and consent to overwrite, as every export takes them."""
        return self.destination.folder, self.stem, self._outputs, self.destination.overwrite

    def _export_options(self) -> dict[str, Any]:
        """Taken before the work, so that the record is of the files as they were read."""
        return {
            "legend": self._legend,
            "recipe": self._record,
            "inputs": self._inputs,
            "nifti": self.destination.nifti,
        }

    @property
    def _inputs(self) -> list[Path]:
        return [*self._files, *self.recipe.files.values(), *self.others]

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

    def _painted_stack(self) -> Stack:
        touch_ups = self._marks_in(self.recipe.touch_ups)
        if not (self._strokes or touch_ups):
            return self._stack  # a copy would open the file again
        return replace(self._stack, strokes=_painted(self._strokes), touch_ups=_painted(touch_ups))

    def _marks_in(self, path: Path | None) -> dict[int, Strokes]:
        return self._stack.strokes_in(path, self.recipe.painted_plane) if path else {}

    @cached_property
    def _legend(self) -> Legend | None:
        if self.destination.legend is not None:
            return self.destination.legend
        if self.recipe.model is not None:
            return load_legend(self.recipe.model)
        return next((each.legend for each in self._strokes.values()), None)


def _painted(marks: dict[int, Strokes]) -> Painted:
    def constant(strokes: Strokes) -> Callable[[tuple[int, ...]], Strokes]:
        return lambda shape: strokes

    return {part: constant(strokes) for part, strokes in marks.items()}


def _drained(first: list[_Item], rest: Iterator[_Item]) -> Iterator[_Item]:
    """The one item of `first` and then the `rest`. Unlike `chain`, it keeps no item alive."""
    yield first.pop()
    yield from rest


def _check_guess(result: Segmentation, steps: Steps) -> None:
    """An image with a fit of its own may have dark objects where an earlier one had bright."""
    own = result.edited(Steps(steps.merged)).object_class
    if own not in (None, steps.of_class):
        raise InputError(
            f"its objects seem to be class {own}, but those of an earlier image class "
            f"{steps.of_class}: say which to count (--object-class), or count it apart"
        )
