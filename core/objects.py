"""The separate objects of a class, and a table of their measures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, Bools, Doubles, Indices
from .image import Image
from .measures.shapes import measure_shapes, tally_shapes, touches
from .measures.splitting import renumbering
from .result import Segmentation
from .runtime.work import ProgressCallback, begin_stage, working
from .settings import require_whole
from .steps import Steps

_SPECK_WIDTH = 1 / 7  # of the usual object's
_LARGEST_SPECK = 30  # pixels
_UNIT_POWERS = {"area": "²", "surface": "²", "volume": "³"}


@dataclass(frozen=True, eq=False)
class Objects:
    """What `find_objects` found.

    Attributes:
        labels: Shaped like the image: each object's number from 1, and 0 outside them.
        table: Columns by name, with a row for each object in the order of their numbers.
        units: Those of the columns that have one.
        spacing: That of the pixels along each axis of the table's places, x last.
        of_class: The class that they are of; None if an image of one class left it open.
        guessed: Whether that class is a guess.
        split: Whether touching ones were told apart.
        specks: How many were too small to count.
    """

    labels: Indices
    table: dict[str, Array]
    units: dict[str, str]
    spacing: tuple[float, ...]
    of_class: int | None
    guessed: bool
    split: bool
    specks: int

    def __len__(self) -> int:
        return len(self.table["object"])

    @property
    def description(self) -> str:
        """How many there are, and of what."""
        return self.describe(len(self), self.specks)

    def describe(self, count: int, specks: int) -> str:
        """The same of so many objects like these."""
        words = "1 object" if count == 1 else f"{count:,} objects"
        if self.of_class is None:
            return words
        words += f" of class {self.of_class}"
        if self.guessed:
            words += " (a guess)"
        words += ", touching ones split" if self.split else ", not split"
        if specks:
            words += ", 1 speck not counted" if specks == 1 else f", {specks:,} specks not counted"
        return words

    def centre(self, number: int) -> tuple[float, ...]:
        """That of one object, in pixels from the image's corner, x last."""
        axes = zip("zyx"[-len(self.spacing) :], self.spacing, strict=True)
        return tuple(float(self.table[name][number - 1]) / step for name, step in axes)

    @property
    def headings(self) -> list[str]:
        """The columns' names, with their units."""
        return [
            f"{name} ({self.units[name]})" if name in self.units else name for name in self.table
        ]


def find_objects(
    result: Segmentation,
    image: Image | ArrayLike,
    of_class: int | None = None,
    split: bool | None = None,
    progress: ProgressCallback | None = None,
) -> Objects:
    """Number and measure the objects of one class. An image of one class has none.

    Args:
        image: What was segmented. It gives the pixel size, and the values to average.
        of_class: By default that of the result's steps, or else `result.object_class`, a guess.
        split: Whether touching objects are told apart, as by default. Turn it off for networks of
            pores or membranes.
    """
    image, grid, steps = result.as_image(image), result.grid, result.steps
    guessed = of_class is None and (steps.of_class is None or steps.guessed)
    if of_class is None:
        of_class = result.object_class
    else:
        of_class = require_whole("of_class", of_class, 0, result.model.settings.classes - 1)
    split = steps.split if split is None else split
    steps = replace(steps, of_class=of_class, guessed=guessed, split=split)
    with working(progress, 1):
        begin_stage("Counting", 1)
        numbers = result.numbered(of_class, split)
    shape = grid.box if grid.box[0] > 1 else grid.frame
    # What lies beyond the image cuts an object, except beside a line, where all would be cut.
    outside = np.pad(result.outside.reshape(shape), 1, constant_values=[(n > 1,) for n in shape])
    padded = np.pad(numbers.reshape(shape), 1)
    sums = tally_objects(padded, outside, image, result, corner=(0,) * len(shape))
    return objects_from(sums, lambda renumbered: renumbered[numbers], image, result, steps)


def tally_objects(
    padded: Indices, outside: Bools, part: Image, result: Segmentation, corner: Sequence[int]
) -> Doubles:
    """(M, N) sums for the objects 1 to N in a `part` of the result's image, which add up over all.

    The rows are whether each is cut, each channel's total, and those of `tally_shapes`. `padded`
    and `outside` have one pixel more on every side.
    """
    numbers, count = padded[(slice(1, -1),) * padded.ndim], int(padded.max())
    inside = numbers > 0
    values = part.calibrated(part.pixels.reshape(*numbers.shape, -1)[inside])
    totals = [np.bincount(numbers[inside] - 1, each, count) for each in values.T]
    cut = touches(np.pad(numbers, 1), outside)
    shapes = tally_shapes(padded, _spacing(part, result)[0][-padded.ndim :], corner)
    return np.vstack([np.pad(cut, (0, count - len(cut))), *totals, shapes])


def objects_from(
    sums: Doubles,
    labels_with: Callable[[Indices], Any],
    image: Image,
    result: Segmentation,
    steps: Steps,
) -> Objects:
    """Those that count, with their table.

    Args:
        sums: From `tally_objects`.
        labels_with: Gives the map of the objects from each old number's new one.
        steps: Those by which they were numbered.
    """
    (cut,), totals, shape_sums = np.split(sums, [1, 1 + image.channels])
    pixels, dimensions = shape_sums[1].astype(np.int64), 3 if result.grid.box[0] > 1 else 2
    kept = np.ones(len(pixels), bool)
    if steps.split and not steps.smallest and len(pixels):
        kept = pixels >= _smallest_counted(pixels, dimensions)
    spacing, unit = _spacing(image, result)
    spacing, pixels = spacing[-dimensions:], pixels[kept]
    shapes = measure_shapes(shape_sums[:, kept], spacing)
    table = {
        "object": np.arange(1, len(pixels) + 1),
        **shapes,
        "pixels": pixels,
        "on_border": cut[kept] > 0,
    }
    units = {
        name: unit + _UNIT_POWERS.get(name, "") for name in shapes if unit and name != "roundness"
    }
    for channel, total in enumerate(totals[:, kept]):
        ending = f"_{channel}" if image.channels > 1 else ""
        table |= {f"mean{ending}": total / pixels, f"total{ending}": total}
        if image.value_unit:
            units[f"mean{ending}"] = image.value_unit
    labels, specks = labels_with(renumbering(np.append(False, kept))), len(kept) - len(pixels)
    return Objects(
        labels, table, units, spacing, steps.of_class, steps.guessed, steps.split, specks
    )


def _smallest_counted(pixels: Array, dimensions: int) -> float:
    """Noise leaves specks, which are as many as the objects but hardly add to their pixels.

    So the usual object is the one that holds the median pixel.
    """
    usual = float(np.quantile(pixels, 0.5, weights=pixels, method="inverted_cdf"))
    return min(_LARGEST_SPECK, usual * _SPECK_WIDTH**dimensions)


def _spacing(image: Image, result: Segmentation) -> tuple[tuple[float, ...], str]:
    """(z, y, x), and their unit: "px" if there is no size, and none for an array's `spacing`."""
    known = image if image.pixel_size and image.spacing else result.grid
    if known.spacing is None or (image.path and not known.unit):
        return (image.grid.depth_step, 1, 1), "px"
    return (1, 1, *known.spacing)[-3:], known.unit or ""
