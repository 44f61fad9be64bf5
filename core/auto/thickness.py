"""Telling that slices are thick, where the file does not say how far apart they are."""

from dataclasses import replace

import numpy as np

from ..runtime.source import Source
from .thresholds import SEEMS_THICK

_PAIRS, _SIDE, _FARTHEST = 8, 256, 16


def with_seeming_step(source: Source) -> Source:
    """The step is the distance within a plane at which pixels differ as they do between planes.

    Grain within planes lengthens it, so only a long one counts.
    """
    grid = source.grid
    if grid.spacing or not grid.is_volume or min(grid.frame) <= 2 * _FARTHEST:
        return source
    middle = [slice(max(0, side - _SIDE) // 2, (side + _SIDE) // 2) for side in grid.frame]
    boxes = []
    for first in np.unique(np.linspace(0, grid.box[0] - 2, _PAIRS + 2)[1:-1].astype(int)).tolist():
        pixels, valid, _ = source.read((slice(first, first + 2), *middle))
        boxes.append(np.where(valid, pixels.mean(axis=-1, dtype=np.float32), np.nan))
    values = np.array(boxes)

    def change(axis: int, distance: int) -> float:
        along = np.moveaxis(values, axis, 0)
        found = np.abs(along[distance:] - along[:-distance])
        return float(np.nansum(found) / max(1, np.count_nonzero(~np.isnan(found))))

    between = change(1, 1)
    within = (max(change(2, at), change(3, at)) for at in range(1, _FARTHEST))
    step = next((at for at, each in enumerate(within, 1) if each >= between), _FARTHEST)
    return replace(source, grid=replace(grid, seeming_step=step)) if step > SEEMS_THICK else source
