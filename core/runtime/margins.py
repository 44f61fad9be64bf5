"""Finding what is not specimen: frames, padding, scanner margins and data bars.

They are drawn rather than measured, so they are flat, they end abruptly, and their values are rare
beside them. A background that is clipped to black or white fails the last two tests.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..arrays import NO_LABEL, Array, Bools
from .limits import require_memory
from .source import Source

_LEAST_SIDE, _BYTES = 24, 12
_DRAWN = 0.9  # of pixels equal their neighbours only in a drawing, which has no margins
_ABRUPT = 0.7
_RARE = 0.3  # the most of the pixels beside a band that may have its value
_BAR_TONES, _TALLEST_BAR = 0.75, 0.35  # the share of a bar in its two tones, and of the image
_SLIP = 0.25
_PADDED_PLANES = 0.25
_QUIET = 0.25  # of the specimen's noise: the most that a scanner's margin varies
# A specimen within padding of any shape fills this much of the area and of both sides...
_LEAST_AREA, _LEAST_SPAN = 0.35, 0.85
_STRAY_FILL = 0.01  # ...and at most this much of it has the padding's value.


def without_margins(source: Source, through: bool) -> tuple[Source, Bools | None]:
    """The source with its margins masked out, and where they are; None if it has none.

    Those of a volume are followed `through` it if asked, and else judged plane by plane.
    """
    margins, grid, through = None, source.grid, through and source.grid.is_volume
    for depth in range(grid.box[0]) if min(grid.frame) >= _LEAST_SIDE else ():
        if not (through and _is_padding_masked(source, depth)) and _has_flat_edge(source, depth):
            require_memory(math.prod(grid.frame), _BYTES + grid.box[0])
            found = _margins(source.read((depth, slice(None), slice(None))).pixels)
            found &= True if source.mask is None else source.mask[depth]
            if found.any() and not _is_painted(found, source, depth):
                margins = np.zeros(grid.box, bool) if margins is None else margins
                margins[depth] = found
    margins = _through_the_volume(source, margins) if through else margins
    if margins is None:
        return source, None
    mask = ~margins if source.mask is None else np.asarray(source.mask) & ~margins
    return (replace(source, mask=mask), margins) if mask.any() else (source, None)


def _through_the_volume(source: Source, margins: Bools | None) -> Bools | None:
    """With the padding that many planes have on the others too, and with planes that are blank.

    A specimen's first and last slices are too small to show by themselves that they are padded.
    """
    count, found = (
        source.grid.box[0],
        np.zeros(source.grid.box, bool) if margins is None else margins,
    )

    def values(depth: int) -> Array:
        return pixel_keys(source.read((depth, slice(None), slice(None))).pixels)

    def mark(depth: int, where: Bools) -> None:
        where = where & (source.mask is None or source.mask[depth])
        found[depth] |= where & (not _is_painted(where, source, depth))

    padded = np.flatnonzero(found.any(axis=(1, 2))) if margins is not None else np.empty(0, int)
    if len(padded) > _PADDED_PLANES * count:
        fills = np.unique(values(middle := int(padded[len(padded) // 2]))[found[middle]])
        for depth in np.setdiff1d(range(count), padded).tolist() if len(fills) == 1 else ():
            data = values(depth) != fills[0]
            mark(depth, ~(_between(data) & _between(data.T).T))
    row = (slice(source.grid.frame[0] // 2, source.grid.frame[0] // 2 + 1), slice(None))
    flat = [at for at in range(count) if not np.ptp(pixel_keys(source.read((at, *row)).pixels))]
    blank = [at for at in flat if not np.ptp(values(at))]
    others = np.setdiff1d(range(count), blank)
    for depth in blank if len(others) else ():
        beside = values(int(others[np.abs(others - depth).argmin()]))
        if np.mean(beside == values(depth).flat[0]) < _RARE and _is_measured(beside):
            mark(depth, np.ones(source.grid.frame, bool))
    return found if margins is not None or found.any() else None


def _is_painted(margins: Bools, source: Source, depth: int) -> bool:
    """Whether more of some class's strokes lie on the margins than a slip of the brush explains."""
    if source.scribbles is None:
        return False
    marks = source.scribbles[depth]
    there, anywhere = (
        np.bincount(each[each != NO_LABEL], minlength=NO_LABEL) for each in (marks[margins], marks)
    )
    return bool((there > _SLIP * anywhere).any())


def _is_padding_masked(source: Source, depth: int) -> bool:
    """Whether a mask hides all that has a corner's value, which spares a volume a long search."""
    if source.mask is None:
        return False
    values = pixel_keys(source.read((depth, slice(None), slice(None))).pixels)
    return not (source.mask[depth] & (values == values[0, 0])).any()


def _has_flat_edge(source: Source, depth: int) -> bool:
    """A quick test, on the outermost pixels alone."""
    ends = [slice(0, 1), slice(-1, None)]
    lines = [(end, slice(None)) for end in ends] + [(slice(None), end) for end in ends]
    middle = source.grid.frame[0] // 2
    inner, *edges = (
        _steps(pixel_keys(source.read((depth, *line)).pixels).ravel())
        for line in [(slice(middle, middle + 1), slice(None)), *lines]
    )
    quiet = _QUIET * np.median(inner)
    return any(
        not quiet < np.median(each) < np.inf or not each[:2].any() or not each[-2:].any()
        for each in edges
    )


def _margins(pixels: Array) -> Bools:
    values, margins = pixel_keys(pixels), np.ones(pixels.shape[:2], bool)
    # Pixels that are no numbers may surround a frame.
    known = [np.flatnonzero(np.isfinite(values).any(axis=1 - axis)) for axis in (0, 1)]
    window = tuple(slice(each[0], each[-1] + 1) if each.size else slice(None) for each in known)
    inside, kept = values[window], margins[window]
    for band in (_frame_depth, _bar_depth):
        depths = _band_depths(inside, band)
        window = tuple(
            slice(depths[at], size - depths[at + 2]) for at, size in enumerate(inside.shape)
        )
        if _is_measured(inside[window]):
            inside, kept = inside[window], kept[window]
    kept[:] = _padding(inside)
    return margins & np.isfinite(values)


def _band_depths(values: Array, band: Callable[[Array], int]) -> list[int]:
    """From the top, left, bottom and right. Each is judged between the flat bands beside it."""
    sides = [values, values.T, values[::-1], values.T[::-1]]
    flat = [max(_flat_depth(side, each) for each in _tolerances(side)) for side in sides]
    across = [
        slice(flat[1 - at % 2], side.shape[1] - flat[3 - at % 2]) for at, side in enumerate(sides)
    ]
    return [
        band(side[:, span]) if side[:, span].shape[1] >= _LEAST_SIDE // 2 else 0
        for side, span in zip(sides, across, strict=True)
    ]


def _flat_depth(rows: Array, tolerance: float = 0) -> int:
    """How many rows from the first have one value throughout, but for a few pixels."""
    fill = np.median(rows[0])
    return next(
        (at for at, row in enumerate(rows) if np.mean(np.abs(row - fill) <= tolerance) < 0.97),
        len(rows),
    )


def _tolerances(rows: Array) -> tuple[float, float]:
    """How far a margin strays from its value if it was drawn, and if it was scanned."""
    return 0, 3 * _QUIET * float(np.median(_steps(rows[len(rows) // 2])))


def _frame_depth(rows: Array) -> int:
    for tolerance in _tolerances(rows):
        depth = _flat_depth(rows, tolerance)
        beside = rows[depth + 1 : depth + 4]  # the first row may be blended with the frame
        if (
            depth
            and beside.size
            and _ends_abruptly(rows, depth)
            and np.mean(np.abs(beside - np.median(rows[0])) <= tolerance)
            < (_RARE if not tolerance else _STRAY_FILL)
        ):
            return depth
    return 0


def _ends_abruptly(rows: Array, depth: int) -> bool:
    """Whether the second row past a band is already about as far from its value as the sixth."""
    near, far = (
        np.median(np.abs(rows[min(depth + at, len(rows) - 1)] - np.median(rows[0])))
        for at in (1, 5)
    )
    return not near < _ABRUPT * far


def _bar_depth(rows: Array) -> int:
    """A bar is mostly in two tones, and its last row is in one."""
    most, found = int(_TALLEST_BAR * len(rows)), 0
    for depth, row in enumerate(rows[:most], 1):
        if (flatness := np.mean(row[1:] == row[:-1])) < 0.3:
            break
        if (
            flatness > 0.9
            and _ends_abruptly(rows, depth)
            and np.mean(rows[depth : depth + 3] == np.median(row)) < _RARE
            and np.mean(_steps(rows[depth]) == 0) < 0.6
        ):
            tones, counts = np.unique(rows[:depth], return_counts=True)
            commonest = np.argsort(counts)[-2:]
            rare = np.isin(rows[depth : most + 3], tones[commonest]).mean() < _RARE
            found = (
                depth if rare and counts[commonest].sum() >= _BAR_TONES * counts.sum() else found
            )
    return found


def _padding(values: Array) -> Bools:
    """Where the value of a corner fills all that is outside a specimen of any outline."""
    corners = [values[::down, ::across][:2, :2] for down in (1, -1) for across in (1, -1)]
    for fill in np.unique([corner[0, 0] for corner in corners if (corner == corner[0, 0]).all()]):
        data = values != fill
        if (
            data.mean() < _LEAST_AREA
            or min(data.any(axis=0).mean(), data.any(axis=1).mean()) < _LEAST_SPAN
        ):
            continue
        hull = _between(data) & _between(data.T).T
        if (
            1 - data.sum() / hull.sum() < _STRAY_FILL < 1 - hull.mean()
            and _is_measured(np.where(hull, values, np.nan))
            and _is_abrupt(values, hull, fill)
        ):
            return ~hull
    return np.zeros(values.shape, bool)


def _between(data: Bools) -> Bools:
    """In each row, the pixels from its first with data to its last."""
    return (
        np.logical_or.accumulate(data, axis=1)
        & np.logical_or.accumulate(data[:, ::-1], axis=1)[:, ::-1]
    )


def _is_abrupt(values: Array, hull: Bools, fill: float) -> bool:
    """Whether the second pixel of each row is already as far from the fill as the sixth."""
    heights = []
    for rows, inside in ((values, hull), (values[:, ::-1], hull[:, ::-1])):
        padded = np.flatnonzero(~inside[:, 0] & (inside.sum(axis=1) > 6))
        places = np.minimum(inside[padded].argmax(axis=1) + np.array([[1], [5]]), rows.shape[1] - 1)
        heights.append(np.abs(rows[padded, places] - fill))
    near, far = np.hstack(heights)
    return bool(len(near) and np.median(near) > _ABRUPT * np.median(far))


def _is_measured(values: Array) -> bool:
    some = values[:: 1 + len(values) // 64]
    pairs = np.isfinite(some[:, 1:]) & np.isfinite(some[:, :-1])
    return bool(
        min(values.shape) >= _LEAST_SIDE // 2
        and np.sum(some[:, 1:] == some[:, :-1]) < _DRAWN * pairs.sum()
    )


def pixel_keys(pixels: Array) -> Array:
    """One number for each pixel. Those that are not finite equal nothing."""
    with np.errstate(over="ignore", invalid="ignore"):
        key = pixels.sum(axis=-1, dtype=np.result_type(pixels.dtype, np.float32))
    return np.where(np.isfinite(key), key, np.nan)


def _steps(line: Array) -> Array:
    return np.asarray(np.nan_to_num(np.abs(np.diff(line)), nan=np.inf))
