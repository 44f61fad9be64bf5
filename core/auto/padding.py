"""The margins of a vast image: found in its overview, and drawn exactly by their values."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Bools
from ..errors import InputError
from ..grid import Grid
from ..numerics.sampling import Sampler
from ..runtime.lazy import Box
from ..runtime.margins import pixel_keys, without_margins
from ..runtime.source import Source

_COMMON = 0.05  # of the margins' pixels have a value that they are filled with


class Padding(NamedTuple):
    """What every `stride`-th pixel of some `planes` tells of those around it.

    Attributes:
        sure: Where they are all margin.
        near: Where those that have one of the `fills` are.
    """

    planes: Array
    stride: int
    sure: Bools
    near: Bools
    fills: Array

    def covers(self, box: Box, pixels: Array) -> Bools:
        """Which pixels of a box are margin."""
        before = (self.planes.searchsorted(box[0], "right") - 1).clip(0)
        after = self.planes.searchsorted(box[0]).clip(max=len(self.planes) - 1)
        rows, columns = (
            ((np.arange(at.start, at.stop, at.step) + self.stride // 2) // self.stride).clip(
                max=size - 1
            )
            for at, size in zip(box[1:], self.near.shape[1:], strict=True)
        )
        if not pixels.size:
            return np.zeros(pixels.shape[:-1], bool)
        window = slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
        near = self.near[before, *window] | self.near[after, *window]
        if not near.any():
            return np.zeros(pixels.shape[:-1], bool)
        sure = self.sure[before, *window] & self.sure[after, *window]
        near, sure = (
            each.take(rows - rows[0], 1).take(columns - columns[0], 2) for each in (near, sure)
        )
        return np.asarray(sure | near & np.isin(pixel_keys(pixels), self.fills))


def without_padding(source: Source) -> tuple[Source, Bools | None]:
    """As `without_margins`, but the margins that it gives are those of the overview."""
    from scipy import ndimage

    try:
        stride, planes, (pixels, valid, _) = Sampler([source], None).overview
    except InputError:  # it holds no data
        return source, None
    margins = without_margins(
        Source(pixels, Grid(valid.shape), None if valid.all() else valid), True
    )[1]
    if margins is None:
        return source, None
    square = np.ones((1, 3, 3), bool)
    values, counts = np.unique(pixel_keys(pixels)[margins], return_counts=True)
    sure = ndimage.binary_erosion(margins, square, border_value=1)
    near, fills = ndimage.binary_dilation(margins, square), values[counts > _COMMON * counts.sum()]
    return replace(source, padding=Padding(planes[:, 1], stride, sure, near, fills).covers), margins
