"""Whether the network is a better guide than a chain or a field that has passed its tests.

Such a model can pass by making classes of the wrong thing. It may cut up the texture of one class
while it misses another, or it may part the pixels by value alone, to mimic a skewed noise law.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ..arrays import Floats
from ..methods.anchors import matching_classes
from ..methods.classifier import Classifier, window_scores
from ..methods.network.classifiers import Network
from ..methods.network.levels import expected_error
from ..numerics.channels import along_first, mix
from ..numerics.neighbours import NEIGHBOURS, neighbour_products
from ..numerics.probabilities import class_means, most_probable, softmax
from ..numerics.sampling import Sampler
from .clusters import overlap
from .thresholds import APART, EXPLAINED, OVERRULED, SCATTERED, SURE, UNORDERED, UNSURE


class Contest:
    """What a model and the network make of the same windows. The network runs only if needed."""

    def __init__(self, sampler: Sampler, model: Classifier, network: Callable[[], Network]) -> None:
        self._network = network
        self._windows = (
            sampler.boxes(48, 16, 1 << 16)
            if sampler.grid.is_volume
            else sampler.windows(256, 1 << 17)
        )
        self._maps = softmax(window_scores(model, self._windows), 2)
        self._own = self._maps[:, self._windows.valid]

    def model_parts_noise(self) -> bool:
        """Whether its classes are scattered pixels, where the network is sure of other classes.

        Classes in no order at all lose even to an unsure network, unless a valley parts them.
        """
        if (coherence := self._coherence()) < UNORDERED:
            points = self._windows.values[:, self._windows.valid]
            means = np.transpose([class_means(self._own, channel) for channel in points])
            if overlap(points, means) > APART:
                return True
        return coherence < SCATTERED and self._disagree and expected_error(self._seen) < SURE

    def model_parts_texture(self, is_flat: Callable[[], bool]) -> bool:
        """Whether an unsure model loses to the network.

        It does if it leaves the contrast of clearly other classes unexplained. Where the classes
        are not quite flat, it also loses if the two together expect more errors of it.
        """
        if (doubt := expected_error(self._own)) < UNSURE:
            return False
        if expected_error(self._seen) < (doubt + self._error) / 2 and not is_flat():
            return True
        direction = self._network().views[0].blend.direction
        values = mix(direction[None], self._windows.values)[0][self._windows.valid]
        contrast, explained = (
            np.ptp(class_means(self._seen, each))
            for each in (values, class_means(self._own, values) @ self._own)
        )
        return bool(self._disagree and explained < EXPLAINED * contrast)

    @cached_property
    def _seen(self) -> Floats:
        """(K, N) the network's probabilities."""
        return softmax(window_scores(self._network(), self._windows)[:, self._windows.valid], 2)

    @cached_property
    def _error(self) -> float:
        """What the network expects of the model's labels, however it numbers the classes."""
        labels, seen = most_probable(self._own), self._seen
        matched = seen[matching_classes(labels, most_probable(seen), len(seen))]
        return min(expected_error(each, labels) for each in (seen, seen[::-1], matched))

    @property
    def _disagree(self) -> bool:
        return self._error > expected_error(self._seen) + OVERRULED

    def _coherence(self) -> float:
        """The strongest correlation of the model's probabilities with those of a neighbour."""
        valid = self._windows.valid
        centred = (self._maps - along_first(self._own.mean(axis=1), self._maps)) * valid
        pairs = neighbour_products(valid.astype(np.float32), NEIGHBOURS)
        products = neighbour_products(centred, NEIGHBOURS) / pairs.clip(1)
        return float(np.abs(products).max() / (self._own.var(axis=1).sum() + 1e-12))
