"""Whether a chain's account of an image can be trusted: is what it leaves over white noise?"""

from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..chains.decoding import ChainClassifier
from ..planes import mix
from ..probabilities import softmax
from ..scene import Scene
from ..work import Work

_MOST_CORRELATION = 0.03
_STANDARD_ERRORS = 3.0
_SCANS = 3
_SMOOTH = 1.12


def leaves_white_noise(chain: ChainClassifier, prepared: Scene, work: Work) -> bool:
    """Whether, in every class, neighbours' residuals are all but uncorrelated.

    Classes are judged apart, for texture in a small one hardly shows in the whole image.
    """
    posterior = replace(chain, scans=_SCANS).scan_maps(prepared, work).log_odds
    posterior = softmax(posterior, 2)
    posterior *= prepared.valid
    noise = chain.noise
    # The direction in which the classes differ most is the one that decides the labels.
    spans = np.linalg.solve(
        noise.class_covariances().mean(axis=0), noise.means[-1] - noise.means[0]
    )
    direction = spans if spans.any() else np.ones_like(spans)
    values = mix(direction[None], prepared.values)[0]
    for weights, mean, covariance in zip(
        posterior, noise.means @ direction, noise.class_covariances(), strict=True
    ):
        pairs = _neighbour_products(weights)
        if pairs < 1:
            continue
        residuals = (values - float(mean)) / float(np.sqrt(direction @ covariance @ direction))
        residuals = residuals.clip(-3, 3) * weights
        residuals -= weights * (residuals.sum() / weights.sum())
        limit = _MOST_CORRELATION + _STANDARD_ERRORS / np.sqrt(pairs)
        if _neighbour_products(residuals) / pairs > limit:
            return False
    return True


def is_smooth(scene: Scene) -> bool:
    """Whether pixels differ clearly more at two steps than at one, which rules out white noise."""
    values, valid = scene.values[0].clip(-10, 10), scene.valid
    whole = valid[:, :-2] & valid[:, 1:-1] & valid[:, 2:]
    near, far = (
        np.sqrt(np.abs(ahead - values[:, :-2])[whole]).sum()  # the root plays edges down
        for ahead in (values[:, 1:-1], values[:, 2:])
    )
    return bool(far > _SMOOTH * near)


def _neighbour_products(plane: Floats) -> float:
    """The sum of products over all pairs of 8-neighbours."""
    pairs = (
        (plane[:, 1:], plane[:, :-1]),
        (plane[1:], plane[:-1]),
        (plane[1:, 1:], plane[:-1, :-1]),
        (plane[1:, :-1], plane[:-1, 1:]),
    )
    return sum(float(np.einsum("hw,hw", *pair)) for pair in pairs)
