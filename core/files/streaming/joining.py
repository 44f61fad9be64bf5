"""Objects that are found tile by tile, and joined where they cross from one tile to the next."""

import operator
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from pathlib import Path
from typing import TypeVar

import numpy as np

from ...arrays import NO_LABEL, Array, Bools, Doubles, Indices
from ...image import Image
from ...measures.cleaning import likeliest_objects
from ...measures.splitting import Statistics, class_and_ground, connected, renumbering
from ...numerics.sampling import spread
from ...objects import Objects, objects_from, tally_objects
from ...result import Segmentation
from ...runtime.lazy import Box, Lazy, assemble, cells_of, even_edges, slices
from ...runtime.work import begin_stage, finish_step, in_parallel
from ...steps import Steps
from ..reading.parts import part_of
from .pieces import ChunkStore

TILES = {2: (1280, 96), 3: (96, 16)}
"""For a picture and a volume: the side of a tile, and how far beyond it objects are split."""

_BATCH = 8
_Outcome = TypeVar("_Outcome")


def guess_class(labels: Lazy, classes: int) -> int | None:
    """What most of a few tiles take for the objects."""
    cells = cells_of(_edges(labels.boxed().shape))
    chosen = (labels.read(cells[at]) for at in spread(np.arange(len(cells)), 9))
    votes = Counter(likeliest_objects(each, classes) for each in chosen)
    return next((label for label, _ in votes.most_common() if label is not None), None)


@dataclass(frozen=True, eq=False)
class Joining:
    """Counts the objects in the `labels` of an image, with a `folder` for the tiles' numbers."""

    result: Segmentation
    image: Image
    labels: Lazy
    steps: Steps
    folder: Path

    def objects(self, stop: float) -> Objects:
        """As `find_objects` gives them, but numbered tile by tile, and with lazy `labels`."""
        steps, cells = self.steps, cells_of(self._store.edges)
        splits = steps.split and steps.of_class is not None
        begin_stage("Counting", stop, (3 if splits else 2) * len(cells))
        # Splitting depends on the objects' size and contrast, which all tiles must agree on.
        whole = reduce(operator.add, _in_batches(self._statistics, cells)) if splits else None
        ends = np.cumsum([0, *in_parallel(partial(self._number, whole), cells)]).tolist()
        offsets = dict(zip(cells, ends, strict=False))
        owners = self._owners(offsets, ends[-1])

        def labels_with(renumbered: Indices) -> Lazy:
            return self._numbers(offsets, renumbered[owners])

        steps = replace(steps, guessed=steps.guessed or steps.of_class is None)
        sums = self._sums(offsets, owners)
        return objects_from(sums, labels_with, self.image, self.result, steps)

    @cached_property
    def _store(self) -> ChunkStore:
        return ChunkStore(self.folder, _edges(self.image.grid.box))

    @property
    def _halo(self) -> int:
        return TILES[len(self.image.shape)][1] if self.steps.split else 1

    def _masks(self, box: Box) -> tuple[Bools, Bools]:
        labels = self.labels[slices(box)[-len(self.image.shape) :]]
        return class_and_ground(labels, self.steps.of_class)

    def _statistics(self, cell: Box) -> Statistics:
        around, _ = self._around(cell, self._halo)
        core = tuple(
            slice(own.start - wide.start, own.stop - wide.start)
            for own, wide in zip(cell, around, strict=True)
        )
        splitter = self.result.splitter(*self._masks(around), around)
        found = splitter.statistics(core[-len(self.image.shape) :])
        finish_step()
        return found

    def _number(self, whole: Statistics | None, cell: Box) -> int:
        """Save a tile's own numbers, and where each face's objects go on beyond it."""
        halo, dimensions = self._halo, len(self.image.shape)
        around, margins = self._around(cell, halo)
        inside, ground = self._masks(around)
        if whole is None or not inside.any():
            numbers = connected(inside)
        else:
            numbers = self.result.splitter(inside, ground, around).objects(whole)
        numbers = np.pad(numbers.reshape([*map(len, around)]), margins)
        core = [slice(None), *[slice(halo, -halo)] * dimensions][-3:]
        present = np.bincount(numbers[*core].ravel()) > 0
        present[0] = False
        self._store.save("numbers", cell, renumbering(present)[numbers[*core]])
        for axis in range(3 - dimensions, 3):
            across = np.moveaxis(numbers[*core[:axis], :, *core[axis + 1 :]], axis, 0)
            going_on = across[[halo, -halo - 1]] == across[[halo - 1, -halo]]
            self._store.save(f"faces{axis}", cell, going_on)
        finish_step()
        return int(present.sum())

    def _owners(self, offsets: dict[Box, int], count: int) -> Indices:
        """The object that each of so many fragments belongs to, after a 0 for none.

        A fragment is an object's part in one tile. Its number is its own plus that tile's offset.
        """
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        joins = [self._joins(cell, axis, offsets) for cell in offsets for axis in range(3)]
        pairs = np.hstack(joins)
        graph = coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), (count + 1,) * 2)
        return np.asarray(connected_components(graph, directed=False)[1], np.int32)

    def _numbers(self, offsets: dict[Box, int], owners: Indices) -> Lazy:
        """The map in which each fragment has its owner's number."""

        def cell_at(cell: Box) -> list[Array]:
            own = self._store.load("numbers", cell)
            return [own, np.broadcast_to(offsets[cell], own.shape)]

        def read(box: Box) -> Indices:
            own, offset = np.empty((2, *map(len, box)), np.int32)
            assemble(box, self._store.edges, cell_at, [own, offset])
            return np.asarray(owners[(own + offset) * (own > 0)], np.int32)

        return Lazy(self.image.shape, np.dtype(np.int32), read)

    def _sums(self, offsets: dict[Box, int], owners: Indices) -> Doubles:
        """Those of `tally_objects`, over all tiles."""
        tally, sums = partial(self._tally, self._numbers(offsets, owners)), None
        for present, more in _in_batches(tally, list(offsets)):
            if sums is None:
                sums = np.zeros((len(more), owners.max()))
            sums[:, present] += more
        assert sums is not None
        return sums

    def _joins(self, cell: Box, axis: int, offsets: dict[Box, int]) -> Array:
        """(2, N) the fragments of one object in this tile and in the one before it."""
        edges = self._store.edges[axis]
        if not (at := edges.index(cell[axis].start)):
            return np.empty((2, 0), np.int64)
        before = (*cell[:axis], range(edges[at - 1], edges[at]), *cell[axis + 1 :])
        ours, theirs = (
            self._store.load("numbers", each).take(end, axis)
            for each, end in ((cell, 0), (before, -1))
        )
        agreed = (
            self._store.load(f"faces{axis}", cell)[0] & self._store.load(f"faces{axis}", before)[1]
        )
        agreed &= (ours > 0) & (theirs > 0)
        pairs, shared = np.unique([ours[agreed], theirs[agreed]], axis=1, return_counts=True)
        if self.steps.split:  # two tiles may draw the line between two objects a little apart
            contacts = np.minimum(
                np.bincount(ours[agreed])[pairs[0]], np.bincount(theirs[agreed])[pairs[1]]
            )
            pairs = pairs[:, 2 * shared > contacts]
        return np.asarray(pairs + np.array([[offsets[cell]], [offsets[before]]]))

    def _tally(self, numbers: Lazy, cell: Box) -> tuple[Array, Array]:
        around, margins = self._around(cell, 1)
        dimensions = len(self.image.shape)
        found = np.pad(numbers.read(around), margins)[(0,) * (3 - dimensions)]
        outside = np.pad(self.labels.read(around) == NO_LABEL, margins, constant_values=True)
        present = np.unique(found[found > 0])
        local = np.where(found, present.searchsorted(found).astype(np.int32) + 1, 0)
        corner = [at.start for at in cell[-dimensions:]]
        sums = tally_objects(
            local, outside.reshape(found.shape), part_of(self.image, cell), self.result, corner
        )
        finish_step()
        return present - 1, sums

    def _around(self, cell: Box, halo: int) -> tuple[Box, list[tuple[int, int]]]:
        """A tile with its halo, and how much of that lies beyond the image."""
        halos = [halo * (len(self.image.shape) == 3), halo, halo]
        sides = list(zip(cell, self.image.grid.box, halos, strict=True))
        box = tuple(
            range(max(0, at.start - far), min(size, at.stop + far)) for at, size, far in sides
        )
        return box, [
            (max(0, far - at.start), max(0, at.stop + far - size)) for at, size, far in sides
        ]


def _in_batches(task: Callable[[Box], _Outcome], cells: Sequence[Box]) -> Iterator[_Outcome]:
    """As `in_parallel`, but only a few outcomes are held at once."""
    for first in range(0, len(cells), _BATCH):
        yield from in_parallel(task, cells[first : first + _BATCH])


def _edges(box: tuple[int, ...]) -> list[list[int]]:
    return even_edges(box, [TILES[2 + (box[0] > 1)][0]] * 3)
