"""Objects that are found tile by tile, and joined where they cross from one tile to the next."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ...arrays import NO_LABEL, Array, Indices
from ...image import Image
from ...measures.cleaning import likeliest_objects
from ...measures.splitting import connected, renumbering
from ...numerics.sampling import spread
from ...objects import Objects, tabulate, tally_objects, without_specks
from ...result import Segmentation
from ...runtime.lazy import Box, Lazy, assemble, cells_of, even_edges
from ...runtime.work import begin_stage, finish_step, in_parallel
from ...steps import Steps
from ..reading.parts import part_of
from .pieces import ChunkStore

TILES = {2: (1280, 96), 3: (96, 16)}
"""For a picture and a volume: the side of a tile, and how far beyond it objects are split."""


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
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        cells = cells_of(self._store.edges)
        begin_stage("Counting", stop, 2 * len(cells))
        ends = np.cumsum([0, *in_parallel(self._number, cells)])
        firsts = dict(zip(cells, ends.tolist(), strict=False))
        pairs = np.hstack([self._joins(cell, axis, firsts) for cell in cells for axis in range(3)])
        graph = coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), (ends[-1] + 1,) * 2)
        count, wholes = connected_components(graph, directed=False)

        def read(box: Box) -> Indices:
            def cell_at(cell: Box) -> list[Array]:
                own = self._store.load("numbers", cell)
                return [own, np.broadcast_to(firsts[cell], own.shape)]

            found, offsets = np.empty((2, *map(len, box)), np.int32)
            assemble(box, self._store.edges, cell_at, [found, offsets])
            return np.asarray(wholes[(found + offsets) * (found > 0)], np.int32)

        numbers: Any = Lazy(self.image.shape, np.dtype(np.int32), read)
        sums = None
        for first in range(0, len(cells), 8):
            for owners, more in in_parallel(
                lambda cell: self._tally(cell, numbers), cells[first : first + 8]
            ):
                sums = np.zeros((len(more), count - 1)) if sums is None else sums
                sums[:, owners] += more
        assert sums is not None
        steps, (sums, renumbered) = self.steps, without_specks(sums, self.image, self.steps)
        wholes[:] = renumbered[wholes]  # which `numbers` reads
        return Objects(
            numbers,
            *tabulate(sums, self.image, self.result),
            steps.of_class,
            steps.guessed or steps.of_class is None,
            steps.split,
            count - 1 - sums.shape[1],
        )

    @cached_property
    def _store(self) -> ChunkStore:
        return ChunkStore(self.folder, _edges(self.image.grid.box))

    def _number(self, cell: Box) -> int:
        """Save a tile's own numbers, and where each face's objects go on beyond it."""
        halo = TILES[len(self.image.shape)][1] if self.steps.split else 1
        around, margins = self._around(cell, halo)
        labels = self.labels.read(around)
        inside = np.isin(labels, [] if self.steps.of_class is None else [self.steps.of_class])
        if self.steps.split and inside.any() and (~inside & (labels != NO_LABEL)).any():
            part = part_of(self.image, around)
            tile = self.result.showing({"labels": labels.reshape(part.shape)}, part)
            numbers = tile.numbered(self.steps.of_class, True).reshape(labels.shape)
        else:
            numbers = connected(inside)
        numbers = np.pad(numbers, margins)
        core = [slice(None), *[slice(halo, -halo)] * len(self.image.shape)][-3:]
        present = np.bincount(numbers[*core].ravel()) > 0
        present[0] = False
        self._store.save("numbers", cell, renumbering(present)[numbers[*core]])
        for axis in range(3 - len(self.image.shape), 3):
            across = np.moveaxis(numbers[*core[:axis], :, *core[axis + 1 :]], axis, 0)
            going_on = across[[halo, -halo - 1]] == across[[halo - 1, -halo]]
            self._store.save(f"faces{axis}", cell, going_on)
        finish_step()
        return int(present.sum())

    def _joins(self, cell: Box, axis: int, firsts: dict[Box, int]) -> Array:
        """(2, N) the parts of one object in this tile and in the one before it."""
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
        return np.asarray(pairs + np.array([[firsts[cell]], [firsts[before]]]))

    def _tally(self, cell: Box, numbers: Lazy) -> tuple[Array, Array]:
        around, margins = self._around(cell, 1)
        dimensions = len(self.image.shape)
        found = np.pad(numbers.read(around), margins)[(0,) * (3 - dimensions)]
        outside = np.pad(self.labels.read(around) == NO_LABEL, margins, constant_values=True)
        owners = np.unique(found[found > 0])
        local = np.where(found, owners.searchsorted(found).astype(np.int32) + 1, 0)
        corner = [at.start for at in cell[-dimensions:]]
        sums = tally_objects(
            local, outside.reshape(found.shape), part_of(self.image, cell), self.result, corner
        )
        finish_step()
        return owners - 1, sums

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


def _edges(box: tuple[int, ...]) -> list[list[int]]:
    return even_edges(box, [TILES[2 + (box[0] > 1)][0]] * 3)
