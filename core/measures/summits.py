"""The extended maxima of a landscape: the summits that stand clear of all higher ground."""

import numpy as np

from ..arrays import Array, Bools, Floats, Labels
from ..runtime.kernels import kernel

_UNSEEN, _FLOODING, _SLOPE, _SUMMIT = range(4)


def summits(height: Floats, inside: Bools, drop: float) -> Bools:
    """What lies within `drop` of a peak `inside`, if no path as high leads on to higher ground.

    These are the regional maxima of the h-maxima transform, found without sorting every pixel.
    """
    ground = np.full(np.add(height.shape, 2), -np.inf, np.float32)
    middle = (slice(1, -1),) * height.ndim
    np.copyto(ground[middle], height, where=inside)
    strides = np.array(ground.strides) // ground.itemsize
    sides, levels = np.append(strides, -strides), ground.ravel()
    peaks = np.flatnonzero(levels > -np.inf)
    for side in sides:
        peaks = peaks[levels[peaks] >= levels[peaks + side]]
    floors = levels[peaks] - np.float32(drop)
    order = np.argsort(-floors)
    marks, queue = np.zeros(ground.shape, np.uint8), np.empty(np.count_nonzero(inside), np.intp)
    _flood(levels, sides, peaks[order], floors[order], marks.ravel(), queue)
    return np.asarray(marks[middle] == _SUMMIT)


@kernel
def _flood(
    levels: Floats, sides: Array, peaks: Array, floors: Floats, marks: Labels, queue: Array
) -> None:
    """Spread from each peak down to its floor. The highest go first, and so mark higher ground."""
    for n in range(len(peaks)):
        if marks[peaks[n]] != _UNSEEN:
            continue
        marks[peaks[n]], queue[0] = _FLOODING, peaks[n]
        done, found, verdict = 0, 1, _SUMMIT
        while done < found:
            for side in sides:
                beside = queue[done] + side
                if levels[beside] < floors[n] or marks[beside] == _FLOODING:
                    continue
                if marks[beside] == _UNSEEN:
                    marks[beside], queue[found] = _FLOODING, beside
                    found += 1
                else:
                    verdict = _SLOPE
            done += 1
        for at in range(found):
            marks[queue[at]] = verdict
