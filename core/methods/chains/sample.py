"""The stretches of the scan that a fit looks at."""

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import NO_LABEL, Array, Floats, Labels
from ...grid import Grid
from ...numerics.sampling import Sampler, choose
from ...runtime.lanes import LANES
from .observing import Sites
from .scan import scan_valid
from .sites import lay_out

_SHORTEST_PIECE, _LONGEST_PIECE = 64, 128
_WINDOW_SIDE, _BOX_SIDE = 28, 32
_RUNS = 256
_SHORTEST_RUN = 256


@dataclass(frozen=True, eq=False)
class Sample:
    """Pixels in scan order, as a signal.

    Attributes:
        values: (C, N).
        marks: (N,) painted classes, or None.
        places: (2, N) their rows and columns.
        frame: The height and width of the image.
    """

    values: Floats
    marks: Labels | None
    places: Array
    frame: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.values[0])

    def with_values(self, values: Array) -> "Sample":
        """The same pixels on another scale."""
        return replace(self, values=np.ascontiguousarray(values, np.float32))

    def sites(self, lagged: bool = False) -> Sites:
        """Laid out for EM."""
        along = np.arange(len(self), dtype=np.int32)
        # Long pieces have fewer cuts, and short ones leave blocks enough for the threads.
        steps = min(max(len(self) // (16 * LANES), _SHORTEST_PIECE), _LONGEST_PIECE)
        return lay_out(self.values, self.marks, along, steps, lagged)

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
        runs = choose(len(starts), size // length, wanted)
        kept = (starts[runs, None] + np.arange(length)).ravel()
        marks = None if self.marks is None else self.marks[kept]
        return Sample(
            self.values.take(kept, axis=1), marks, self.places.take(kept, axis=1), self.frame
        )


def scans_in_depth(grid: Grid) -> bool:
    """Whether a chain takes the image as a volume, or else plane by plane."""
    return grid.is_volume and not grid.is_thick


def draw_sample(sampler: Sampler, size: int | None, deep: bool = True) -> Sample:
    """At most `size` valid pixels, from windows one after another; of a volume, boxes if `deep`."""
    grid = sampler.grid
    scene = (
        sampler.blocks(_BOX_SIDE, size)
        if deep and scans_in_depth(grid)
        else sampler.windows(_WINDOW_SIDE, size)
    )
    order = scan_valid(np.ones(scene.valid.shape[1:], bool))
    pixels = (np.arange(len(scene.valid))[:, None] * len(order) + order).ravel()
    height, width = scene.valid.shape[-2:]
    rows = order // width  # numpy divides much faster than it takes remainders
    inside = np.array([rows - rows // height * height, order - rows * width])
    corners = scene.corners.reshape(len(scene.valid), -1, 3)[:, 0, 1:].T.astype(np.int32)
    places = (corners[:, :, None] + inside[:, None]).reshape(2, -1)
    if not scene.valid.all():
        valid = scene.valid.take(pixels)
        pixels, places = pixels[valid], places[:, valid]
    values = scene.values.reshape(len(scene.values), -1).take(pixels, axis=1)
    marks = None if scene.scribbles is None else scene.scribbles.take(pixels)
    return Sample(values, marks, places, grid.frame).thinned(size)
