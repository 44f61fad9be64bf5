"""Reading an image in whole tiles, of which the latest are kept."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from ..arrays import Array, Bools
from .lazy import Box, assemble, even_edges
from .limits import memory_budget

_TILE_PIXELS = 1 << 18
_MOST_CACHED = 1 << 28
_THINNED_READS, _THINNED_VALUES = 160, 1 << 23

Pixels = tuple[Array, Bools | None]
"""(D, H, W, ...) values, and which hold data; None if all do."""


class Caches(dict[int, Callable[..., Any]]):
    """By how many results each keeps. Images that share them keep no more than one would."""

    def __missing__(self, room: int) -> Callable[..., Any]:
        return self.setdefault(room, lru_cache(room)(operator.call))


class TileCache:
    """Any box of an image whose `read` is quickest for whole `chunks`.

    A thinned read is kept too: it meets every tile, and each look at an image begins with it.
    """

    def __init__(
        self,
        read: Callable[[Box], Pixels],
        shape: Sequence[int],
        chunks: Sequence[int],
        like: Array,
        caches: Caches,
    ) -> None:
        self.tile = _grown(chunks, shape)
        self._like, self._edges = like, even_edges(shape, self.tile)
        room = min(_MOST_CACHED, memory_budget() // 8) // (math.prod(self.tile) * (like.nbytes + 1))
        # In powers of two, or else each image's own guess at the free memory would make a cache.
        self._tiles = partial(caches[1 << max(room, 4).bit_length() - 1], read)
        self._thinned = partial(caches[_THINNED_READS], self._read)

    def read(self, box: Box) -> tuple[Array, Bools]:
        """The values, which are not to be changed, and which of them hold data."""
        thin = box[-1].step > 1 and math.prod(map(len, box)) * self._like.size < _THINNED_VALUES
        found: tuple[Array, Bools] = self._thinned(box) if thin else self._read(box)
        return found

    def _read(self, box: Box) -> tuple[Array, Bools]:
        valid = np.ones([*map(len, box)], bool)
        pixels = np.empty(valid.shape + self._like.shape, self._like.dtype)
        assemble(box, self._edges, self._tiles, [pixels, valid])
        return pixels, valid


def _grown(chunks: Sequence[int], shape: Sequence[int]) -> tuple[int, ...]:
    """Small chunks are read several at a time."""
    tile = [min(each) for each in zip(chunks, shape, strict=True)]
    while math.prod(tile) < _TILE_PIXELS and (
        free := [at for at in (2, 1) if tile[at] < shape[at]]
    ):
        axis = min(free, key=tile.__getitem__)
        tile[axis] = min(2 * tile[axis], shape[axis])
    return tuple(tile)
