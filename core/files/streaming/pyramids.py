"""Writing a picture of any size, band by band, with ever smaller copies for viewers."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ...arrays import Array
from ...image import Image
from ...runtime.lazy import Box, cells_of, even_edges, slices
from ...runtime.work import checkpoint, finish_step, thread_count
from ..display import colour_table
from ..stored.documents import software
from ..writing.encoders.imagej import page_tags
from ..writing.encoding import Picture

_TILE, _BAND, _SHRINK = 512, 8192, 4
_UNITS = {
    "pm": "picometer",
    "Å": "angstrom",
    "nm": "nanometer",
    "µm": "micrometer",
    "mm": "millimeter",
    "cm": "centimeter",
    "m": "meter",
    "in": "inch",
    "ft": "foot",
}


@dataclass(frozen=True)
class Pyramid:
    """One output for all the `images` of a file. `draw` gives a box of one plane of one of them."""

    images: Sequence[Image]
    draw: Callable[[int, Box], Picture]

    @cached_property
    def sample(self) -> Picture:
        """One pixel of it."""
        return self.draw(0, (range(1),) * 3)

    @property
    def strides(self) -> list[int]:
        """Of each level."""
        strides = [1]
        while max(self.images[0].grid.frame) > 2 * _TILE * strides[-1]:
            strides.append(_SHRINK * strides[-1])
        return strides

    @property
    def steps(self) -> int:
        """How often writing it calls `finish_step`."""
        return len(self.images) * self.images[0].grid.box[0] * len(cells_of(self._edges(1)))

    def shape(self, stride: int) -> tuple[int, ...]:
        """(T, C, Z, Y, X)."""
        depth, *frame = self.images[0].grid.box
        return len(self.images), len(self.sample.bands), depth, *(-(-n // stride) for n in frame)

    def bands(self, part: int, z: int, stride: int) -> Iterator[tuple[tuple[slice, ...], Array]]:
        """The place and the values (C, h, w) of each band of one plane, row by row."""
        for cell in cells_of(self._edges(stride)):
            whole = zip(cell, self.images[0].grid.frame, strict=True)
            box = (
                range(at.start * stride, min(size, at.stop * stride), stride) for at, size in whole
            )
            picture = self.draw(part, (range(z, z + 1), *box))
            yield slices(cell), picture.bands
            checkpoint()
            if stride == 1:
                finish_step()

    def _edges(self, stride: int) -> list[list[int]]:
        return even_edges(
            [-(-side // stride) for side in self.images[0].grid.frame], (_TILE, _BAND)
        )


def write_tiff(file: BinaryIO, pyramid: Pyramid) -> None:
    """As tiled OME-TIFF, with the smaller copies in sub-directories."""
    from tifffile import TiffWriter

    image, sample, strides = pyramid.images[0], pyramid.sample, pyramid.strides
    tags = page_tags(sample, image) | {"compression": "zlib", "compressionargs": {"level": 1}}
    tags |= {"contiguous": False, "tile": (_TILE, _TILE), "dtype": sample.values.dtype}
    tags |= {"software": software(), "maxworkers": thread_count(), "buffersize": 1 << 24}
    colour = tags["photometric"] == "rgb"
    notes: dict[str, Any] = {"axes": "TCZYXS" if colour else "TCZYX"}
    for axis, step in zip("ZYX", _spacing(image), strict=True):
        if step:
            notes |= {f"PhysicalSize{axis}": step, f"PhysicalSize{axis}Unit": image.unit}
    if image.layout.interval and len(pyramid.images) > 1:
        notes |= {"TimeIncrement": image.layout.interval, "TimeIncrementUnit": "s"}

    def tiles(shape: tuple[int, ...], stride: int) -> Iterator[Array]:
        for part, channel, z in product(*map(range, shape[:3])):
            for _, band in pyramid.bands(part, z, stride):
                values = np.moveaxis(band, 0, 2) if colour else band[channel]
                yield from (values[:, at : at + _TILE] for at in range(0, band.shape[2], _TILE))

    with TiffWriter(file, bigtiff=True, ome=True) as writer:
        for stride in strides:
            parts, channels, *rest = pyramid.shape(stride)
            shape = (parts, 1, *rest, 3) if colour else (parts, channels, *rest)
            own: Any = (
                {"subfiletype": 1, "metadata": None, "resolution": None}
                if stride > 1
                else {"subifds": len(strides) - 1, "metadata": notes}
            )
            writer.write(tiles(shape, stride), shape=shape, **tags | own)


def write_geotiff(file: BinaryIO, pyramid: Pyramid, scratch: Path) -> None:
    """One picture, tiled and with overviews, in its place on the map."""
    import rasterio
    from rasterio.windows import Window

    from ..writing.encoders.geotiff import open_page

    tiled = {"tiled": True, "blockxsize": _TILE, "blockysize": _TILE}
    with (
        rasterio.Env(GDAL_CACHEMAX=64),
        open_page(str(scratch), pyramid.sample, pyramid.images[0], **tiled) as page,
    ):
        for place, band in pyramid.bands(0, 0, 1):
            page.write(band, window=Window.from_slices(*place))
        page.build_overviews(pyramid.strides[1:])
    with scratch.open("rb") as written:
        shutil.copyfileobj(written, file)
    scratch.unlink()


def write_zarr(folder: Path, pyramid: Pyramid) -> None:
    """As OME-Zarr 0.4, which most viewers read. Axes of length 1 are left out."""
    import zarr

    image, sample = pyramid.images[0], pyramid.sample
    kept = [at for at, size in enumerate(pyramid.shape(1)) if size > 1 or at > 2]
    steps = [image.layout.interval, None, *_spacing(image)]
    units = ["second", None, *[_UNITS.get(image.unit or "")] * 3]
    kinds = ["time", "channel", "space", "space", "space"]
    group, levels = zarr.open_group(folder, mode="w", zarr_format=2), []
    for level, stride in enumerate(pyramid.strides):
        shape = pyramid.shape(stride)
        array = group.create_array(
            str(level),
            shape=[shape[at] for at in kept],
            chunks=[_TILE if at > 2 else 1 for at in kept],
            dtype=sample.values.dtype,
            chunk_key_encoding={"name": "v2", "separator": "/"},
        )
        for part, z in product(range(shape[0]), range(shape[2])):
            for place, band in pyramid.bands(part, z, stride):
                index = part, slice(None), z, *place
                array[tuple(index[at] for at in kept)] = band if 1 in kept else band[0]
        scale = [(steps[at] or 1.0) * (stride if at > 2 else 1) for at in kept]
        levels.append(
            {"path": str(level), "coordinateTransformations": [{"type": "scale", "scale": scale}]}
        )
    axes = [
        {"name": "tczyx"[at], "type": kinds[at]}
        | ({"unit": units[at]} if steps[at] and units[at] else {})
        for at in kept
    ]
    notes: dict[str, Any] = {"multiscales": [{"version": "0.4", "axes": axes, "datasets": levels}]}
    if sample.palette:
        colours = colour_table(sample.palette)[: len(sample.palette)].tolist()
        listed = [{"label-value": label, "rgba": colour} for label, colour in enumerate(colours)]
        notes["image-label"] = {"version": "0.4", "colors": listed}
    group.attrs.update(notes)


def _spacing(image: Image) -> tuple[float | None, ...]:
    if (size := image.pixel_size) is None or size.unit not in _UNITS:
        return None, None, None
    return image.slice_spacing, size.height, size.width
