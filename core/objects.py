"""The separate objects of a class, and a table of their measures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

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

_SPECK, _LARGEST_SPECK = 1 / 7, 30  # of the usual object's width, and in pixels
_POWERS = {"area": "²", "surface": "²", "volume": "³", "roundness": None}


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
        words = f"{count:,} object{'s' * (count != 1)}"
        if self.of_class is None:
            return words
        split = "touching ones split" if self.split else "not split"
        split += f", {specks:,} speck{'s' * (specks > 1)} not counted" * (specks > 0)
        return f"{words} of class {self.of_class}{' (a guess)' * self.guessed}, {split}"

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
    image, grid, classes = result.as_image(image), result.grid, result.model.settings.classes
    label = (
        result.object_class
        if of_class is None
        else require_whole("of_class", of_class, 0, classes - 1)
    )
    split = result.steps.split if split is None else split
    with working(progress, 1):
        begin_stage("Counting", 1)
        numbers = result.numbered(label, split)
    shape = grid.box if grid.box[0] > 1 else grid.frame
    outside = np.pad(result.outside.reshape(shape), 1, constant_values=[(n > 1,) for n in shape])
    sums = tally_objects(
        np.pad(numbers.reshape(shape), 1), outside, image, result, (0,) * len(shape)
    )
    guessed = of_class is None and (result.steps.of_class is None or result.steps.guessed)
    sums, renumbered = without_specks(sums, image, replace(result.steps, split=split))
    specks = len(renumbered) - 1 - sums.shape[1]
    return Objects(
        renumbered[numbers], *tabulate(sums, image, result), label, guessed, split, specks
    )


def without_specks(sums: Doubles, image: Image, steps: Steps) -> tuple[Doubles, Indices]:
    """The sums of the objects that count, and each old number's new one.

    Noise leaves specks of a few pixels, which are as many as the objects but hardly add to them.
    """
    pixels = sums[2 + image.channels]
    kept = np.ones(len(pixels), bool)
    if steps.split and not steps.smallest and len(pixels):
        usual = np.quantile(pixels, 0.5, weights=pixels, method="inverted_cdf")
        kept = pixels >= min(_LARGEST_SPECK, usual * _SPECK ** (2 + (image.grid.box[0] > 1)))
    return sums[:, kept], renumbering(np.append(False, kept))


def tally_objects(
    padded: Indices, outside: Bools, part: Image, result: Segmentation, corner: Sequence[int]
) -> Doubles:
    """(M, N) sums for the objects 1 to N in a `part` of the result's image, which add up over all.

    `padded` and `outside` have one pixel more on every side.
    """
    numbers, count = padded[(slice(1, -1),) * padded.ndim], int(padded.max())
    values = part.calibrated(part.pixels.reshape(*numbers.shape, -1)[inside := numbers > 0])
    totals = [np.bincount(numbers[inside] - 1, each, count) for each in values.T]
    cut = touches(np.pad(numbers, 1), outside)
    shapes = tally_shapes(padded, _spacing(part, result)[0][-padded.ndim :], corner)
    return np.vstack([np.pad(cut, (0, count - len(cut))), *totals, shapes])


def tabulate(
    sums: Doubles, image: Image, result: Segmentation
) -> tuple[dict[str, Array], dict[str, str], tuple[float, ...]]:
    """The `table`, the `units` and the `spacing` of objects, from `tally_objects`."""
    (cut,), totals, sums = np.split(sums, [1, 1 + image.channels])
    (spacing, unit), pixels = _spacing(image, result), sums[1].astype(np.int64)
    shapes = measure_shapes(sums, spacing := spacing[result.grid.box[0] == 1 :])
    table = {
        "object": np.arange(1, len(pixels) + 1),
        **shapes,
        "pixels": pixels,
        "on_border": cut > 0,
    }
    units = {
        name: unit + power
        for name in shapes
        if unit and (power := _POWERS.get(name, "")) is not None
    }
    for channel, total in enumerate(totals):
        ending = f"_{channel}" * (image.channels > 1)
        table |= {f"mean{ending}": total / pixels, f"total{ending}": total}
        units |= {f"mean{ending}": image.value_unit} if image.value_unit else {}
    return table, units, spacing


def _spacing(image: Image, result: Segmentation) -> tuple[tuple[float, ...], str]:
    """(z, y, x), and their unit: "px" if there is no size, and none for an array's `spacing`."""
    known = image if image.pixel_size and image.spacing else result.grid
    if known.spacing is None or (image.path and not known.unit):
        return (image.grid.depth_step, 1, 1), "px"
    return (1, 1, *known.spacing)[-3:], known.unit or ""
