"""What every decoder hands to the reader, and the rules that they share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Array, Bools
from ...errors import InputError
from ...image import Calibration, Layout, MapPlacement, PixelSize, ScannerPlacement
from ...runtime.limits import IN_PARTS, require_memory
from .sizes import Scale

MAX_PIXELS = 500_000_000
"""The most pixels in one plane."""

MAX_VALUES = 4 * MAX_PIXELS
"""The most pixels times channels in one plane."""

MAX_PLANES = 1_000_000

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
        opaque: (H, W), False where the pixel holds no data in any channel; None if all do.
        alpha: (H, W) the band that the file takes for transparency, which is 0 where clear.
        present: (H, W, C), False where that channel has no data; None if all have.
        indices: (H, W) the palette entries behind `samples`, if the file has a palette.
        names: Of the first channels, as far as the file names them.
        notes: The JSON text that this program leaves in its own files.

    The rest are as in `Image`.
    """

    samples: Array
    opaque: Bools | None = None
    alpha: Array | None = None
    present: Bools | None = None
    indices: Array | None = None
    names: tuple[str, ...] = ()
    scale: Scale = Scale()  # noqa: RUF009 - it is immutable
    placement: MapPlacement | ScannerPlacement | None = None
    calibration: tuple[Calibration, ...] = ()
    value_unit: str = ""
    notes: str = ""

    @property
    def shown(self) -> Bools:
        """(H, W), False where the file is transparent or has no data in any channel."""
        shown = np.ones(self.samples.shape[:2], bool) if self.alpha is None else self.alpha > 0
        return shown if self.opaque is None else shown & self.opaque

    def upright(self, orientation: object) -> "Raster":
        """Turned as an EXIF or TIFF orientation asks. An unknown one changes nothing."""
        if not isinstance(orientation, int) or orientation not in _TURNS:
            return self
        transpose, down, across = _TURNS[orientation]
        turned: dict[str, Any] = {
            name: (array.swapaxes(0, 1) if transpose else array)[::down, ::across]
            for name, array in vars(self).items()
            if isinstance(array, np.ndarray)
        }
        if transpose and (size := self.scale.pixel_size):
            exchanged = PixelSize(size.height, size.width, size.unit)
            turned["scale"] = self.scale._replace(pixel_size=exchanged)
        return replace(self, **turned)


class Tiles(NamedTuple):
    """How parts of an image's planes are read, at one level of its pyramid.

    Attributes:
        frame: The height and the width of a plane.
        chunks: The planes, rows and columns that are stored together.
        read: Gives some rows and columns of some planes, each plane beneath the last.
        describe: Adds what the file says of its pixels.
    """

    frame: tuple[int, ...]
    chunks: tuple[int, ...]
    read: Callable[[range, slice, slice], Raster]
    describe: Callable[[Raster], Raster] = replace


class Decoder(NamedTuple):
    """An open image: how its planes are arranged, and the function that decodes one of them.

    Attributes:
        files: Lists those that it reads besides the one that was opened, or within a folder.
        levels: Those of its pyramid, the whole size first; none if it cannot be read in parts.
        datasets, dataset: As in `Image`.
    """

    layout: Layout
    decode: Callable[[int], Raster]
    files: Callable[[], Iterable[Path]] = tuple
    levels: Callable[[], Sequence[Tiles]] = tuple
    datasets: tuple[str, ...] = ()
    dataset: str | None = None


Datasets = Mapping[str, Callable[[], Decoder]]
"""The images in a file that can hold several, by name, with the likeliest to be wanted first."""


def check_size(height: int, width: int, channels: int) -> None:
    """Refuse a plane from its header's figures, before any memory is spent on it."""
    if height * width * channels == 0:
        raise InputError("the image has no pixels")
    if height * width > MAX_PIXELS:
        raise InputError(
            f"{width}×{height} pixels is over the limit of {MAX_PIXELS // 10**6} Mpixels "
            f"({IN_PARTS})"
        )
    if height * width * channels > MAX_VALUES:
        raise InputError(
            f"{width}×{height} pixels in {channels} channels is over the limit of "
            f"{MAX_VALUES // 10**6} million values"
        )
    require_memory(height * width, channels + 1)


def split_alpha(samples: Array) -> Raster:
    """From grey, grey and alpha, RGB or RGBA, told apart by their number of channels."""
    samples = np.atleast_3d(samples)
    names = RGB_NAMES if samples.shape[2] > 2 else ()
    if samples.shape[2] % 2:
        return Raster(samples, names=names)
    return Raster(samples[..., :-1], alpha=samples[..., -1], names=names)


def from_palette(indices: Array, palette: Array) -> Raster:
    """From (H, W) entries of a palette (N, 3). A palette of greys gives one channel."""
    if is_grey(palette):
        return Raster(palette[:, :1][indices], indices=indices)
    return Raster(palette[indices], indices=indices, names=RGB_NAMES)


def is_grey(colours: Array) -> bool:
    """Whether all channels, along the last axis, are equal."""
    return all(np.array_equal(colours[..., 0], other) for other in np.moveaxis(colours, -1, 0)[1:])
