"""How labels agree with a truth."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import NO_LABEL, Array, Doubles, Labels
from ..errors import InputError
from ..runtime.blocks import row_bands


@dataclass(frozen=True, eq=False)
class Agreement:
    """How labels agree with a truth whose classes were paired with theirs, one to one.

    Attributes:
        confusion: (N, N) pixel counts. Row i is the true class paired with label i, and column j
            is label j. True classes that found no partner come last.
        pairing: (256,) the label paired with each value of the truth. `pairing[truth]` is the
            truth in the labels' numbering.
    """

    confusion: Array
    pairing: Labels

    @property
    def error_rate(self) -> float:
        """The share of compared pixels that are wrong, from 0 to 1."""
        return float(1 - self.confusion.trace() / self.confusion.sum())

    @property
    def dice(self) -> Doubles:
        """(N,) the Dice coefficient of each class; NaN for one that neither side has."""
        sizes = self.confusion.sum(axis=0) + self.confusion.sum(axis=1)
        return np.asarray(2 * self.confusion.diagonal() / np.where(sizes, sizes, np.nan))

    @property
    def mean_dice(self) -> float:
        """The average over the classes that either side has."""
        return float(np.nanmean(self.dice))


def compare(labels: ArrayLike, truth: ArrayLike, classes: int = 2) -> Agreement:
    """Compare the pixels that both sides label. The matrix covers at least `classes` classes.

    A truth's numbering is arbitrary (colours, or a white mask of dark objects), so its classes
    are first paired with the labels in the way that makes the fewest errors.
    """
    return pair_classes(count_pairs(labels, truth), classes)


def error_rate(labels: ArrayLike, truth: ArrayLike) -> float:
    """The share of wrong pixels, from 0 to 1, as `compare` counts them."""
    return compare(labels, truth).error_rate


def count_pairs(labels: ArrayLike, truth: ArrayLike) -> Array:
    """(255, 255) how often each true class (row) has each label. Planes' counts can be added."""
    found, known = _class_map("labels", labels), _class_map("truth", truth)
    if found.shape != known.shape:
        raise InputError(f"truth must have the labels' shape {found.shape}, got {known.shape}")
    counts = np.zeros(256 * 256, np.int64)
    for rows in row_bands(found.shape):
        pairs = known[rows].astype(np.uint16) << 8 | found[rows]
        counts += np.bincount(pairs.ravel(), minlength=counts.size)
    return counts.reshape(256, 256)[:NO_LABEL, :NO_LABEL]


def pair_classes(counts: Array, classes: int) -> Agreement:
    """The best pairing of true classes with labels, given the result of `count_pairs`."""
    from scipy.optimize import linear_sum_assignment

    if not counts.any():
        raise InputError("the truth labels none of the pixels that were segmented")
    present = np.flatnonzero(counts.any(axis=1))
    size = max(classes, len(present), int(np.flatnonzero(counts.any(axis=0))[-1]) + 1)
    table = counts[present, :size]
    # Less than one pixel in all, so it only settles ties: classes then keep their numbers.
    preference = (present[:, None] == np.arange(size)) / 256
    partners = linear_sum_assignment(table + preference, maximize=True)[1]
    confusion = np.zeros((size, size), np.int64)
    confusion[partners] = table
    pairing = np.full(256, NO_LABEL, np.uint8)
    pairing[present] = partners
    return Agreement(confusion, pairing)


def _class_map(name: str, given: ArrayLike) -> Labels:
    array = np.atleast_1d(given)
    if array.dtype != np.uint8 and (
        array.dtype.kind not in "biu" or array.min() < 0 or array.max() > NO_LABEL
    ):
        raise InputError(f"{name} must hold whole numbers from 0 to 255, got {array.dtype} values")
    return array.astype(np.uint8, copy=False)
