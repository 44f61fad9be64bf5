"""The standardised pixels that every method works on."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, Bools, Floats, Labels
from ..grid import Grid
from .blocks import Window
from .source import Source
from .units import Units


@dataclass(frozen=True, eq=False)
class Scene:
    """A block (H, W) or (D, H, W) of an image, or N such samples of one or several.

    The arrays are C-contiguous and writeable, as kernels want.

    Attributes:
        values: (C, ...), centred and of about unit spread; 0 where not valid.
        scribbles: The painted classes, on valid pixels only, or None.
        grid: That of the whole image.
        corners: (..., 3) the plane, row and column at which each plane of the scene starts.
        wanted: The part of a block whose results will be used; None for all of it.
    """

    values: Floats
    valid: Bools
    scribbles: Labels | None
    grid: Grid
    corners: Array
    wanted: Window | None = None

    @classmethod
    def read(
        cls, source: Source, units: Units, window: Window, wanted: Window | None = None
    ) -> "Scene":
        """A window of the source's box."""
        pixels, valid, scribbles = source.read(window)
        corners = np.zeros((source.grid.box[0], 3), np.intp)
        corners[:, 0] = np.arange(len(corners))
        values = units.standardise(pixels, valid)
        return cls(values, valid, scribbles, source.grid, _moved(corners, window), wanted)

    @property
    def places(self) -> tuple[Array, Array]:
        """Each pixel's row and column in the image, as two arrays that broadcast to the scene."""
        top, left = (self.corners[..., axis, None, None] for axis in (1, 2))
        height, width = self.valid.shape[-2:]
        return top + np.arange(height)[:, None], left + np.arange(width)

    def crop(self, window: Window) -> "Scene":
        """A copy of part of the scene."""
        scribbles = None if self.scribbles is None else self.scribbles[window].copy()
        values, valid = self.values[:, *window].copy(), self.valid[window].copy()
        return Scene(values, valid, scribbles, self.grid, _moved(self.corners, window))

    def planes(self) -> list["Scene"]:
        """Each of the sampled windows or boxes, as a block."""
        whole = [slice(None)] * (self.valid.ndim - 1)
        return [self.crop((at, *whole)) for at in range(len(self.valid))]

    def with_values(self, values: Floats) -> "Scene":
        """The same pixels on another scale."""
        return replace(self, values=values)

    def unpainted(self) -> "Scene":
        """The same pixels without their strokes."""
        return replace(self, scribbles=None)


def _moved(corners: Array, window: Window) -> Array:
    return np.asarray(corners[window[:-2]] + (0, window[-2].start or 0, window[-1].start or 0))
