"""Matching the classes that a model found to the classes that were painted."""

import numpy as np

from ..arrays import NO_LABEL, Array, Labels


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
