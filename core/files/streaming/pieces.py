"""The finished pieces of one image's maps, as files from which a stopped run carries on."""

import math
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from ...arrays import Array
from ...image import Image
from ...measures.classes import ClassSums, class_sums
from ...measures.cleaning import edited_probabilities, merge_classes
from ...methods.decoding import MAPS, Decoding
from ...runtime.lazy import Box, Edges, Lazy, assemble, cells_of, slices
from ...runtime.mapping import map_array
from ...runtime.work import begin_stage, finish_step, in_parallel, outcomes_of, working
from ...steps import Steps
from ..writing.atomic import atomic_write

PIECE_BYTES = 1 << 26
_TOGETHER = 4  # pieces under way on one machine, whose blocks share its threads


@dataclass(frozen=True)
class ChunkStore:
    """A folder of arrays, one for each name and cell. Each is there whole, or not at all."""

    folder: Path
    edges: Edges

    def has(self, name: str, cell: Box) -> bool:
        """Whether it was saved."""
        return self._path(name, cell).exists()

    def save(self, name: str, cell: Box, array: Array) -> None:
        """In the place of any that a lost worker has left."""
        with atomic_write(self._path(name, cell), overwrite=True) as file:
            np.save(file, array)

    def load(self, name: str, cell: Box) -> Array:
        """Mapped, so that only what is used is read."""
        return np.asarray(map_array(self._path(name, cell)))

    def _path(self, name: str, cell: Box) -> Path:
        return self.folder / f"{name}-{'-'.join(str(at.start) for at in cell)}.npy"


@dataclass(frozen=True, eq=False)
class Pieces:
    """Makes the pieces that its folder lacks. It can be sent to another machine that sees both."""

    decoding: Decoding
    image: Image
    steps: Steps
    folder: Path

    @cached_property
    def store(self) -> ChunkStore:
        """Its cells depend only on the image, the model and the maps."""
        size = self._bytes_per_pixel + self.image.pixels.dtype.itemsize * self.image.channels
        return ChunkStore(self.folder, self.decoding.pieces(PIECE_BYTES // size))

    @property
    def _bytes_per_pixel(self) -> int:
        """Of all the maps."""
        return sum(np.empty(self._tail(name), MAPS[name]).nbytes for name in self.decoding.makers)

    @property
    def missing(self) -> list[Box]:
        """The cells that are still to do."""
        return [cell for cell in cells_of(self.store.edges) if not self.store.has("sums", cell)]

    @property
    def missing_bytes(self) -> int:
        """The room that those will take on the disk."""
        return self._bytes_per_pixel * sum(math.prod(map(len, cell)) for cell in self.missing)

    def complete(self, stop: float, executor: Executor | None) -> None:
        """Make them all, here or by an `executor`, while the progress goes to `stop`."""
        cells = self.missing
        stage = "Decoding" if cells == cells_of(self.store.edges) else "Carrying on"
        if executor is not None:
            begin_stage(f"{stage} on the cluster", stop, len(cells) or 1)
            for _ in outcomes_of(executor, self._make_alone, cells):
                finish_step()
            return
        begin_stage(stage, stop, sum(map(self.decoding.steps, cells)) or 1)
        for first in range(0, len(cells), _TOGETHER):
            in_parallel(self._make, cells[first : first + _TOGETHER])

    def map(self, name: str) -> Lazy:
        """One of the finished maps. Probabilities have their classes last."""
        return Lazy(
            self.image.shape, np.dtype(MAPS[name]), partial(self._read, name), self._tail(name)
        )

    def sums(self) -> ClassSums:
        """Those of the whole image."""
        classes = self.decoding.classes
        counts = np.zeros((self.image.grid.box[0], classes), np.int64)
        totals = np.zeros((classes, self.image.channels))
        for cell in cells_of(self.store.edges):
            own, more = np.split(self.store.load("sums", cell), [len(cell[0])])
            counts[cell[0].start : cell[0].stop] += own.astype(np.int64)
            totals += more.T
        return ClassSums(counts, totals)

    def _make_alone(self, cell: Box) -> None:
        with working(None, 1):  # the cluster has its own threads
            self._make(cell)

    def _make(self, cell: Box) -> None:
        maps = self.decoding.maps(cell)
        if self.steps.merged:
            decoded, maps["labels"] = maps["labels"], merge_classes(maps["labels"], self.steps)
            if "probabilities" in maps:
                maps["probabilities"] = edited_probabilities(
                    maps["probabilities"], decoded, maps["labels"], self.steps
                )
        for name, values in maps.items():
            self.store.save(name, cell, values)
        part = replace(self.image, pixels=self.image.pixels[slices(cell)[-len(self.image.shape) :]])
        labels = maps["labels"] if len(cell[0]) > 1 else maps["labels"][0]
        counts, totals = class_sums(labels, self.decoding.classes, part)
        # This comes last, since it marks the piece as done.
        self.store.save("sums", cell, np.vstack([counts, totals.T]))

    def _read(self, name: str, box: Box) -> Array:
        def cell_at(cell: Box) -> list[Array]:
            stored = self.store.load(name, cell)
            return [np.moveaxis(stored, 0, -1) if stored.ndim > 3 else stored]

        found: Array = np.empty((*map(len, box), *self._tail(name)), MAPS[name])
        assemble(box, self.store.edges, cell_at, [found])
        return found

    def _tail(self, name: str) -> tuple[int, ...]:
        return (self.decoding.classes,) if name == "probabilities" else ()
