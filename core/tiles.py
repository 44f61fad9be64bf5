"""Large images a piece at a time: tiles to decode, and a patchwork to fit on."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise, product, zip_longest
from typing import NamedTuple

import numpy as np

from .arrays import NO_LABEL, Array, Bools, Floats
from .classifier import Posterior
from .scene import Scene
from .work import Work

Window = tuple[slice, slice]

_TILE = 352
_PATCH = 127
_PATCHES = 9
_LOOKED_AT = 96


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


class Patchwork(NamedTuple):
    """Patches of a scene, side by side with invalid seams, and where each pixel came from."""

    scene: Scene
    rows: Array
    columns: Array


def patchwork(scene: Scene, side: int = _PATCH, seam: int = 1) -> Patchwork:
    """The scene if it is small; else nine patches, `seam` pixels apart.

    They are those richest in each class's strokes, those of most contrast, and some by chance.
    """
    height, width = scene.valid.shape
    cores = [tile.core for tile in tiles((height, width), 0, side)]
    if len(cores) <= _PATCHES:
        return Patchwork(scene, *np.indices((height, width)))
    rankings = [] if scene.scribbles is None else _by_strokes(scene, cores)
    shuffled = _by_data(scene.valid, cores)
    rankings += [shuffled, _by_contrast(scene, cores, shuffled[:_LOOKED_AT])[: _PATCHES // 3]]
    ranked = dict.fromkeys(index for rank in zip_longest(*rankings) for index in rank)
    ranked.pop(None, None)
    tall, wide = np.max([scene.valid[core].shape for core in cores], axis=0) + seam
    chosen = list(ranked)[: max(_PATCHES, len(rankings))]
    across = len(chosen) if height == 1 else 1 if width == 1 else 3
    places = np.full((2, -(-len(chosen) // across) * tall - seam, across * wide - seam), -1)
    for slot, index in enumerate(chosen):
        patch = np.mgrid[cores[index]]
        top, left = slot // across * tall, slot % across * wide
        places[:, top : top + patch.shape[1], left : left + patch.shape[2]] = patch
    rows, columns = places
    valid = scene.valid[rows, columns] & (rows >= 0)
    values = np.ascontiguousarray(scene.values[:, rows, columns] * valid)
    scribbles = None
    if scene.scribbles is not None:
        scribbles = np.where(valid, scene.scribbles[rows, columns], np.uint8(NO_LABEL))
    return Patchwork(replace(scene, values=values, valid=valid, scribbles=scribbles), rows, columns)


def _stretch(core: slice, margin: int, length: int, size: int) -> tuple[slice, slice, slice]:
    first = min(max(core.start - margin, 0), size - length)
    window = slice(first, max(min(core.stop + margin, size), first + length))
    return core, window, slice(core.start - first, core.stop - first)


def _by_strokes(scene: Scene, cores: list[Window]) -> list[list[int]]:
    assert scene.scribbles is not None
    patches = (scene.scribbles[core] for core in cores)
    counts = np.array([np.bincount(patch[patch != NO_LABEL], minlength=16) for patch in patches])
    return [
        np.argsort(-painted, kind="stable")[: np.count_nonzero(painted)].tolist()
        for painted in counts.T
        if painted.any()
    ]


def _by_data(valid: Bools, cores: list[Window]) -> list[int]:
    """Patches in a random order, those with more data likelier to come first."""
    counts = np.array([np.count_nonzero(valid[core]) for core in cores])
    order = np.argsort(-counts / np.random.default_rng(0).exponential(size=len(cores)))
    return list(order[: np.count_nonzero(counts)])


def _by_contrast(scene: Scene, cores: list[Window], indices: list[int]) -> list[int]:
    """On a large, nearly empty image, chance alone would find no edge to learn from."""
    spreads = [scene.values[0, *cores[index]][::3, ::3].clip(-8, 8).var() for index in indices]
    return [indices[rank] for rank in np.argsort(spreads, kind="stable")[::-1]]
