"""Segmenting the planes of one file with one fit, while holding few of them in memory."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from itertools import repeat
from pathlib import Path

from peanoseg.core import (
    FittedModel,
    Image,
    InputError,
    Labels,
    Progress,
    ProgressCallback,
    Segmentation,
    count_planes,
    fit,
    load_model,
    read_image,
    read_mask,
    read_planes,
    read_scribbles,
    read_truth,
    read_truths,
    segment,
)

from .recipe import Recipe

# A stack's model is fitted to as many planes as hold this many values, within these bounds.
_FITTED_VALUES = 1 << 24
_FITTED_PLANES = (3, 64)
_FITTING_SHARE = 0.2


def portion(
    progress: ProgressCallback, start: float, stop: float, title: str = ""
) -> ProgressCallback:
    """A callback that fills the stretch of `progress` from `start` to `stop`."""

    def report(step: Progress) -> object:
        stage = ": ".join(filter(None, [title, step.stage]))
        return progress(Progress(start + step.fraction * (stop - start), stage))

    return report


class Planes:
    """The planes of a file that a recipe asks for, with their strokes, masks and truths.

    Attributes:
        strokes: What was painted, if anything.
    """

    def __init__(self, path: Path, recipe: Recipe, threads: int | None) -> None:
        self._path, self._recipe, self._threads = path, recipe, threads
        total = count_planes(path)
        self._numbers = range(total) if recipe.plane is None else [recipe.plane]
        painted = recipe.painted_plane if recipe.scribbles else 0
        first = painted if recipe.plane is None else recipe.plane
        self._first = read_image(path, first, recipe.channels)
        painting = recipe.scribbles
        self.strokes = read_scribbles(painting, self._first.shape) if painting else None
        for companion in filter(None, [recipe.mask, recipe.truth]):
            if (planes := count_planes(companion)) not in (1, total):
                raise InputError(f"{companion} has {planes} planes, but {path} has {total}")

    def segmented(
        self, progress: ProgressCallback
    ) -> Iterator[tuple[Segmentation, Image, Labels | None]]:
        """Each plane's result, image and truth, as `export_stack` takes them."""
        recipe, count = self._recipe, len(self._numbers)
        model = None if recipe.model is None else load_model(recipe.model)
        images = [self._first] if count == 1 else self._read(self._numbers)
        # A plane's truth is read before its fit, so that a wrong file is refused at once.
        for index, (image, truth) in enumerate(zip(images, self._truths(), strict=False)):
            if model is None and count > 1:
                model = self._fit(portion(progress, 0, _FITTING_SHARE))
                progress = portion(progress, _FITTING_SHARE, 1)
            title = f"Plane {index + 1} of {count}" if count > 1 else ""
            share = portion(progress, index / count, (index + 1) / count, title)
            yield self._segment(image, model, share), image, truth

    def _segment(
        self, image: Image, model: FittedModel | None, progress: ProgressCallback
    ) -> Segmentation:
        masked, scribbles, threads = self._masked(image), self._scribbles(image), self._threads
        if model is not None:
            return model.apply(masked, scribbles=scribbles, progress=progress, threads=threads)
        settings = asdict(self._recipe.settings)
        return segment(masked, scribbles=scribbles, progress=progress, threads=threads, **settings)

    def _fit(self, progress: ProgressCallback) -> FittedModel:
        """Fit to planes spread evenly through the stack, the painted one first."""
        total, (least, most) = len(self._numbers), _FITTED_PLANES
        count = min(total, most, max(least, _FITTED_VALUES // self._first.pixels.size))
        chosen = [(2 * index + 1) * total // (2 * count) for index in range(count)]
        if self.strokes is not None:
            chosen = list(dict.fromkeys([self._first.plane, *chosen]))
        return fit(
            map(self._masked, self._read(chosen)),
            scribbles=self._scribbles(self._first),
            progress=progress,
            threads=self._threads,
            **asdict(self._recipe.settings),
        )

    def _read(self, numbers: Iterable[int]) -> Iterator[Image]:
        return read_planes(self._path, numbers, self._recipe.channels)

    def _scribbles(self, image: Image) -> Labels | None:
        return self.strokes.scribbles if self.strokes and image.plane == self._first.plane else None

    def _masked(self, image: Image) -> Image:
        valid = image.valid
        if self._recipe.mask is not None:
            valid = valid & read_mask(self._recipe.mask, image.shape, image.plane)
        if self.strokes and image.plane == self._first.plane and self.strokes.mask is not None:
            valid = valid & self.strokes.mask
        return replace(image, valid=valid)

    def _truths(self) -> Iterator[Labels | None]:
        path, shape = self._recipe.truth, self._first.shape
        if path is not None and len(self._numbers) > 1 and count_planes(path) > 1:
            return read_truths(path, shape)
        return repeat(read_truth(path, shape, self._first.plane) if path else None)
