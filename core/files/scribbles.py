"""Painted strokes, stored as a palette PNG."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field

import numpy as np

from ..arrays import NO_LABEL, Bools, Labels
from ..errors import InputError
from ..settings import MAX_CLASSES
from .class_maps import check_class_count
from .documents import DocumentKind
from .encoding import LABELS, Picture, write_png
from .legend import Legend
from .reading import PathLike, reading
from .swatches import Swatches, read_swatches
from .writing import atomic_write

IGNORED = 254
"""In `Strokes.marks`, a pixel to leave out."""

IGNORED_COLOUR = "#808080"

_STROKES = DocumentKind("strokes", 1)


@dataclass(frozen=True, eq=False)
class Strokes:
    """What a user painted.

    Attributes:
        marks: (H, W) a class, `IGNORED`, or 255 where unpainted.
        legend: The names and colours of the classes.
    """

    marks: Labels
    legend: Legend = field(default_factory=Legend)

    @property
    def scribbles(self) -> Labels:
        """The painted classes alone, as `segment` takes them."""
        return np.where(self.marks == IGNORED, np.uint8(NO_LABEL), self.marks)

    @property
    def mask(self) -> Bools | None:
        """False where pixels are to be left out, as `segment` takes it; None if none is."""
        kept: Bools = self.marks != IGNORED
        return None if kept.all() else kept

    @property
    def classes(self) -> int:
        """The least K that covers every painted class."""
        return max(2, int(self.marks.max(where=self.marks < IGNORED, initial=0)) + 1)


def write_scribbles(
    path: PathLike,
    strokes: Strokes,
    overwrite: bool = False,
    inputs: Iterable[PathLike | None] = (),
) -> None:
    """Save as a PNG that is transparent where unpainted. It never replaces one of `inputs`."""
    _check_marks(strokes.marks)
    colours = strokes.legend.filled(MAX_CLASSES).colours
    colours += ("#000000",) * (IGNORED - MAX_CLASSES) + (IGNORED_COLOUR,)
    picture = Picture(strokes.marks, colours, _STROKES.dump(asdict(strokes.legend)))
    with atomic_write(path, overwrite, inputs) as file:
        write_png(file, picture)


def read_scribbles(path: PathLike, shape: Sequence[int] | None = None) -> Strokes:
    """Strokes saved by `write_scribbles`, or painted in another program, of the given (H, W)."""
    swatches = read_swatches(path, shape, 0)
    with reading(path):
        notes = swatches.raster.notes
        if swatches.keys is not swatches.raster.indices or not notes:
            return Strokes(swatches.numbered(_foreign_numbers(swatches)))
        document = (LABELS if '"format": "peanoseg labels"' in notes else _STROKES).parse(notes)
        marks = np.ascontiguousarray(swatches.keys)
        _check_marks(marks)
        return Strokes(marks, Legend(document.get("names", ()), document.get("colours", ())))


def _check_marks(marks: Labels) -> None:
    if marks.dtype != np.uint8 or marks.ndim != 2:
        raise InputError(f"strokes must be a 2-D uint8 array, got {marks.ndim}-D {marks.dtype}")
    stray = marks[(marks >= MAX_CLASSES) & (marks < IGNORED)]
    if stray.size:
        raise InputError(f"strokes must hold classes 0 to {MAX_CLASSES - 1}, got {stray[0]}")


def _foreign_numbers(swatches: Swatches) -> dict[float, int]:
    """The class of each colour but the unpainted ground."""
    levels = swatches.levels
    if len(levels) > MAX_CLASSES + 2:
        check_class_count(len(levels))
    marks = {level: IGNORED for level in levels if level == IGNORED and NO_LABEL in levels}
    levels = levels[~np.isin(levels, list(marks))]
    numbers = swatches.class_numbers(levels)
    if numbers is None and NO_LABEL in levels and (swatches.keys == NO_LABEL).mean() > 0.5:
        numbers = swatches.class_numbers(levels[levels != NO_LABEL])
    ground = [level for level in levels if (swatches.keys == level).mean() > 0.5]
    if not swatches.valid.all() or (numbers is not None and len(numbers) < len(levels)):
        ground = []  # transparency, 255 or a negative value already marks what is unpainted
    if numbers is not None:
        # ilastik and napari count classes from 1, on a ground of 0.
        shift = int(ground == [0])
        return marks | {
            level: number - shift for level, number in numbers.items() if number >= shift
        }
    painted = levels[~np.isin(levels, ground)]
    check_class_count(len(painted))
    return marks | (swatches.class_numbers(painted) or {key: n for n, key in enumerate(painted)})
