"""Averaging images down and interpolating them back up, around pixels without data."""

import numpy as np

from ..arrays import Array, Bools, Floats
from ..runtime.blocks import row_bands


def local_mean(sums: Floats, counts: Array, width: float) -> Floats:
    """A Gaussian average over the last two axes of values given as `sums` of `counts` each."""
    added: Array = sums
    if width > 0.3:
        from scipy.ndimage import gaussian_filter

        added = gaussian_filter(sums, width, truncate=3, axes=(-2, -1))
        if counts.min() != counts.max():
            counts = gaussian_filter(counts.astype(np.float32), width, truncate=3)
    return np.asarray(added / np.maximum(counts, 1e-6, dtype=np.float32), np.float32)


def block_sums(planes: Array, block: int) -> Floats:
    """Sums over `block` × `block` squares of the last two axes; those at the edges are smaller."""
    for _ in range(2):
        sums = planes[..., ::block, :].astype(np.float32)
        for offset in range(1, block):
            part = planes[..., offset::block, :]
            sums[..., : part.shape[-2], :] += part
        planes = sums.swapaxes(-1, -2)
    return np.ascontiguousarray(planes)


def shrink(planes: Floats, valid: Bools, block: int) -> tuple[Floats, Bools]:
    """The means of the valid pixels in each block, and which blocks have any."""
    if block == 1:
        return planes, valid
    counts = block_sums(valid, block)
    return local_mean(block_sums(planes * valid, block), counts, 0), counts > 0


def shrink_depth(planes: Floats, valid: Bools, block: int) -> tuple[Floats, Bools]:
    """As `shrink`, along the third axis from the end."""
    if block == 1:
        return planes, valid
    starts = np.arange(0, valid.shape[-3], block)
    counts = np.add.reduceat(valid, starts, -3, np.float32)
    return local_mean(np.add.reduceat(planes * valid, starts, -3), counts, 0), counts > 0


def enlarge(planes: Floats, block: int, shape: tuple[int, ...], depth: int = 1) -> Floats:
    """Undo `shrink`, and `shrink_depth` by `depth`, by linear interpolation to (C, *shape)."""
    if depth > 1:
        planes = _interpolate(planes, -3, np.arange(shape[-3]), depth)
    if block == 1:
        return planes
    wide = _interpolate(planes, -1, np.arange(shape[-1]), block)
    large = np.empty((len(planes), *shape), np.float32)
    for band in row_bands(shape):
        if len(shape) == 2:
            large[:, band] = _interpolate(wide, -2, np.arange(*band.indices(shape[0])), block)
        else:
            large[:, band] = _interpolate(wide[:, band], -2, np.arange(shape[1]), block)
    return large


def _interpolate(planes: Floats, axis: int, places: Array, block: int) -> Floats:
    last = planes.shape[axis] - 1
    share, before = np.modf(np.clip((places + 0.5) / block - 0.5, 0, last))
    low, high = (planes.take(np.minimum(before.astype(int) + step, last), axis) for step in (0, 1))
    high -= low
    high *= share.astype(np.float32).reshape(-1, *[1] * (-1 - axis))
    return np.asarray(np.add(low, high, out=low), np.float32)
