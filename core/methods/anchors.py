"""What painted pixels say about the classes."""

from typing import NamedTuple

import numpy as np

from ..arrays import NO_LABEL, Array, Doubles, Labels
from ..numerics.sampling import Painted, Sampler

_GROUP_SIDE = 32


class Anchors(NamedTuple):
    """What the strokes say of each class mean.

    A few hundred painted pixels weigh nothing in the likelihood of a whole image, so a fit keeps
    each painted mean within `leeway` of its strokes instead: loosely for a few, tightly for many.
    """

    painted: Array  # (K,) bool
    centres: Doubles  # (K, C)
    leeway: Doubles  # (K, C), infinite for a class without strokes

    def hold(self, means: Doubles) -> Doubles:
        """The nearest means that agree with the strokes."""
        return np.clip(means, self.centres - self.leeway, self.centres + self.leeway)

    def seed(self, centres: Doubles) -> Doubles:
        """Painted classes start at their strokes, and the others at the `centres` left over."""
        spare = list(centres)
        for centre in self.centres[self.painted]:
            spare.pop(int(np.argmin([np.sum((centre - other) ** 2) for other in spare])))
        seeded = self.centres.copy()
        seeded[~self.painted] = np.reshape(spare, (-1, centres.shape[1]))
        return seeded

    def class_order(self, brightness: Doubles) -> Array:
        """Painted classes keep their numbers; the others take the rest, from dark to bright."""
        order, free = np.arange(len(brightness)), np.flatnonzero(~self.painted)
        order[free] = free[np.argsort(brightness[free], kind="stable")]
        return order


def find_anchors(values: Array, marks: Labels | None, classes: int) -> Anchors:
    """Anchors from `values` (C, N) and their painted classes `marks` (N,)."""
    painted = np.zeros(classes, bool)
    centres, leeway = np.zeros((classes, len(values))), np.full((classes, len(values)), np.inf)
    for k in () if marks is None else np.unique(marks[marks != NO_LABEL]):
        strokes = values[:, marks == k].astype(np.float64)
        # Medians, because some strokes stray over an edge. Values have about unit spread, which
        # stands in for the spread of very few pixels.
        count, centres[k], painted[k] = strokes.shape[1], np.median(strokes, axis=1), True
        spread = 1.48 * np.median(np.abs(strokes - centres[k][:, None]), axis=1) + 1 / count
        leeway[k] = spread * (3 / np.sqrt(count) + 0.15)
    return Anchors(painted, centres, leeway)


def painted_anchors(sampler: Sampler, classes: int) -> Anchors:
    """Anchors from the strokes on the sampler's image, if it has any."""
    if (painted := sampler.painted()) is None:
        return find_anchors(np.empty((len(sampler.units.kept), 0)), None, classes)
    return find_anchors(painted.values, painted.marks, classes)


def stroke_groups(painted: Painted) -> Array:
    """(N,) a number for each class's strokes within each cell of a grid, class by class.

    Pixels of one stroke are much alike, so a group is what counts as one piece of evidence.
    """
    keys = np.vstack([painted.marks, painted.places // _GROUP_SIDE])
    places = np.ravel_multi_index(tuple(keys), keys.max(axis=1) + 1)
    return np.unique(places, return_inverse=True)[1]


def groups_by_class(painted: Painted, classes: int) -> Array:
    """(K,) how many groups of strokes each class has."""
    firsts = np.unique(stroke_groups(painted), return_index=True)[1]
    return np.bincount(painted.marks[firsts], minlength=classes)


def separate_strokes(painted: Painted) -> Array:
    """(N,) a number for each stroke: the pixels of one class that touch, or nearly."""
    from scipy.sparse import coo_array, csgraph
    from scipy.spatial import KDTree

    points = np.vstack([painted.places, 100.0 * painted.marks]).T
    first, second = KDTree(points).query_pairs(2.5, output_type="ndarray").T
    links = coo_array((np.ones(len(first)), (first, second)), (len(points),) * 2)
    return np.asarray(csgraph.connected_components(links, directed=False)[1])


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
