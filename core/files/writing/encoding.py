"""A plane to be written, and the choice of its writer."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from ...arrays import Array
from ...image import Image, MapPlacement
from ..stored.documents import DocumentKind

LABELS = DocumentKind("labels", 1)


class Picture(NamedTuple):
    """One plane to write.

    Attributes:
        values: Bytes, (H, W) or (H, W, 3); 32-bit numbers of objects; or floats from 0 to 1,
            (H, W) or (K, H, W).
        palette: The colours of the values, if they are labels. 255 is then no data.
        notes: JSON to store beside labels, by which they are later known as this program's.
    """

    values: Array
    palette: tuple[str, ...] = ()
    notes: bytes = b""

    @property
    def bands(self) -> Array:
        """(C, H, W)."""
        if self.values.ndim == 2:
            return self.values[None]
        return self.values if self.values.dtype.kind == "f" else np.moveaxis(self.values, 2, 0)


AddPlane = Callable[[Picture, Image], None]
"""Writes one more plane, sized and placed as the image's plane that it was made from."""


def open_writer(
    file: BinaryIO, target: Path, image: Image, most: int
) -> AbstractContextManager[AddPlane]:
    """For a `file` of at `most` so many planes, that will be called `target`."""
    tiff = "geotiff" if isinstance(image.placement, MapPlacement) else "imagej"
    name = {".png": "png", ".gz": "nifti", ".tif": tiff}[target.suffix]
    writer: AbstractContextManager[AddPlane] = import_module(
        f".encoders.{name}", __package__
    ).open_writer(file, most)
    return writer


def layout_of(planes: list[Image]) -> tuple[int, int] | None:
    """The frames and slices that some planes of a file fill without a gap, if they do."""
    first, count, slices = planes[0].plane, len(planes), planes[0].layout.slices
    if [each.plane for each in planes] != list(range(first, first + count)):
        return None
    if first % slices + count <= slices:
        return 1, count
    return None if first % slices or count % slices else (count // slices, slices)


def without_pixels(image: Image) -> Image:
    """All that is known of an image, to keep until its stack is complete."""
    empty = np.broadcast_to(False, image.shape)
    return replace(image, pixels=empty, valid=empty)
