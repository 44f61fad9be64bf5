"""What every decoder hands to the reader, and the rules that they share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Bools
from ..errors import InputError
from ..image import PixelSize, Placement

MAX_PIXELS = 500_000_000
"""The most pixels in one plane."""

MAX_VALUES = 4 * MAX_PIXELS
"""The most pixels times channels in one plane."""

RGB_NAMES = ("Red", "Green", "Blue")

# For each EXIF orientation: whether to transpose, then the step along rows and along columns.
_TURNS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


@dataclass(frozen=True, eq=False)
class Raster:
    """One decoded plane.

    Attributes:
        samples: (H, W, C) as a viewer shows them, without alpha.
        opaque: (H, W), False where fully transparent; None if the file has no transparency.
        indices: (H, W) the palette entries behind `samples`, if the file has a palette.
        no_data: The value that stands for a missing sample.
        names: Of the first channels, as far as the file names them.
        notes: The JSON text that this program leaves in its own files.
    """

    samples: Array
    opaque: Bools | None = None
    indices: Array | None = None
    no_data: float | None = None
    names: tuple[str, ...] = ()
    pixel_size: PixelSize | None = None
    placement: Placement = ()
    notes: str = ""

    def upright(self, orientation: object) -> "Raster":
        """Turned as an EXIF or TIFF orientation asks. An unknown one changes nothing."""
        if not isinstance(orientation, int) or orientation not in _TURNS:
            return self
        transpose, down, across = _TURNS[orientation]

        def turn(array: Array) -> Array:
            return (array.swapaxes(0, 1) if transpose else array)[::down, ::across]

        size = self.pixel_size
        return replace(
            self,
            samples=turn(self.samples),
            opaque=None if self.opaque is None else turn(self.opaque),
            indices=None if self.indices is None else turn(self.indices),
            pixel_size=PixelSize(size.height, size.width, size.unit)
            if size and transpose
            else size,
        )


class Decoder(NamedTuple):
    """An open file: how many planes it has, and the function that decodes one of them."""

    total: int
    decode: Callable[[int], Raster]


def check_size(height: int, width: int, channels: int) -> None:
    """Refuse a plane from its header's figures, before any memory is spent on it."""
    if height * width * channels == 0:
        raise InputError("the image has no pixels")
    if height * width > MAX_PIXELS:
        raise InputError(
            f"{width}×{height} pixels is over the limit of {MAX_PIXELS // 10**6} Mpixels"
        )
    if height * width * channels > MAX_VALUES:
        raise InputError(
            f"{width}×{height} pixels in {channels} channels is over the limit of "
            f"{MAX_VALUES // 10**6} million values"
        )


def split_alpha(samples: Array) -> Raster:
    """From grey, grey and alpha, RGB or RGBA, told apart by their number of channels."""
    samples = np.atleast_3d(samples)
    names = RGB_NAMES if samples.shape[2] > 2 else ()
    if samples.shape[2] % 2:
        return Raster(samples, names=names)
    return Raster(samples[..., :-1], samples[..., -1] > 0, names=names)


def is_grey(colours: Array) -> bool:
    """Whether all channels, along the last axis, are equal."""
    return all(np.array_equal(colours[..., 0], other) for other in np.moveaxis(colours, -1, 0)[1:])
