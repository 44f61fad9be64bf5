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
from typing import Any, Unpack, cast

import numpy as np

from ...arrays import Array, Bools
from ...errors import InputError
from ...image import Image
from ...runtime.lazy import Box, Lazy, slices
from ...runtime.limits import IN_PARTS
from ...runtime.tiles import Caches, Pixels, TileCache
from ...settings import require_whole
from .images import Header, image_of, with_pixel_size
from .opening import PathLike, ReadOptions, open_file, reading
from .raster import Raster

_MOST_PIXELS = 10**13
_LARGEST_CHUNK = 1 << 27  # pixels
_GLIMPSES, _GLIMPSE_SIDE = 6, 64  # along each axis


class OpenFile:
    """A file's header and, if it can be read in parts, the means to read them.

    Such a file stays open while anything refers to it, and another process opens it again, once.
    Any other is closed at once, since its decoder may hold all of its pixels.

    Attributes:
        levels: Those of its pyramid, the whole size first; none if it must be read whole.
        caches: Those of the tiles of all its parts together.
    """

    def __init__(self, path: PathLike, options: ReadOptions, token: str = "") -> None:
        self.path, self.options, self.caches = path, options, Caches()
        self._token = token or secrets.token_hex()  # so that no worker keeps an earlier run's tiles
        with ExitStack() as stack:
            file = stack.enter_context(
                open_file(path, options.get("dataset"), options.get("volume", False))
            )
            self.header = Header(Path(path).absolute(), file.layout, file.datasets, file.dataset)
            self.levels = file.levels()
            if self.levels:
                weakref.finalize(self, stack.pop_all().close)

    def __reduce__(self) -> Any:
        return _reopened, (self.header.path, tuple(self.options.items()), self._token)


@lru_cache(1)
def _reopened(path: Path, options: tuple[Any, ...], token: str) -> OpenFile:
    return OpenFile(path, cast(ReadOptions, dict(options)), token)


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
        return image_of(raster, self.channels, self.planes.start, self.file.header)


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
    (image,) = open_parts(OpenFile(Path(path).absolute(), options), [part], channels, apart)
    return image


def open_parts(
    file: OpenFile, parts: Iterable[int], channels: Sequence[int] | None, apart: bool
) -> Iterator[Image]:
    """As `open_image`, for several parts of one file."""
    for part in parts:
        if (image := next(open_pyramid(file, part, channels, apart), None)) is None:
            raise InputError(
                f"cannot read {file.path} in parts: {IN_PARTS}, if stored in small pieces"
            )
        yield image


def open_pyramid(
    file: OpenFile, part: int, channels: Sequence[int] | None, apart: bool
) -> Iterator[Image]:
    """One part and then its smaller copies; nothing if the file must be read whole."""
    layout, typed = file.header.layout, file.options.get("pixel_size")
    depth = layout.slices if layout.along_z and not apart else 1
    chosen = None if channels is None else tuple(channels)
    for level, tiles in enumerate(file.levels):
        with reading(file.path):
            first = require_whole("plane", part, 0, layout.planes // depth - 1) * depth
            if (size := depth * math.prod(tiles.frame)) > _MOST_PIXELS:
                raise InputError(f"its {size:.1e} pixels are over the limit of {_MOST_PIXELS:.0e}")
        if math.prod(map(min, tiles.chunks, (depth, *tiles.frame))) > _LARGEST_CHUNK:
            return
        image = FilePart(file, chosen, range(first, first + depth), level).image()
        yield image if typed is None else with_pixel_size(image, typed)


def file_part_of(image: Image) -> FilePart | None:
    """That of an image from `open_image`, unless its pixels or its mask have been replaced."""
    one, other = (
        getattr(getattr(each, "read", None), "__self__", None)
        for each in (image.pixels, image.valid)
    )
    return one if isinstance(one, FilePart) and one is other else None


def part_of(image: Image, box: Box) -> Image:
    """A box of any image, in memory."""
    window = slices(box)[-len(image.shape) :]
    return replace(image, pixels=image.pixels[window], valid=image.valid[window])


def glimpse(image: Image) -> Image:
    """A few small boxes from all over any image, side by side: enough to tell its range."""
    depth, *frame = image.grid.box
    spans = []
    for size in frame:
        side = min(size, _GLIMPSE_SIDE)
        starts = np.unique(np.linspace(0, size - side, _GLIMPSES).astype(int)).tolist()
        spans.append([range(start, start + side) for start in starts])
    windows = list(product(*spans))
    planes = np.linspace(0, depth - 1, len(windows) + 2)[1:-1].astype(int).tolist()
    parts = [
        part_of(image, (range(z, z + 1), *window)).slices()[0]
        for z, window in zip(planes, windows, strict=True)
    ]
    return replace(
        image,
        pixels=np.hstack([each.pixels for each in parts]),
        valid=np.hstack([each.valid for each in parts]),
    )
