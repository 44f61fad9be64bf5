"""Painted strokes, stored as a palette PNG."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field

import numpy as np

from ..arrays import NO_LABEL, Bools, Labels
from ..errors import InputError
from ..settings import MAX_CLASSES
from .class_maps import check_class_count
from .encoders.png import write_png
from .encoding import LABELS, Picture
from .legend import Legend
from .opening import PathLike, reading
from .swatches import Swatches, read_swatches
from .writing import atomic_write

IGNORED = 254
"""In `Strokes.marks`, a pixel to leave out."""

IGNORED_COLOUR = "#808080"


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
    notes = LABELS.dump(asdict(strokes.legend))
    with atomic_write(path, overwrite, inputs) as file:
        write_png(file, Picture(strokes.marks, _palette(strokes.legend), notes), NO_LABEL)


def read_scribbles(path: PathLike, shape: Sequence[int] | None = None) -> Strokes:
    """Strokes saved by `write_scribbles`, or painted in another program, of the given (H, W)."""
    swatches = read_swatches(path, shape, 0)
    with reading(path):
        if len(swatches.levels) > MAX_CLASSES + 2:  # the classes, the ground and ignored pixels
            check_class_count(len(swatches.levels))
        notes = LABELS.parse(swatches.raster.notes) if swatches.raster.notes else {}
        legend = Legend(notes.get("names", ()), notes.get("colours", ()))
        numbers = _own_numbers(swatches, _palette(legend))
        return Strokes(swatches.numbered(numbers or _foreign_numbers(swatches)), legend)


def _palette(legend: Legend) -> tuple[str, ...]:
    unused = ("#000000",) * (IGNORED - MAX_CLASSES)
    return (*map(str.lower, legend.filled(MAX_CLASSES).colours), *unused, IGNORED_COLOUR)


def _check_marks(marks: Labels) -> None:
    if marks.dtype != np.uint8 or marks.ndim != 2:
        raise InputError(f"strokes must be a 2-D uint8 array, got {marks.ndim}-D {marks.dtype}")
    stray = marks[(marks >= MAX_CLASSES) & (marks < IGNORED)]
    if stray.size:
        raise InputError(f"strokes must hold classes 0 to {MAX_CLASSES - 1}, got {stray[0]}")


def _own_numbers(swatches: Swatches, palette: tuple[str, ...]) -> dict[float, int]:
    """The mark of each colour, if all are of `palette`. An editor may have renumbered them."""
    if not swatches.raster.notes and swatches.valid.all():
        return {}
    numbers = {}
    for level, colour in swatches.colours().items():
        marks = [mark for mark in (*range(MAX_CLASSES), IGNORED) if palette[mark] == colour]
        if not marks:
            return {}
        numbers[level] = int(level) if swatches.indexed and level in marks else marks[0]
    return numbers


def _foreign_numbers(swatches: Swatches) -> dict[float, int]:
    """The class of each colour but that of the unpainted ground."""
    levels = swatches.levels
    ground = [level for level in levels if (swatches.keys == level).mean() > 0.5]
    if not swatches.valid.all():
        ground = []
    elif NO_LABEL in levels and swatches.class_numbers(levels[levels != NO_LABEL]):
        # Among class numbers 255 is unpainted, unless it is white paint on black.
        ground = ground if len(levels) == 2 else [NO_LABEL]
    painted = levels[~np.isin(levels, ground)]
    check_class_count(len(painted))
    numbers = swatches.class_numbers(painted) or {key: n for n, key in enumerate(painted)}
    # ilastik and napari count classes from 1, on a ground of 0.
    shift = ground == [0] and min(numbers.values(), default=0) > 0
    return {level: number - shift for level, number in numbers.items()}
