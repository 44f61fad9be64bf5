"""Comparing the strokes with the classes that a model finds."""

import numpy as np

from ..arrays import NO_LABEL, Array, Labels

_STRETCH = 32


def stretches(marks: Labels, rows: Array, columns: Array) -> Array:
    """(N,) a number for each class's strokes within each square of a grid, class by class.

    Pixels of one stroke are much alike, so a stretch is what counts as one piece of evidence.
    """
    keys = np.array([marks, rows // _STRETCH, columns // _STRETCH])
    places = np.ravel_multi_index(tuple(keys), keys.max(axis=1) + 1)
    return np.unique(places, return_inverse=True)[1]


def matching_classes(scribbles: Labels, found: Labels, classes: int) -> Array:
    """(K,) the found class for each number, so as to agree with the most painted pixels.

    Unpainted numbers take the classes left over, in order.
    """
    painted = scribbles != NO_LABEL
    agreement = np.zeros((classes, classes))
    np.add.at(agreement, (scribbles[painted], found[painted]), 1)
    if (agreement.diagonal() == agreement.max(axis=1)).all():
        return np.arange(classes)
    from scipy.optimize import linear_sum_assignment

    order = linear_sum_assignment(agreement, maximize=True)[1]
    free = ~agreement.any(axis=1)
    order[free] = np.sort(order[free])
    return order
