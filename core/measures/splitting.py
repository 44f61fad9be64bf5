"""Numbering the objects of a class, and splitting those that touch.

Each object is a hill: its height is the distance from the class's edge, raised where the image
looks most like the class. Two summits are two objects if the pass between is lower by a set share.
"""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array, Bools, Floats, Indices
from ..numerics.channels import mix
from ..runtime.limits import require_memory
from ..runtime.work import checkpoint

_PASS = 0.04  # in the logarithm of the height
_ROUGHNESS = 5.0  # pixels added to every height, so that a ragged edge makes no summits
_CONTRAST, _BLUR = 0.8, 0.25  # the image's part in the height, and its blur, in typical radii
_PINHOLE = 0.01  # of a typical object: a smaller hole is noise, and does not split it
_BYTES = 80


def connected(inside: Bools) -> Indices:
    """The parts that share no side, numbered from 1."""
    from scipy import ndimage

    require_memory(inside.size, 4)
    return np.asarray(ndimage.label(inside)[0], np.int32)


def renumbering(kept: Bools) -> Indices:
    """For each old number, its new one from 1 if it is `kept`, or else 0. 0 must not be kept."""
    return np.asarray(kept.cumsum(dtype=np.int32) * kept)


def likeness_of(values: Floats, inside: Bools, around: Bools) -> Floats:
    """Channels (C, ...) blended to a scale that has 0 for the surroundings and 1 for the class."""
    ours, theirs = (values[:, each].mean(axis=1, dtype=np.float64) for each in (inside, around))
    way = (ours - theirs) / (np.sum((ours - theirs) ** 2) + 1e-12)
    return np.where(inside | around, mix(way[None], values)[0] - np.float32(way @ theirs), 0)


def split_objects(inside: Bools, likeness: Array, spacing: Sequence[float]) -> Indices:
    """As `connected`, with touching objects parted by a watershed.

    Args:
        likeness: The image, from `likeness_of`.
        spacing: That of each axis, in any unit.
    """
    from scipy import ndimage
    from skimage.morphology import local_maxima, reconstruction
    from skimage.segmentation import watershed

    if inside.all() or not inside.any() or max(inside.shape) == inside.size:
        return connected(inside)
    require_memory(inside.size, _BYTES)
    steps = np.divide(spacing, min(spacing))
    distance = ndimage.distance_transform_edt(inside, steps)
    radius, gaps = float(np.quantile(distance[inside], 0.95)), connected(~inside)
    pinholes = np.bincount(gaps.ravel()) * steps.prod() < _PINHOLE * (2 * radius) ** inside.ndim
    if pinholes[1:].any() and not pinholes[1:].all():
        distance = ndimage.distance_transform_edt(inside | pinholes[gaps], steps)
    checkpoint()
    height = ndimage.gaussian_filter(distance, 1 / steps, output=np.float32)
    smooth = ndimage.gaussian_filter(likeness, max(1, _BLUR * radius) / steps, output=np.float32)
    height += _CONTRAST * radius * smooth.clip(0, 3)
    height = np.log(height + _ROUGHNESS) * inside
    sides = ndimage.generate_binary_structure(inside.ndim, 1)
    checkpoint()
    summits = local_maxima(reconstruction(height - _PASS, height, footprint=sides), sides) & inside
    checkpoint()
    return np.asarray(watershed(-height, connected(summits), mask=inside), np.int32)
