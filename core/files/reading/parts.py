"""Images of any size, which are read from their file only where they are sliced."""

import math
import secrets
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import product
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from ...arrays import Array, Bools
from ...errors import InputError
from ...image import Image
from ...runtime.lazy import Box, Lazy, slices
from ...runtime.limits import IN_PARTS
from ...runtime.tiles import Caches, Pixels, TileCache
from ...settings import require_whole
from .images import image_of, with_pixel_size
from .opening import PathLike, ReadOptions, open_file, reading
from .raster import Raster

MOST_PIXELS = 10**13
_LARGEST_CHUNK = 1 << 27  # pixels


class OpenFile:
    """Stays open while anything refers to it. Another process opens it again, once.

    Attributes:
        caches: Those of the tiles of all its parts together.
    """

    def __init__(
        self, path: Path, dataset: str | int | None, volume: bool, token: str = ""
    ) -> None:
        self.path, self.dataset, self._volume, stack = path, dataset, volume, ExitStack()
        self._token = token or secrets.token_hex()  # so that no worker keeps an earlier run's tiles
        weakref.finalize(self, stack.close)
        self.decoder = stack.enter_context(open_file(path, dataset, volume))
        self.levels, self.caches = self.decoder.levels(), Caches()

    def __reduce__(self) -> Any:
        return _reopened, (self.path, self.dataset, self._volume, self._token)


@lru_cache(1)
def _reopened(*arguments: Any) -> OpenFile:
    return OpenFile(*arguments)


@dataclass(frozen=True)
class FilePart:
    """Some channels and planes of a file, at one level of its pyramid."""

    file: OpenFile = field(repr=False)
    channels: tuple[int, ...] | None
    planes: range
    level: int

    def __reduce__(self) -> Any:
        return FilePart, (self.file, self.channels, self.planes, self.level)

    def image(self) -> Image:
        """With lazy pixels."""
        shape, corner = self._shape[len(self.planes) == 1 :], self._corner[0]
        pixels: Any = Lazy(
            shape, corner.pixels.dtype, self.pixels, corner.pixels.shape[2:], self._cache.tile
        )
        valid: Any = Lazy(shape, np.dtype(bool), self.valid)
        return replace(corner, pixels=pixels, valid=valid)

    def pixels(self, box: Box) -> Array:
        """Of a box."""
        return self._cache.read(box)[0]

    def valid(self, box: Box) -> Bools:
        """Of a box."""
        return self._cache.read(box)[1] if self._corner[1] else np.ones([*map(len, box)], bool)

    @property
    def _shape(self) -> tuple[int, ...]:
        return len(self.planes), *self.file.levels[self.level].frame

    @cached_property
    def _corner(self) -> tuple[Image, bool]:
        """Its first pixel with all that the file says, and whether any pixel can lack data."""
        tiles = self.file.levels[self.level]
        raster = tiles.describe(tiles.read(self.planes[:1], slice(0, 1), slice(0, 1)))
        with reading(self.file.path):
            corner = self._image(raster)
        marked = any(each is not None for each in (raster.opaque, raster.alpha, raster.present))
        return corner, marked or corner.pixels.dtype.kind == "f"

    @cached_property
    def _cache(self) -> TileCache:
        chunks, like = self.file.levels[self.level].chunks, np.asarray(self._corner[0].pixels[0, 0])
        return TileCache(self._read, self._shape, chunks, like, self.file.caches)

    def _read(self, box: Box) -> Pixels:
        (planes, rows, columns), shape = slices(box), [*map(len, box)]
        found = self._image(self.file.levels[self.level].read(self.planes[planes], rows, columns))
        pixels = found.pixels.reshape(*shape, *found.pixels.shape[2:])
        return pixels, None if found.valid.all() else found.valid.reshape(shape)

    def _image(self, raster: Raster) -> Image:
        return image_of(raster, self.channels, self.file.path, self.planes.start, self.file.decoder)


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
    (image,) = open_parts(path, [part], channels, apart, options)
    return image


def open_parts(
    path: PathLike,
    parts: Iterable[int],
    channels: Sequence[int] | None,
    apart: bool,
    options: ReadOptions,
) -> Iterator[Image]:
    """Several of those, which share one open file."""
    file = _open(path, options)
    for part in parts:
        if not (found := _levels(file, part, channels, apart, options, 1)):
            raise InputError(f"cannot read {path} in parts: {IN_PARTS}, if stored in small pieces")
        yield found[0]


def open_pyramid(
    path: PathLike,
    part: int,
    channels: Sequence[int] | None,
    apart: bool,
    options: ReadOptions,
    most: int | None,
) -> list[Image]:
    """One of those and its smaller copies, `most` in all; none if it must be read whole."""
    return _levels(_open(path, options), part, channels, apart, options, most)


def file_part_of(image: Image) -> FilePart | None:
    """That of an image from `open_image`, unless its pixels or its mask have been replaced."""
    one, other = (
        getattr(getattr(each, "read", None), "__self__", None)
        for each in (image.pixels, image.valid)
    )
    return one if isinstance(one, FilePart) and one is other else None


def _open(path: PathLike, options: ReadOptions) -> OpenFile:
    return OpenFile(Path(path).absolute(), options.get("dataset"), options.get("volume", False))


def _levels(
    file: OpenFile,
    part: int,
    channels: Sequence[int] | None,
    apart: bool,
    options: ReadOptions,
    most: int | None,
) -> list[Image]:
    layout, typed, found = file.decoder.layout, options.get("pixel_size"), []
    depth = layout.slices if layout.along_z and not apart else 1
    for level, tiles in enumerate(file.levels[:most]):
        with reading(file.path):
            first = require_whole("plane", part, 0, layout.planes // depth - 1) * depth
            if (size := depth * math.prod(tiles.frame)) > MOST_PIXELS:
                raise InputError(f"its {size:.1e} pixels are over the limit of {MOST_PIXELS:.0e}")
        if math.prod(map(min, tiles.chunks, (depth, *tiles.frame))) > _LARGEST_CHUNK:
            break
        chosen = None if channels is None else tuple(channels)
        image = FilePart(file, chosen, range(first, first + depth), level).image()
        found.append(image if typed is None else with_pixel_size(image, typed))
    return found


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
