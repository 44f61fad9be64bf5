"""Tile caches for an image, and its maps, that are too large for memory."""

import math
from bisect import bisect_left
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import product
from typing import Any

import numpy as np

from peanoseg.core import Image, Segmentation
from peanoseg.core.internal import MAPS, NO_LABEL, Array, Box, Decoding, Lazy, even_edges, overlaps

_MOST_BYTES, _MOST_TILES = 1 << 26, 4096
_TILE_SIDE = 256
_DECODED_PIXELS, _DECODED_BOXES = 1 << 21, 48


class TileCache:
    """Gives any box at once, from the finest tiles that it has, and `blank` where it has none.

    Attributes:
        fetch: Makes the tile of a box, which is slow.
        edges: Those of the cells that tiles cover, for so great a step between their pixels.
    """

    def __init__(
        self,
        blank: Array,
        fetch: Callable[[Box], Array],
        edges: Callable[[int], Sequence[Sequence[int]]],
    ) -> None:
        self.fetch, self.edges, self._blank = fetch, edges, blank
        self._held: OrderedDict[Box, Array] = OrderedDict()

    def __call__(self, box: Box) -> Array:
        found = np.full((*map(len, box), *self._blank.shape), self._blank)
        for tile, values in sorted(self._held.copy().items(), key=lambda each: -each[0][-1].step):
            here = tuple(map(_within, box, tile))
            if all(part.start < part.stop for part in here):
                indices = (
                    (np.array(at[part]) - own.start) // own.step
                    for at, part, own in zip(box, here, tile, strict=True)
                )
                found[here] = values[np.ix_(*indices)]
        return found

    def missing(self, box: Box) -> list[Box]:
        """The tiles that would show a section's `box` in full, from its middle outwards."""
        step = 1 << int(math.log2(max(at.step for at in box)))
        along = (
            [at] if len(at) == 1 else [cell[::step] for cell, *_ in overlaps(at, edges)]
            for at, edges in zip(box, self.edges(step), strict=True)
        )
        found = []
        for tile in product(*along):
            if tile in self._held:
                self._held.move_to_end(tile)
            else:
                found.append(tile)
        return sorted(found, key=lambda tile: math.dist(_middle(tile), _middle(box)))

    def add(self, tile: Box, values: Array) -> None:
        """Keep it, in the place of those that were wanted longest ago."""
        self._held[tile] = values
        size = sum(each.nbytes for each in self._held.values())
        while size > _MOST_BYTES or len(self._held) > _MOST_TILES:
            size -= self._held.popitem(last=False)[1].nbytes


def tiled_image(pyramid: Sequence[Image]) -> Image:
    """The first of them, drawn from whichever is the smallest that shows enough."""
    whole = pyramid[0]

    def edges(step: int) -> list[list[int]]:
        return even_edges(whole.grid.box, [_TILE_SIDE * step] * 3)

    def fetch(name: str, box: Box) -> Array:
        shrinks = [whole.shape[-1] / level.shape[-1] for level in pyramid]
        step = max(at.step for at in box[1:])
        level = max(at for at, shrink in enumerate(shrinks) if shrink <= 1.01 * step)
        stored, (planes, *frame) = getattr(pyramid[level], name), box
        indices = [
            (np.array(at) / shrinks[level]).astype(int).clip(max=size - 1)
            for at, size in zip(frame, pyramid[level].grid.frame, strict=True)
        ]
        stride = max(1, round(step / shrinks[level]))
        found = stored.read((planes, *(range(each[0], each[-1] + 1, stride) for each in indices)))
        return np.asarray(found[:, *np.ix_(*((each - each[0]) // stride for each in indices))])

    def tiled(name: str) -> Any:
        stored = getattr(whole, name)
        return replace(
            stored, read=TileCache(np.zeros(stored.tail, stored.dtype), partial(fetch, name), edges)
        )

    return replace(whole, pixels=tiled("pixels"), valid=tiled("valid"))


def tiled_result(result: Segmentation) -> Segmentation:
    """A result that has no maps yet, with maps that are decoded where they are looked at."""

    @cache
    def decoding(names: tuple[str, ...]) -> Decoding:
        return result.decoding(names)

    @lru_cache(_DECODED_BOXES)
    def decoded(names: tuple[str, ...], cell: Box) -> dict[str, Array]:
        return decoding(names).maps(cell)

    small = tuple(name for name in ("labels", "auxiliary") if result.has(name))
    edges, classes = decoding(small).pieces(_DECODED_PIXELS), result.model.settings.classes

    def fetch(name: str, box: Box) -> Array:
        cell, there, _ = zip(
            *(next(overlaps(*each)) for each in zip(box, edges, strict=True)), strict=True
        )
        found = (decoded(small, cell) if name in small else decoding((name,)).maps(cell))[name]
        return (np.moveaxis(found, 0, -1) if found.ndim > 3 else found)[there].copy()

    def tiled(name: str) -> Lazy:
        blank: Array = np.full(
            (classes,) if name == "probabilities" else (),
            NO_LABEL if name in small else np.nan,
            MAPS[name],
        )
        tiles = TileCache(blank, partial(fetch, name), lambda step: edges)
        return Lazy(result.grid.shape, blank.dtype, tiles, blank.shape)

    return result.showing({name: tiled(name) for name in MAPS if result.has(name)})


def _within(wanted: range, tile: range) -> slice:
    return slice(bisect_left(wanted, tile.start), bisect_left(wanted, tile.stop))


def _middle(box: Box) -> list[float]:
    return [(at.start + at.stop) / 2 for at in box]
