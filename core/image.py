"""One plane of an image file, as the models see it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from .arrays import Array, Bools
from .grid import Grid

Placement = tuple[tuple[int, int, int, Any], ...]
"""The GeoTIFF tags that put an image on the map: the code, type, count and value of each."""


class PixelSize(NamedTuple):
    """The sides of one pixel in `unit`: "nm", "µm", "mm" and so on, or a map's "m", "ft" or "°"."""

    width: float
    height: float
    unit: str

    @property
    def area(self) -> float:
        """Of one pixel, in `unit` squared."""
        return self.width * self.height


@dataclass(frozen=True, eq=False)
class Image:
    """Pixels at full depth, and which of them hold data.

    Attributes:
        pixels: (H, W) or (H, W, C), upright, without alpha.
        valid: (H, W), False where a pixel is transparent, not finite or marked as no data.
        planes: The number of pages or slices in the file.
        plane: Which of them this is.
        path: The file, if there is one.
        channel_names: One for each channel, if it was read from a file.
        pixel_size: Its calibration, if the file has one.
        placement: Where it lies on the map; empty if the file does not say.
    """

    pixels: Array
    valid: Bools
    planes: int = 1
    plane: int = 0
    path: Path | None = None
    channel_names: tuple[str, ...] = ()
    pixel_size: PixelSize | None = None
    placement: Placement = ()

    @property
    def shape(self) -> tuple[int, ...]:
        """(H, W), whatever the number of channels."""
        return self.valid.shape

    @property
    def grid(self) -> Grid:
        """Its shape, with its pixel size if that is known."""
        if (size := self.pixel_size) is None:
            return Grid(self.shape)
        return Grid(self.shape, (size.height, size.width)[-len(self.shape) :], size.unit)

    @property
    def channels(self) -> int:
        """How many channels `pixels` has."""
        return self.pixels.shape[2] if self.pixels.ndim == 3 else 1
