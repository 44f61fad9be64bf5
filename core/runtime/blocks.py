"""The one driver: it cuts an image into blocks, runs them on threads and stitches the results."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product
from typing import Annotated, Any, NamedTuple, Protocol

from ..arrays import Array
from ..files.stored.tags import stored
from .work import in_parallel

Window = tuple[Any, ...]
"""Part of an array: a slice for each axis, or a number for an axis of which one plane is taken."""

_MOST_STRETCH = 16
_DEEP_SIDE, _DEEP_HALO = 160, 16
_PIXELS_UNDER_WAY = 1 << 25  # larger blocks take turns, and share their own work among the threads


class Sink(Protocol):
    """Where results go: anything that takes an assignment to a slice."""

    def __setitem__(self, window: Any, values: Array, /) -> None: ...


class Block(NamedTuple):
    """A piece of an image.

    Attributes:
        core: Its own pixels.
        window: These and a halo, where the image has one.
        inner: The core's place in the window.
    """

    core: Window
    window: Window
    inner: Window

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the window."""
        return tuple(at.stop - at.start for at in self.window if isinstance(at, slice))


@stored("cutting")
@dataclass(frozen=True)
class Cutting:
    """How an image is cut into nearly equal blocks. Those of a thin image are longer.

    Attributes:
        side: The most pixels along a core.
        halo: How far a result depends on the pixels around it.
        alike: Whether halos grow until all windows have one shape.
        multiple: Cores start at multiples of this, for methods that work on coarser grids too.
        axes: How many of the last axes a block spans. On the others, it holds one plane.
    """

    side: Annotated[int, range(8, 1 << 20)]
    halo: Annotated[int, range(1 << 16)] = 0
    alike: bool = False
    multiple: Annotated[int, range(1, 1 << 12)] = 1
    axes: Annotated[int, range(2, 4)] = 2

    def reaching(self, halo: int) -> "Cutting":
        """With a halo of at least so many pixels, in whole multiples.

        Around a box it stops at a few, since a wide one would hold far more than the core.
        """
        if self.axes == 3:
            return replace(self, side=max(self.side, _DEEP_SIDE), halo=max(self.halo, _DEEP_HALO))
        return replace(self, halo=-(-max(self.halo, halo) // self.multiple) * self.multiple)

    def counts(self, shape: Sequence[int]) -> list[int]:
        """How many blocks lie along each of the last axes."""
        stretch = min(max(self.side // min(shape[-self.axes :]), 1), _MOST_STRETCH)
        stretch = stretch if self.axes == 2 else math.isqrt(stretch)  # for two sides stretch
        return [-(-size // (self.side * stretch)) for size in shape[-self.axes :]]

    def spans(self, shape: Sequence[int]) -> list[list[tuple[slice, slice, slice]]]:
        """Along each of the last axes, the core, window and inner part of every block."""
        found = []
        for size, count in zip(shape[-self.axes :], self.counts(shape), strict=True):
            length = min(-(-size // count) + 2 * self.halo, size) if self.alike else 0
            starts = {size * at // count // self.multiple * self.multiple for at in range(count)}
            cores = (slice(*ends) for ends in pairwise([*sorted(starts), size]))
            found.append([self._with_halo(core, length, size) for core in cores])
        return found

    def blocks(self, shape: Sequence[int], within: Sequence[range] = ()) -> list[Block]:
        """All the blocks of an image, or those that have pixels `within` a box."""
        within = within or [range(size) for size in shape]
        met = [
            [span for span in spans if span[0].start < at.stop and at.start < span[0].stop]
            for spans, at in zip(self.spans(shape), within[-self.axes :], strict=True)
        ]
        tiles = [tuple(zip(*spans, strict=True)) for spans in product(*met)]
        return [
            Block(at + core, at + window, inner)
            for at in product(*within[: -self.axes])
            for core, window, inner in tiles
        ]

    def _with_halo(self, core: slice, length: int, size: int) -> tuple[slice, slice, slice]:
        first = min(max(core.start - self.halo, 0), size - length)
        window = slice(first, max(min(core.stop + self.halo, size), first + length))
        return core, window, slice(core.start - first, core.stop - first)


class Cropped(NamedTuple):
    """A sink that holds one box of a map, and drops what lies outside it."""

    sink: Sink
    box: Sequence[range]

    def __setitem__(self, window: Window, values: Array) -> None:
        here: list[Any] = []
        there: list[Any] = []
        for at, held in zip(window[1:], self.box, strict=True):
            if isinstance(at, slice):
                first, stop = max(at.start, held.start), min(at.stop, held.stop)
                there.append(slice(first - at.start, stop - at.start))
                here.append(slice(first - held.start, stop - held.start))
            else:
                here.append(at - held.start)
        self.sink[..., *here] = values[..., *there]


def map_blocks(
    function: Callable[[Block], Sequence[Array]], blocks: Sequence[Block], sinks: Sequence[Sink]
) -> None:
    """Put the core of each array that `function` gives for a block into its sink.

    The spatial axes come last in both. `function` reads its window itself, from any source.
    """

    def run(block: Block) -> None:
        for sink, values in zip(sinks, function(block), strict=True):
            sink[..., *block.core] = values[..., *block.inner]

    largest = max((math.prod(block.shape) for block in blocks), default=1)
    together = max(2, _PIXELS_UNDER_WAY // largest)
    for first in range(0, len(blocks), together):
        in_parallel(run, blocks[first : first + together])


def row_bands(shape: tuple[int, ...], size: int = 1 << 17) -> list[slice]:
    """Bands of an array's first axis with about `size` values; by default they fit the cache."""
    step = max(1, size // max(1, math.prod(shape[1:])))
    return [slice(top, top + step) for top in range(0, shape[0], step)]
