"""Images of any size, which are read from their file only where they are sliced."""

import math
import weakref
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np

from ..arrays import Array, Bools
from ..errors import InputError
from ..image import Image
from ..runtime.lazy import Box, Lazy, slices
from ..runtime.limits import IN_PARTS
from ..runtime.tiles import Pixels, TileCache
from ..settings import require_whole
from .opening import PathLike, ReadOptions, open_file, reading
from .reading import image_of, with_pixel_size

MOST_PIXELS = 10**13
_LARGEST_CHUNK = 1 << 27  # pixels


class Address(NamedTuple):
    """Which pixels of which file, as it was at a time. They are the same on any machine."""

    path: Path
    modified: int
    dataset: str | int | None
    channels: tuple[int, ...] | None
    planes: range
    level: int


class OpenFile:
    """Stays open while anything refers to it. It is pickled as its address."""

    def __init__(self, address: Address) -> None:
        self.address, stack = address, ExitStack()
        weakref.finalize(self, stack.close)
        self._file = stack.enter_context(open_file(address.path, address.dataset))
        tiles = self._tiles = self._file.levels()[address.level]
        raster = tiles.describe(tiles.read(address.planes[:1], slice(0, 1), slice(0, 1)))
        with reading(address.path):
            self.corner = image_of(
                raster, address.channels, address.path, address.planes.start, self._file
            )
        marked = any(each is not None for each in (raster.opaque, raster.alpha, raster.present))
        self.has_gaps = marked or self.corner.pixels.dtype.kind == "f"
        self.shape = len(address.planes), *tiles.frame
        self.cache = TileCache(
            self._read, self.shape, tiles.chunks, np.asarray(self.corner.pixels[0, 0])
        )

    def __reduce__(self) -> Any:
        return _reopened, (self.address,)

    def pixels(self, box: Box) -> Array:
        """Of a box."""
        return self.cache.read(box)[0]

    def valid(self, box: Box) -> Bools:
        """Of a box."""
        return self.cache.read(box)[1]

    def _read(self, box: Box) -> Pixels:
        planes, rows, columns = slices(box)
        raster = self._tiles.read(self.address.planes[planes], rows, columns)
        found, shape = (
            image_of(raster, self.address.channels, self.address.path, 0, self._file),
            [*map(len, box)],
        )
        pixels = found.pixels.reshape(*shape, *found.pixels.shape[2:])
        return pixels, None if found.valid.all() else found.valid.reshape(shape)


@lru_cache(1)
def _reopened(address: Address) -> OpenFile:
    return OpenFile(address)


def open_image(
    path: PathLike,
    part: int = 0,
    channels: Sequence[int] | None = None,
    *,
    apart: bool = False,
    **options: Unpack[ReadOptions],
) -> Image:
    """An image whose `pixels` are read only where they are sliced, for `fit` and `stream`.

    Args:
        part: Which volume of a file with a Z axis or, if its planes are `apart`, which plane.

    Raises:
        InputError: The file cannot be read in parts.
    """
    if not (found := open_pyramid(path, part, channels, apart, 1, **options)):
        raise InputError(f"cannot read {path} in parts: {IN_PARTS}, if stored in small pieces")
    return found[0]


def open_pyramid(
    path: PathLike,
    part: int,
    channels: Sequence[int] | None,
    apart: bool,
    most: int | None = None,
    **options: Unpack[ReadOptions],
) -> list[Image]:
    """That image and up to `most` of its copies, ever smaller; none if it must be read whole."""
    dataset, typed, found = options.get("dataset"), options.get("pixel_size"), []
    with open_file(path, dataset, options.get("volume", False)) as file:
        layout, levels = file.layout, file.levels()[:most]
    depth = layout.slices if layout.deep and not apart else 1
    with reading(path):
        first = require_whole("plane", part, 0, layout.planes // depth - 1) * depth
        if levels and (size := depth * math.prod(levels[0].frame)) > MOST_PIXELS:
            raise InputError(f"its {size:.1e} pixels are over the limit of {MOST_PIXELS:.0e}")
    for level, tiles in enumerate(levels):
        if math.prod(map(min, tiles.chunks, (depth, *tiles.frame))) > _LARGEST_CHUNK:
            break
        where = Path(path).absolute(), Path(path).stat().st_mtime_ns, dataset
        opened = OpenFile(
            Address(
                *where,
                None if channels is None else tuple(channels),
                range(first, first + depth),
                level,
            )
        )
        shape, corner = opened.shape[depth == 1 :], opened.corner
        pixels: Any = Lazy(
            shape, corner.pixels.dtype, opened.pixels, corner.pixels.shape[2:], opened.cache.tile
        )
        valid: Any = Lazy(shape, np.dtype(bool), opened.valid if opened.has_gaps else _everywhere)
        image = replace(corner, pixels=pixels, valid=valid, layout=layout)
        found.append(image if typed is None else with_pixel_size(image, typed))
    return found


def address_of(image: Image) -> Address | None:
    """That of an image from `open_image`."""
    opened = getattr(getattr(image.pixels, "read", None), "__self__", None)
    return opened.address if isinstance(opened, OpenFile) else None


def part_of(image: Image, box: Box) -> Image:
    """A box of any image, in memory."""
    window = slices(box)[-len(image.shape) :]
    return replace(image, pixels=image.pixels[window], valid=image.valid[window])


def glimpse(image: Image) -> Image:
    """A few small boxes from all over any image, side by side: enough to tell its range."""
    depth, *frame = image.grid.box
    places = [
        np.unique(np.linspace(0, size - min(size, 64), 6).astype(int)).tolist() for size in frame
    ]
    corners = list(product(*places))
    planes = np.linspace(0, depth - 1, len(corners) + 2)[1:-1].astype(int).tolist()
    parts = [
        part_of(
            image,
            (
                range(z, z + 1),
                *(range(at, min(at + 64, size)) for at, size in zip(corner, frame, strict=True)),
            ),
        ).slices()[0]
        for z, corner in zip(planes, corners, strict=True)
    ]
    return replace(
        image,
        pixels=np.hstack([each.pixels for each in parts]),
        valid=np.hstack([each.valid for each in parts]),
    )


def _everywhere(box: Box) -> Bools:
    return np.ones([*map(len, box)], bool)
