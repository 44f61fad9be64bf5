"""A picture or a volume from a file, with all that the file says about it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .arrays import Array, Bools, Doubles
from .grid import Grid

Calibration = Callable[[Doubles], Array]
"""From one channel's stored values to the quantity that they stand for."""


class PixelSize(NamedTuple):
    """The sides of one pixel in `unit`: "nm", "µm", "mm" and so on, or a map's "m", "ft" or "°"."""

    width: float
    height: float
    unit: str

    @property
    def area(self) -> float:
        """Of one pixel, in `unit` squared."""
        return self.width * self.height


class Layout(NamedTuple):
    """How a file's planes are arranged. They are numbered slice by slice, and frame by frame.

    Attributes:
        slices: The planes in each frame.
        frames: The time points, or the positions on any other axis.
        along_z: Whether the slices are known to lie along Z. If not, they are unnamed pages.
        interval: The seconds from one frame to the next, if known.
    """

    slices: int = 1
    frames: int = 1
    along_z: bool = False
    interval: float | None = None

    @property
    def planes(self) -> int:
        """In all frames together."""
        return self.slices * self.frames


class MapPlacement(NamedTuple):
    """Where an image lies on the Earth, as the keywords that put a rasterio file there."""

    keywords: dict[str, Any]


class ScannerPlacement(NamedTuple):
    """Where a volume lies in a scanner, as a NIfTI header that holds nothing but its geometry."""

    header: Any


@dataclass(frozen=True, eq=False)
class Image:
    """Pixels at their full bit depth, and which of them hold data.

    Attributes:
        pixels: (H, W), or (Z, H, W) for a volume, and then channels if there are several.
        valid: False where a pixel is transparent, not finite or marked as no data.
        planes: The number of planes in the file, which `layout` arranges.
        plane: Which of them this is, or is the first of this volume.
        path: The file or the folder, if there is one.
        channel_names: One for each channel, if it was read from a file.
        pixel_size: Its calibration, if it has one.
        placement: Where it lies on the map or in the scanner, if the file says.
        slice_spacing: The distance between slices, in the pixel size's unit or in pixel widths.
        size_source: Where the pixel size came from, or why there is none, in a few words.
        calibration: One for each channel, if the stored values stand for others.
        value_unit: That of the calibrated values, if it is known.
        datasets: The names of the file's images, if it has several.
        dataset: Which of them this is.
        has_alpha: Whether one channel more, which is taken for transparency, could be chosen.
    """

    pixels: Array
    valid: Bools
    planes: int = 1
    plane: int = 0
    path: Path | None = None
    channel_names: tuple[str, ...] = ()
    pixel_size: PixelSize | None = None
    placement: MapPlacement | ScannerPlacement | None = None
    layout: Layout = Layout()  # noqa: RUF009 - it is immutable
    slice_spacing: float | None = None
    size_source: str = ""
    calibration: tuple[Calibration, ...] = ()
    value_unit: str = ""
    datasets: tuple[str, ...] = ()
    dataset: str | None = None
    has_alpha: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        """(H, W) or (Z, H, W), whatever the number of channels."""
        return self.valid.shape

    @property
    def channels(self) -> int:
        """How many channels `pixels` has."""
        return self.pixels.shape[-1] if self.pixels.ndim > self.valid.ndim else 1

    @property
    def frames(self) -> int:
        """The number of time points in the file."""
        return self.layout.frames

    @property
    def frame(self) -> int:
        """Which of them this is from."""
        return self.plane // self.layout.slices

    @property
    def unit(self) -> str | None:
        """That of `spacing`, if it is known."""
        return self.pixel_size.unit if self.pixel_size else None

    @property
    def spacing(self) -> tuple[float, ...] | None:
        """The distance between pixels along each axis of `shape`, if all are known."""
        width, height, _ = self.pixel_size or (1.0, 1.0, None)
        if len(self.shape) == 3 and self.slice_spacing:
            return self.slice_spacing, height, width
        if self.pixel_size is None or self.shape[:-2] not in ((), (1,)):
            return None
        return (width, height, width)[-len(self.shape) :]

    @property
    def grid(self) -> Grid:
        """Its shape, with its spacing if that is known."""
        return Grid(self.shape, self.spacing, self.unit if self.spacing else None)

    def slices(self) -> list["Image"]:
        """Each plane of a volume, sharing its memory; or else the picture itself."""
        if len(self.shape) < 3:
            return [self]
        return [
            replace(self, pixels=pixels, valid=valid, plane=self.plane + z)
            for z, (pixels, valid) in enumerate(zip(self.pixels, self.valid, strict=True))
        ]

    def calibrated(self, pixels: Array) -> Array:
        """(..., C) what stored `pixels` (..., C) stand for."""
        if not self.calibration:
            return pixels
        channels = zip(self.calibration, np.moveaxis(pixels, -1, 0), strict=True)
        with np.errstate(all="ignore"):
            return np.stack([convert(each.astype(np.float64)) for convert, each in channels], -1)
