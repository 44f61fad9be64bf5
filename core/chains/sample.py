"""The stretches of the scan that a fit looks at."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import NO_LABEL, Array, Floats, Indices, Labels
from ..lanes import LANES
from ..scene import Scene
from ..work import Work, row_bands
from .observing import Sites
from .scan import scan_valid
from .sites import lay_out

_SHORTEST_PIECE, _LONGEST_PIECE = 64, 128
_RUNS = 256
_SHORTEST_RUN = 256


@dataclass(frozen=True, eq=False)
class Sample:
    """Pixels in scan order, as a signal.

    Attributes:
        values: (C, N).
        marks: (N,) painted classes, or None.
        pixels: (N,) flat indices into the image.
        width: The scene's, to turn those into rows and columns.
        frame: The scene's.
    """

    values: Floats
    marks: Labels | None
    pixels: Indices
    width: int
    frame: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.pixels)

    def with_values(self, values: Array) -> "Sample":
        """The same pixels on another scale."""
        return replace(self, values=np.ascontiguousarray(values, np.float32))

    def sites(self, lagged: bool = False) -> Sites:
        """Laid out for EM."""
        along = np.arange(len(self), dtype=np.int32)
        # Long pieces have fewer cuts, and short ones leave blocks enough for the threads.
        steps = min(max(len(self) // (16 * LANES), _SHORTEST_PIECE), _LONGEST_PIECE)
        return lay_out(self.values, self.marks, along, steps, lagged, Work())

    def thinned(self, size: int | None) -> "Sample":
        """At most `size` pixels, in runs spread over the scan. Each run is a compact patch.

        The darkest and brightest runs are always among them, lest a rare class be missed, and
        so are runs with strokes, up to half of the total.
        """
        if size is None or len(self) <= size:
            return self
        length = max(size // _RUNS, min(size // 8, _SHORTEST_RUN))
        starts = np.minimum(np.arange(0, len(self), length), len(self) - length)
        levels = np.add.reduceat(self.values[0], np.arange(0, len(self), length))
        levels /= np.diff(np.arange(0, len(self), length), append=len(self))
        wanted = [np.array([levels.argmin(), levels.argmax()])]
        if self.marks is not None:
            for k in np.unique(self.marks[self.marks != NO_LABEL]):
                wanted.append(np.unique(np.flatnonzero(self.marks == k) // length))
        most = max(2, size // length // (2 * len(wanted)))
        chosen = np.unique(np.concatenate([_spread(runs, most) for runs in wanted]))
        chosen = chosen[: size // length]
        others = np.setdiff1d(np.arange(len(starts)), chosen, assume_unique=True)
        runs = np.sort(np.append(chosen, _spread(others, size // length - len(chosen))))
        kept = (starts[runs, None] + np.arange(length)).ravel()
        marks = None if self.marks is None else self.marks[kept]
        return replace(
            self, values=self.values.take(kept, axis=1), marks=marks, pixels=self.pixels[kept]
        )


def draw_sample(scene: Scene, size: int | None, work: Work) -> Sample:
    """At most `size` of the scene's valid pixels."""
    pixels, flat = scan_valid(scene.valid), scene.values.reshape(len(scene.values), -1)
    values = np.empty((len(flat), len(pixels)), np.float32)

    def gather(stretch: slice) -> None:
        values[:, stretch] = flat.take(pixels[stretch], axis=1)

    work.map(gather, row_bands((len(pixels),)))
    marks = None if scene.scribbles is None else scene.scribbles.ravel()[pixels]
    return Sample(values, marks, pixels, scene.valid.shape[1], scene.frame).thinned(size)


def _spread(items: Array, count: int) -> Array:
    """One item from each of `count` equal strata, jittered so that no pattern can alias."""
    if len(items) <= count:
        return items
    edges = np.arange(count + 1) * len(items) // max(count, 1)
    return items[np.random.default_rng(0).integers(edges[:-1], edges[1:])]
