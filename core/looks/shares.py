"""Priors from the neighbourhood: strokes show what a class looks like, but not how common it is."""

import numpy as np

from ..arrays import Bools, Floats
from ..resampling import block_sums, enlarge
from ..work import Work

_BLOCK = 16
_BAND = 8 * _BLOCK
_WIDTH = 4  # of the Gaussian over which shares are averaged, in blocks
_LEAST_SHARE = 0.01


def weigh_by_local_shares(probabilities: Floats, valid: Bools, work: Work) -> None:
    """Multiply `probabilities` (K, H, W) by each class's share of the pixels around, in place."""
    from scipy.ndimage import gaussian_filter

    height, width = valid.shape
    bands = [slice(top, min(top + _BAND, height)) for top in range(0, height, _BAND)]
    sums = work.part(0, 0.3).map(
        lambda rows: block_sums(probabilities[:, rows] * valid[rows], _BLOCK), bands
    )
    shares = gaussian_filter(np.concatenate(sums, axis=1), _WIDTH, axes=(1, 2))
    shares = shares / (shares.sum(axis=0) + 1e-6) + _LEAST_SHARE

    def weigh(rows: slice) -> None:
        top = max(rows.start - _BLOCK, 0)
        nearby = shares[:, top // _BLOCK : rows.stop // _BLOCK + 1]
        weighed = enlarge(nearby, _BLOCK, (rows.stop - top, width))[:, rows.start - top :]
        weighed *= probabilities[:, rows]
        np.divide(weighed, weighed.sum(axis=0), out=probabilities[:, rows])

    work.part(0.3, 1).map(weigh, bands)
