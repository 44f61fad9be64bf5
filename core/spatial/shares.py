"""Priors from the neighbourhood: strokes show what a class looks like, but not how common it is."""

import numpy as np

from ..arrays import Array, Bools, Floats
from ..tiles import Tile, tiles
from ..work import Work

_BLOCK = 16
_RADIUS = 4
_LEAST_SHARE = 0.01


def weigh_by_local_shares(probabilities: Floats, valid: Bools, work: Work) -> None:
    """Multiply `probabilities` (K, H, W) by each class's share of the pixels around, in place."""
    from scipy.ndimage import gaussian_filter

    height, width = valid.shape
    lefts = np.arange(0, width, _BLOCK)

    def block_sums(top: int) -> Floats:
        rows = slice(top, top + _BLOCK)
        return np.add.reduceat((probabilities[:, rows] * valid[rows]).sum(axis=1), lefts, axis=1)

    sums = np.stack(work.part(0, 0.3).map(block_sums, range(0, height, _BLOCK)), axis=1)
    sums = gaussian_filter(sums, _RADIUS, axes=(1, 2))
    shares = sums / (sums.sum(axis=0) + 1e-6) + _LEAST_SHARE

    def weigh(tile: Tile) -> None:
        rows, columns = tile.core
        weighed = _enlarged(_enlarged(shares, rows, 1), columns, 2)
        weighed *= probabilities[:, rows, columns]
        np.divide(weighed, weighed.sum(axis=0), out=probabilities[:, rows, columns])

    work.part(0.3, 1).map(weigh, tiles(valid.shape, 0))


def _enlarged(blocks: Array, pixels: slice, axis: int) -> Floats:
    """Values at `pixels` along `axis`, interpolated between the centres of the blocks."""
    places = (np.arange(pixels.start, pixels.stop, dtype=np.float32) + 0.5) / _BLOCK - 0.5
    first = np.floor(places)
    low, high = (blocks.take(first.astype(int) + step, axis, mode="clip") for step in (0, 1))
    enlarged: Floats = low + (high - low) * (places - first).reshape(-1, *[1] * (2 - axis))
    return enlarged
