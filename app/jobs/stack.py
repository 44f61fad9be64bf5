"""Segmenting the planes or volumes of one file with one model, for window and command alike."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from itertools import islice, repeat
from pathlib import Path
from typing import Any, cast

import numpy as np

from peanoseg.core import (
    Exported,
    FittedModel,
    Image,
    InputError,
    Region,
    Segmentation,
    Settings,
    Steps,
    Strokes,
    fit,
    read_image,
    read_mask,
    read_planes,
    read_scribbles,
    read_truth,
    read_volume,
    segment,
    stream,
)
from peanoseg.core.internal import (
    MAX_PIXELS,
    NO_LABEL,
    Bools,
    Labels,
    Layout,
    Lazy,
    OpenFile,
    ProgressCallback,
    ReadOptions,
    both,
    free_memory,
    open_parts,
    open_pyramid,
    portion,
    read_layout,
    read_truths,
)

# A stack's model is fitted to as many parts as hold this many values, within these bounds.
_FITTED_VALUES = 1 << 24
_FEWEST_FITTED, _MOST_FITTED = 3, 64
_FITTING_SHARE = 0.2

_WORKING_BYTES = 8e8  # what a run needs whatever its image's size
_SMALL = 1e8  # bytes: a part that needs no more is always held whole


def segment_part(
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


Painted = Mapping[int, Callable[[tuple[int, ...]], Strokes]]
"""For each painted part of a file, what gives its marks from the part's shape."""


@dataclass(frozen=True)
class Stack:
    """The parts of a file with their masks and truths, of which few are in memory at once.

    A part is what is segmented in one piece: a volume if the file has a Z axis, or else a plane.

    Attributes:
        only: The one plane that is wanted; None for all.
        reading: The keywords for reading the file.
        apart: Whether the planes are separate pictures even if they lie along Z.
        steps: Done to each result, after its `touch_ups`.
        lazy: Whether its parts are read only where they are sliced.
    """

    path: Path
    channels: Sequence[int] | None = None
    mask: Path | None = None
    truth: Path | None = None
    only: int | None = None
    strokes: Painted = field(default_factory=dict)
    reading: ReadOptions = field(default_factory=ReadOptions)
    apart: bool = False
    region: Region | None = None
    touch_ups: Painted = field(default_factory=dict)
    steps: Steps = field(default_factory=Steps)
    lazy: bool = False

    @cached_property
    def _file(self) -> OpenFile:
        """One opening tells both how the planes are arranged and how large they are."""
        return OpenFile(self.path, self.reading)

    @property
    def layout(self) -> Layout:
        """That of the file."""
        return self._file.header.layout

    @property
    def depth(self) -> int:
        """The planes in each part."""
        whole_volumes = self.layout.along_z and not self.apart and self.only is None
        return self.layout.slices if whole_volumes else 1

    @cached_property
    def numbers(self) -> Sequence[int]:
        """Those of the parts that are wanted."""
        total = self.layout.planes
        for companion in filter(None, [self.mask, self.truth]):
            if (planes := read_layout(companion).planes) not in (1, self.depth, total):
                raise InputError(f"{companion} has {planes} planes, but {self.path} has {total}")
        return range(total // self.depth) if self.only is None else [self.only]

    def pyramid(self, part: int) -> list[Image]:
        """One part, read only where it is sliced, and its smaller copies; none if it cannot be."""
        return list(open_pyramid(self._file, part, self.channels, self.depth == 1))

    @cached_property
    def lazy_part(self) -> Image | None:
        """The first wanted part, read only where it is sliced; None if it must be read whole."""
        return next(open_pyramid(self._file, self.numbers[0], self.channels, self.depth == 1), None)

    def is_too_large(self, result_bytes: int, working: float = _WORKING_BYTES) -> bool:
        """Whether a part can be read in pieces, and would not fit in memory.

        Args:
            result_bytes: What each pixel needs besides its own values.
            working: The bytes to keep free.
        """
        if (image := self.lazy_part) is None:
            return False
        copies = 2 if self.depth == 1 else 1  # a result copies a plane, but not a volume
        pixel_bytes = result_bytes + copies * image.pixels.dtype.itemsize * image.channels
        room = max(_SMALL, free_memory() - working)
        return math.prod(image.grid.frame) > MAX_PIXELS or image.grid.size * pixel_bytes > room

    def parts(self, numbers: Iterable[int]) -> Iterator[Image]:
        """These parts, one at a time. A volume is read-only, so that no result copies it."""
        if self.lazy:
            yield from open_parts(self._file, numbers, self.channels, self.depth == 1)
            return
        if self.depth == 1:
            yield from read_planes(self.path, numbers, self.channels, **self.reading)
            return
        for frame in numbers:
            volume = read_volume(self.path, frame, self.channels, **self.reading)
            volume.pixels.flags.writeable = False
            yield volume

    def segmented(
        self,
        model: FittedModel | Settings,
        maps: Collection[str],
        progress: ProgressCallback,
        threads: int | None = None,
    ) -> Iterator[tuple[Segmentation, Image, Labels | None]]:
        """Each part's result, image and truth, as `export_stack` takes them."""
        count, truths, steps = len(self.numbers), None, self.steps
        for index, image in enumerate(self.parts(self.numbers)):
            # A part's truth is read before its fit, so that a wrong file is refused at once.
            truths = truths or self._truths(image)
            truth = next(truths)
            if isinstance(model, Settings) and count > 1:
                model = self.fit(model, image, portion(progress, 0, _FITTING_SHARE), threads)
                progress = portion(progress, _FITTING_SHARE, 1)
            kind = "Frame" if self.depth > 1 else "Plane"
            title = f"{kind} {index + 1} of {count}" if count > 1 else ""
            share = portion(progress, index / count, (index + 1) / count, title)
            result = segment_part(image, model, *self._markings(image), maps, share, threads)
            touched = self.touch_ups.get(image.plane // self.depth)
            if touched or steps != Steps():
                result = result.edited(steps, touched(image.shape).scribbles if touched else None)
                steps = result.steps  # which hold on to a guess
            yield result, image, truth
            del result  # before the next is made

    def stream(
        self,
        model: FittedModel,
        numbers: Iterable[int],
        *where: Any,
        **options: Any,
    ) -> Exported:
        """Write the results of these parts piece by piece; the rest is as for `stream`."""
        images = list(self.parts(numbers))
        return stream(model, images, *where, steps=self.steps, region=self.region, **options)

    def fit(
        self,
        settings: Settings,
        like: Image,
        progress: ProgressCallback,
        threads: int | None = None,
    ) -> FittedModel:
        """One model for all the parts, which are as large as `like`, and all their strokes."""
        images, scribbles = zip(*self.sampled(like), strict=True)
        return fit(
            images, scribbles=[*scribbles], progress=progress, threads=threads, **asdict(settings)
        )

    def sampled(self, like: Image) -> Iterator[tuple[Image, Labels | None]]:
        """The painted parts, and others spread through the file, masked and with their strokes."""
        total, values = len(self.numbers), like.pixels.size
        least = _FEWEST_FITTED if values <= _FITTED_VALUES or self.depth == 1 else 1
        count = min(total, _MOST_FITTED, max(least, _FITTED_VALUES // values))
        spread = (self.numbers[(2 * at + 1) * total // (2 * count)] for at in range(count))
        for image in self.parts(dict.fromkeys([*sorted(self.strokes), *spread])):
            mask, strokes = self._markings(image)
            yield _masked(image, mask, strokes), strokes.scribbles if strokes else None

    def strokes_in(self, path: Path, plane: int = 0) -> dict[int, Strokes]:
        """Those of each painted part, from a file of all the planes, or else of the one `plane`."""
        layout, depth = self.layout, self.depth
        if (planes := read_layout(path).planes) not in (1, layout.planes):
            raise InputError(f"{path} has {planes} planes, but {self.path} has {layout.planes}")
        plane = plane if self.only is None else self.only
        shape = read_image(self.path, plane, self.channels, **self.reading).shape
        if planes > 1:  # read as a whole, so that its colours are numbered alike throughout
            whole = read_scribbles(path, (planes, *shape))
            parts = whole.marks.reshape((-1, depth, *shape) if depth > 1 else (-1, *shape))
            painted = [at for at in self.numbers if (parts[at] != NO_LABEL).any()]
            if not painted and self.only is not None:
                raise InputError(f"{path} has no strokes on plane {self.only}")
            return {at: replace(whole, marks=parts[at]) for at in painted}
        strokes = read_scribbles(path, shape)
        if depth > 1:
            marks = np.full((depth, *shape), NO_LABEL, np.uint8)
            marks[plane % depth] = strokes.marks
            strokes = replace(strokes, marks=marks)
        return {plane // depth: strokes}

    def _markings(self, image: Image) -> tuple[Bools | None, Strokes | None]:
        mask = mask_of(image, self.mask, self.region)
        strokes = self.strokes.get(image.plane // self.depth)
        return mask, strokes(image.shape) if strokes else None

    def _truths(self, first: Image) -> Iterator[Labels | None]:
        if (
            self.truth is None
            or len(self.numbers) == 1
            or read_layout(self.truth).planes <= self.depth
        ):
            return repeat(read_truth(self.truth, first.shape, first.plane) if self.truth else None)
        planes = read_truths(self.truth, first.shape)
        return (np.reshape([*islice(planes, self.depth)], first.shape) for _ in self.numbers)


def mask_of(image: Image, path: Path | None, region: Region | None) -> Bools | None:
    """True where a mask's file and a region both let pixels count; None if there is neither."""
    mask = None if path is None else read_mask(path, image.shape, image.plane)
    if region is None:
        return mask
    if isinstance(image.pixels, Lazy):
        return cast(Bools, region.lazy_mask(image.shape))
    if not (inside := region.mask(image.shape)).any():
        raise InputError(f"the region holds no pixel of the image, got {region}")
    return inside if mask is None else mask & inside


def _masked(image: Image, mask: Bools | None, strokes: Strokes | None) -> Image:
    for kept in (mask, strokes.mask if strokes else None):
        image = image if kept is None else replace(image, valid=both(image.valid, kept))
    return image
