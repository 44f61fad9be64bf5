"""The separate objects of a class, and a table of their measures."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, Indices
from .image import Image
from .measures.shapes import measure_shapes, touches
from .result import Segmentation
from .runtime.work import ProgressCallback, begin_stage, working
from .settings import require_whole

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
    """

    labels: Indices
    table: dict[str, Array]
    units: dict[str, str]
    spacing: tuple[float, ...]
    of_class: int | None
    guessed: bool
    split: bool

    def __len__(self) -> int:
        return len(self.table["object"])

    @property
    def description(self) -> str:
        """How many there are, and of what."""
        return self.describe(len(self))

    def describe(self, count: int) -> str:
        """The same of so many objects like these."""
        words = f"{count:,} object{'s' * (count != 1)}"
        if self.of_class is None:
            return words
        split = "touching ones split" if self.split else "not split"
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
    spacing, unit = _spacing(image, result)
    shapes = measure_shapes(numbers.reshape(shape), spacing := spacing[-len(shape) :])
    owners = numbers[inside := numbers > 0] - 1
    pixels = np.bincount(owners)
    table: dict[str, Array] = {"object": np.arange(1, len(pixels) + 1), **shapes, "pixels": pixels}
    table["on_border"] = touches(numbers, result.outside)
    units = {
        name: unit + power
        for name in shapes
        if unit and (power := _POWERS.get(name, "")) is not None
    }
    values = image.calibrated(image.pixels.reshape(*grid.shape, -1)[inside])
    for channel, each in enumerate(values.T):
        ending, total = f"_{channel}" * (image.channels > 1), np.bincount(owners, each)
        table |= {f"mean{ending}": total / pixels, f"total{ending}": total}
        units |= {f"mean{ending}": image.value_unit} if image.value_unit else {}
    guessed = of_class is None and (result.steps.of_class is None or result.steps.guessed)
    return Objects(numbers, table, units, spacing, label, guessed, split)


def _spacing(image: Image, result: Segmentation) -> tuple[tuple[float, ...], str]:
    """(z, y, x), and their unit: "px" if there is no size, and none for an array's `spacing`."""
    known = image if image.pixel_size and image.spacing else result.grid
    if known.spacing is None or (image.path and not known.unit):
        return (image.grid.depth_step, 1, 1), "px"
    return (1, 1, *known.spacing)[-3:], known.unit or ""
