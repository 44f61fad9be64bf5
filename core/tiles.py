"""Large images a piece at a time."""

from collections.abc import Callable
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from .arrays import Array, Bools, Floats
from .classifier import Posterior
from .scene import Scene
from .work import Work

Window = tuple[slice, slice]

_TILE = 352


class Tile(NamedTuple):
    """A piece of an image.

    Attributes:
        core: Its own pixels.
        window: These and a margin, where the image has one.
        inner: The core's place in the window.
    """

    core: Window
    window: Window
    inner: Window

    @property
    def corner(self) -> tuple[int, int]:
        """The core's first row and column."""
        return self.core[0].start, self.core[1].start

    def holds(self, rows: Array, columns: Array) -> Bools:
        """Which of these pixels are in the core."""
        down, across = self.core
        within: Bools = (down.start <= rows) & (rows < down.stop)
        within &= (across.start <= columns) & (columns < across.stop)
        return within


def tiles(
    shape: tuple[int, ...], margin: int, side: int = _TILE, alike: bool = False
) -> list[Tile]:
    """Nearly equal tiles of an (H, W) image: at most `side` square, or longer if it is thin.

    With `alike`, margins grow until all windows have one shape, so that they can share scans.
    """
    axes = []
    longest = side * min(max(side // min(shape), 1), 16)
    for size in shape:
        count = -(-size // longest)
        length = min(-(-size // count) + 2 * margin, size) if alike else 0
        cuts = [size * index // count for index in range(count + 1)]
        axes.append([_stretch(slice(*ends), margin, length, size) for ends in pairwise(cuts)])
    return [Tile(*zip(down, across, strict=True)) for down, across in product(*axes)]


def crop(scene: Scene, window: Window) -> Scene:
    """A copy of part of the scene."""
    scribbles = None if scene.scribbles is None else scene.scribbles[window].copy()
    return Scene(
        scene.values[:, *window].copy(), scene.valid[window].copy(), scribbles, scene.units
    )


def decode_tiles(
    scene: Scene,
    classes: int,
    margin: int,
    decode: Callable[[Tile], Floats],
    work: Work,
    side: int = _TILE,
) -> Posterior:
    """Put together the probabilities (K, h, w) that `decode` gives for each tile's core."""
    probabilities = np.empty((classes, *scene.valid.shape), np.float32)

    def fill(tile: Tile) -> None:
        probabilities[:, *tile.core] = decode(tile) if scene.valid[tile.core].any() else 1 / classes

    work.map(fill, tiles(scene.valid.shape, margin, side))
    return Posterior(probabilities)


def _stretch(core: slice, margin: int, length: int, size: int) -> tuple[slice, slice, slice]:
    first = min(max(core.start - margin, 0), size - length)
    window = slice(first, max(min(core.stop + margin, size), first + length))
    return core, window, slice(core.start - first, core.stop - first)
