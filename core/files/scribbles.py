"""Painted strokes, stored as a palette PNG, or a TIFF if they are of several planes."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from ..arrays import NO_LABEL, Bools, Labels
from ..errors import InputError
from ..image import Image, Layout
from ..settings import MAX_CLASSES
from .legend import Legend
from .reading.class_maps import check_class_count
from .reading.opening import PathLike, open_file, reading
from .reading.swatches import Swatches, as_shaped, check_shape, read_swatches
from .writing.atomic import atomic_write
from .writing.encoders.png import write_png
from .writing.encoding import LABELS, Picture

IGNORED = 254
"""In `Strokes.marks`, a pixel to leave out."""

IGNORED_COLOUR = "#808080"


@dataclass(frozen=True, eq=False)
class Strokes:
    """What a user painted.

    Attributes:
        marks: (H, W) or (Z, H, W) a class, `IGNORED`, or 255 where unpainted.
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
    """Save as a PNG that is transparent where unpainted, or as a TIFF if `path` says so.

    It never replaces one of `inputs`.
    """
    _check_marks(strokes.marks)
    planes = strokes.marks.reshape(-1, *strokes.marks.shape[-2:])
    write_marks(path, planes, Layout(len(planes), along_z=True), strokes.legend, overwrite, inputs)


def write_marks(
    path: PathLike,
    planes: Iterable[Labels],
    layout: Layout,
    legend: Legend,
    overwrite: bool,
    inputs: Iterable[PathLike | None],
) -> None:
    """As `write_scribbles`, for all the planes of a file, as they arrive."""
    tiff, notes = Path(path).suffix.lower() in (".tif", ".tiff"), LABELS.dump(asdict(legend))
    if layout.planes > 1 and not tiff:
        raise InputError(f"cannot write {path}: the strokes of several planes need a .tif file")
    pictures = (Picture(marks, _palette(legend), notes) for marks in planes)
    with atomic_write(path, overwrite, inputs) as file:
        if not tiff:
            write_png(file, next(pictures), NO_LABEL)
            return
        from .writing.encoders.imagej import open_writer

        with open_writer(file, layout.planes) as add:
            for plane, picture in enumerate(pictures):
                marks = picture.values
                add(picture, Image(marks, marks.view(bool), layout.planes, plane, layout=layout))


def read_scribbles(path: PathLike, shape: Sequence[int] | None = None, plane: int = 0) -> Strokes:
    """Strokes from `write_scribbles`, or from another program. Arguments as `read_truth`.

    Without a `shape`, a file of several planes gives them all.
    """
    with open_file(path) as file:
        total = file.layout.planes
        first = file.decode(0) if total > 1 else None
    if first is not None and shape is None:
        shape = (total, *first.samples.shape[:2])
    if shape is not None and len(shape) == 3 and total < shape[0]:
        raise InputError(
            f"cannot read {path}: it has {total} planes, but the volume has {shape[0]}"
        )
    if first is not None and first.notes and shape is not None and len(shape) == 3:
        return _own_volume(path, shape, plane)
    swatches = read_swatches(path, shape, plane)
    with reading(path):
        if len(swatches.levels) > MAX_CLASSES + 2:  # the classes, the ground and ignored pixels
            check_class_count(len(swatches.levels))
        legend = _legend(swatches.raster.notes)
        numbers = _own_numbers(swatches, _palette(legend))
        return Strokes(
            as_shaped(swatches.numbered(numbers or _foreign_numbers(swatches)), shape), legend
        )


def _own_volume(path: PathLike, shape: Sequence[int], plane: int) -> Strokes:
    """Our own files hold the marks as they are, which spares a volume its colours."""
    marks = np.empty(shape, np.uint8)
    with open_file(path) as file:
        for z in range(shape[0]):
            raster = file.decode(plane % file.layout.planes + z)
            with reading(path):
                marks[z] = np.asarray(check_shape(raster, shape).indices)
    with reading(path):
        _check_marks(marks)
        return Strokes(marks, _legend(raster.notes))


def _legend(notes: str) -> Legend:
    found = LABELS.parse(notes) if notes else {}
    return Legend(found.get("names", ()), found.get("colours", ()))


def _palette(legend: Legend) -> tuple[str, ...]:
    unused = ("#000000",) * (IGNORED - MAX_CLASSES)
    return (*map(str.lower, legend.filled(MAX_CLASSES).colours), *unused, IGNORED_COLOUR)


def _check_marks(marks: Labels) -> None:
    if marks.dtype != np.uint8 or marks.ndim not in (2, 3):
        raise InputError(
            f"strokes must be a 2-D or 3-D uint8 array, got {marks.ndim}-D {marks.dtype}"
        )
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
