"""Segmenting the planes of one file with one model, for the window and the command alike."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from itertools import repeat
from pathlib import Path

from peanoseg.core import (
    FittedModel,
    Image,
    InputError,
    Segmentation,
    Settings,
    Strokes,
    fit,
    read_mask,
    read_planes,
    read_truth,
    segment,
)
from peanoseg.core.internal import (
    Bools,
    Labels,
    ProgressCallback,
    ReadOptions,
    portion,
    read_layout,
    read_truths,
)

# A stack's model is fitted to as many planes as hold this many values, within these bounds.
_FITTED_VALUES = 1 << 24
_FITTED_PLANES = (3, 64)
_FITTING_SHARE = 0.2


def segment_plane(
    image: Image,
    model: FittedModel | Settings,
    mask: Bools | None,
    strokes: Strokes | None,
    maps: Collection[str],
    progress: ProgressCallback,
    threads: int | None = None,
) -> Segmentation:
    """Apply `model`, or fit one with these settings, heeding the mask and all that is painted."""
    method: Callable[..., Segmentation] = (
        model.apply if isinstance(model, FittedModel) else partial(segment, **asdict(model))
    )
    scribbles = strokes.scribbles if strokes else None
    return method(
        _masked(image, mask, strokes),
        scribbles=scribbles,
        maps=maps,
        progress=progress,
        threads=threads,
    )


@dataclass(frozen=True)
class Stack:
    """Planes of a file with their masks and truths, of which few are in memory at once.

    Attributes:
        only: The one plane that is wanted; None for all.
        strokes: For each painted plane, what gives its strokes from the plane's shape.
        reading: The keywords for reading the file.
    """

    path: Path
    channels: Sequence[int] | None = None
    mask: Path | None = None
    truth: Path | None = None
    only: int | None = None
    strokes: Mapping[int, Callable[[tuple[int, ...]], Strokes]] = field(default_factory=dict)
    reading: ReadOptions = field(default_factory=ReadOptions)

    def segmented(
        self,
        model: FittedModel | Settings,
        maps: Collection[str],
        progress: ProgressCallback,
        threads: int | None = None,
    ) -> Iterator[tuple[Segmentation, Image, Labels | None]]:
        """Each plane's result, image and truth, as `export_stack` takes them."""
        count, truths = len(self._numbers), None
        for index, image in enumerate(
            read_planes(self.path, self._numbers, self.channels, **self.reading)
        ):
            # A plane's truth is read before its fit, so that a wrong file is refused at once.
            truth = next(truths := truths or self._truths(image))
            if isinstance(model, Settings) and count > 1:
                model = self._fit(
                    model, image.pixels.size, portion(progress, 0, _FITTING_SHARE), threads
                )
                progress = portion(progress, _FITTING_SHARE, 1)
            title = f"Plane {index + 1} of {count}" if count > 1 else ""
            share = portion(progress, index / count, (index + 1) / count, title)
            yield (
                segment_plane(image, model, *self._markings(image), maps, share, threads),
                image,
                truth,
            )

    @cached_property
    def _numbers(self) -> Sequence[int]:
        total = read_layout(self.path, self.reading.get("dataset")).planes
        for companion in filter(None, [self.mask, self.truth]):
            if (planes := read_layout(companion).planes) not in (1, total):
                raise InputError(f"{companion} has {planes} planes, but {self.path} has {total}")
        return range(total) if self.only is None else [self.only]

    def _fit(
        self, settings: Settings, values: int, progress: ProgressCallback, threads: int | None
    ) -> FittedModel:
        """Fit to planes of so many `values`, spread through the stack, a painted one first."""
        total, (least, most) = len(self._numbers), _FITTED_PLANES
        count = min(total, most, max(least, _FITTED_VALUES // values))
        chosen = dict.fromkeys(
            [*self.strokes, *((2 * at + 1) * total // (2 * count) for at in range(count))]
        )
        planes = [
            (image, *self._markings(image))
            for image in read_planes(self.path, chosen, self.channels, **self.reading)
        ]
        scribbles = planes[0][2].scribbles if planes[0][2] else None
        images = [_masked(*plane) for plane in planes]
        return fit(
            images, scribbles=scribbles, progress=progress, threads=threads, **asdict(settings)
        )

    def _markings(self, image: Image) -> tuple[Bools | None, Strokes | None]:
        mask = None if self.mask is None else read_mask(self.mask, image.shape, image.plane)
        return mask, self.strokes[image.plane](image.shape) if image.plane in self.strokes else None

    def _truths(self, first: Image) -> Iterator[Labels | None]:
        if self.truth is not None and len(self._numbers) > 1 and read_layout(self.truth).planes > 1:
            return read_truths(self.truth, first.shape)
        return repeat(read_truth(self.truth, first.shape, first.plane) if self.truth else None)


def _masked(image: Image, mask: Bools | None, strokes: Strokes | None) -> Image:
    for kept in (mask, strokes.mask if strokes else None):
        image = image if kept is None else replace(image, valid=image.valid & kept)
    return image
