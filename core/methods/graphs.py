"""A map as a Dask array, with one task for each box of whole blocks."""

from dataclasses import replace
from typing import Any

import dask
import dask.array as da
import numpy as np

from ..arrays import Array
from ..runtime.lazy import Box, Lazy, cells_of, slices
from ..runtime.source import Source
from ..runtime.tiles import Caches, TileCache
from ..runtime.work import working
from .decoding import MAPS, Decoding

_TASK_PIXELS = 1 << 23


def cached(source: Source) -> Source:
    """The same, read in whole chunks, since a look at an image makes many small reads."""
    array, grid = _as_dask(source.pixels), source.grid
    tail, chunks = array.shape[grid.ndim :], (1, 1, *array.chunksize[: grid.ndim])[-3:]

    def read(box: Box) -> tuple[Array, None]:
        return np.asarray(array[slices(box)[-grid.ndim :]]).reshape(*map(len, box), *tail), None

    tiles = TileCache(read, grid.box, chunks, np.empty(tail, array.dtype), Caches())
    return replace(
        source,
        pixels=Lazy(grid.shape, array.dtype, lambda box: tiles.read(box)[0], tail, tiles.tile),
    )


def lazy_map(decoding: Decoding, array: Any) -> Any:
    """The decoding's one map of `array`. Probabilities have their classes last."""
    (name,), grid, array = decoding.makers, decoding.source.grid, _as_dask(array)
    edges, tail = decoding.pieces(_TASK_PIXELS), (decoding.classes,) * (name == "probabilities")
    blank = Lazy(grid.shape, array.dtype, _unread, array.shape[grid.ndim :])
    shared = dask.delayed(
        replace(decoding, source=replace(decoding.source, pixels=blank)), traverse=False
    )
    tasks = np.empty([len(along) - 1 for along in edges] + [1] * len(tail), object)
    for number, box in enumerate(cells_of(edges)):
        reach = decoding.reach(box)
        task = dask.delayed(_decode)(shared, box, reach, array[slices(reach)[-grid.ndim :]])
        tasks.flat[number] = da.from_delayed(task, (*map(len, box), *tail), MAPS[name])
    return da.block(tasks.tolist())[(0,) * (3 - grid.ndim)]


def _unread(box: Box) -> Array:
    raise LookupError("each task is given its own pixels")


def _as_dask(array: Any) -> Any:
    return (
        array
        if isinstance(array, da.Array)
        else da.from_array(array, getattr(array, "chunks", None) or "auto", name=False)
    )


def _decode(decoding: Decoding, box: Box, reach: Box, pixels: Array) -> Array:
    blank = decoding.source.pixels
    held = pixels.reshape(*map(len, reach), *blank.tail)

    def read(wanted: Box) -> Array:
        pairs = zip(wanted, reach, strict=True)
        return held[tuple(slice(at.start - own.start, at.stop - own.start) for at, own in pairs)]

    with working(None, 1):  # Dask has its own threads
        source = replace(decoding.source, pixels=replace(blank, read=read))
        ((name, found),) = replace(decoding, source=source).maps(box).items()
    return np.moveaxis(found, 0, -1) if name == "probabilities" else found
