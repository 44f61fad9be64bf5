"""Numbering the objects of a class, and splitting those that touch.

Each object is a hill: its height is the distance from the class's edge, raised where the image
looks most like the class. Two summits are two objects if the pass between is lower by a set share.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import NO_LABEL, Array, Bools, Doubles, Floats, Indices, Labels
from ..numerics.channels import mix
from ..runtime.limits import require_memory
from ..runtime.work import checkpoint
from .summits import summits

_PASS = 0.04  # in the logarithm of the height
_ROUGHNESS = 5.0  # pixels added to every height, so that a ragged edge makes no summits
_CONTRAST, _BLUR = 0.8, 0.25  # the image's part in the height, and its blur, in typical radii
_PINHOLE = 0.01  # of a typical object: a smaller hole is noise, and does not split it
_RADIUS_QUANTILE = 0.95
_EXTREME = 50  # standardised values stop here, so that a hot pixel does not decide a mean
_BYTES = 80  # that each pixel needs


def connected(inside: Bools) -> Indices:
    """The parts that share no side, numbered from 1."""
    from scipy import ndimage

    require_memory(inside.size, 4)
    return np.asarray(ndimage.label(inside)[0], np.int32)


def renumbering(kept: Bools) -> Indices:
    """For each old number, its new one from 1 if it is `kept`, or else 0. 0 must not be kept."""
    return np.asarray(kept.cumsum(dtype=np.int32) * kept)


def class_and_ground(labels: Labels, of_class: int | None) -> tuple[Bools, Bools]:
    """Where the class of the objects is, and where any other is."""
    inside = np.zeros(labels.shape, bool) if of_class is None else labels == of_class
    return inside, ~inside & (labels != NO_LABEL)


@dataclass(frozen=True, eq=False)
class Statistics:
    """All that splitting takes from the image as a whole. Those of its tiles add up.

    Attributes:
        counts: (2,) the pixels of the class and of the ground.
        totals: (2, C) the sums of their values.
        distances: Those of the class's pixels from its edge, each once and in order.
        frequencies: How many pixels lie at each.
    """

    counts: Array
    totals: Doubles
    distances: Doubles
    frequencies: Array

    def __add__(self, other: "Statistics") -> "Statistics":
        joined = np.append(self.distances, other.distances)
        distances, places = np.unique(joined, return_inverse=True)
        frequencies = np.bincount(places, np.append(self.frequencies, other.frequencies))
        return Statistics(
            self.counts + other.counts, self.totals + other.totals, distances, frequencies
        )

    @property
    def radius(self) -> float:
        """That of a typical object: a high quantile of the distances, as `np.quantile` has it."""
        ends = self.frequencies.cumsum()
        ranks = np.column_stack([ends - self.frequencies, ends - 1]).ravel()
        return float(np.interp(_RADIUS_QUANTILE * (ends[-1] - 1), ranks, self.distances.repeat(2)))


class Splitter:
    """Splits the objects of an image, or of one tile with its halo.

    Args:
        inside, ground: From `class_and_ground`.
        values: (C, ...) the image in standardised units.
        spacing: That of each axis, in any unit; None if they are equal.
    """

    def __init__(
        self, inside: Bools, ground: Bools, values: Floats, spacing: Sequence[float] | None
    ) -> None:
        require_memory(inside.size, _BYTES)
        self._inside, self._ground = inside, ground
        self._values = values.reshape(-1, *inside.shape).clip(-_EXTREME, _EXTREME)
        self._steps = np.divide(spacing, min(spacing)) if spacing else np.ones(inside.ndim)
        self._distance = self._distance_within(inside)

    def statistics(self, window: tuple[slice, ...] = ()) -> Statistics:
        """Those of a window, or of all."""
        masks, values = (self._inside[window], self._ground[window]), self._values[:, *window]
        distances, frequencies = np.unique(self._distance[window][masks[0]], return_counts=True)
        return Statistics(
            np.array([np.count_nonzero(mask) for mask in masks]),
            np.array([values[:, mask].sum(axis=1, dtype=np.float64) for mask in masks]),
            distances,
            frequencies,
        )

    def objects(self, whole: Statistics) -> Indices:
        """As `connected`, with touching objects parted by a watershed."""
        from skimage.segmentation import watershed

        inside = self._inside
        if inside.all() or not inside.any() or max(inside.shape) == inside.size:
            return connected(inside)
        height = self._height(whole)
        checkpoint()
        seeds = connected(summits(height, inside, _PASS))
        checkpoint()
        return np.asarray(watershed(-height, seeds, mask=inside), np.int32)

    def _height(self, whole: Statistics) -> Floats:
        """The logarithm of the hills' height, and 0 outside them."""
        from scipy.ndimage import gaussian_filter

        inside, steps, radius, distance = self._inside, self._steps, whole.radius, self._distance
        gaps = connected(~inside)
        sizes = np.bincount(gaps.ravel()) * steps.prod()
        pinholes = sizes < _PINHOLE * (2 * radius) ** inside.ndim
        if pinholes[1:].any() and not pinholes[1:].all():
            distance = self._distance_within(inside | pinholes[gaps])
        checkpoint()
        height = gaussian_filter(distance, 1 / steps, output=np.float32)
        blur = max(1, _BLUR * radius) / steps
        likeness = gaussian_filter(self._likeness(whole), blur, output=np.float32)
        height += _CONTRAST * radius * likeness.clip(0, 3)
        return np.asarray(np.log(height + _ROUGHNESS) * inside)

    def _likeness(self, whole: Statistics) -> Floats:
        """The channels projected on a scale that has 0 for the ground and 1 for the class."""
        ours, theirs = whole.totals / whole.counts[:, None]
        weights = (ours - theirs) / (np.sum((ours - theirs) ** 2) + 1e-12)
        projected = mix(weights[None], self._values)[0] - np.float32(weights @ theirs)
        return np.where(self._inside | self._ground, projected, 0)

    def _distance_within(self, inside: Bools) -> Doubles:
        from scipy.ndimage import distance_transform_edt

        if not inside.any():  # as in most tiles of a sparse image
            return np.zeros(inside.shape)
        return np.asarray(distance_transform_edt(inside, self._steps))
