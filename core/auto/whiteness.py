"""Whether a chain's account of an image can be trusted: is what it leaves over white noise?"""

from dataclasses import replace

import numpy as np

from ..methods.chains.chain import stochastic
from ..methods.chains.decoding import ChainClassifier
from ..methods.chains.em import Estimate
from ..methods.chains.hmc import HiddenChain
from ..methods.chains.inference import Smoother
from ..numerics.channels import mix
from ..numerics.neighbours import NEIGHBOURS, differences, neighbour_products
from ..numerics.probabilities import softmax
from ..numerics.resampling import block_sums
from ..runtime.scene import Scene
from ..runtime.work import in_parallel
from .thresholds import MOST_CORRELATION, PATTERN, SMOOTH, STANDARD_ERRORS, STRUCTURE

_SCANS = 3


def leaves_white_noise(chain: ChainClassifier, windows: Scene, side: int = 1) -> bool:
    """Whether, in every class, neighbours' residuals are all but uncorrelated.

    Classes are judged apart, for texture in a small one hardly shows in the whole image.
    The neighbours are squares of `side` pixels. Larger ones show fainter and broader texture.
    """
    prepared, scanned = chain.prepare(windows), replace(chain, scans=_SCANS)
    posterior = softmax(
        np.stack(
            in_parallel(lambda plane: scanned.scan_maps(plane).log_odds, prepared.planes()), axis=1
        ),
        2,
    )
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
        if not weights.any():
            continue
        residuals = (values - float(mean)) / float(np.sqrt(direction @ covariance @ direction))
        residuals = residuals.clip(-3, 3) * weights
        residuals -= weights * (residuals.sum() / weights.sum())
        residuals, weights = block_sums(residuals, side), block_sums(weights, side)
        for offsets in (NEIGHBOURS, [(1, 0, 0)])[: weights.ndim - 2]:  # in depth too, if it has any
            pairs, products = (neighbour_products(each, offsets) for each in (weights, residuals))
            if _exceeds(products.sum(), pairs.sum(), MOST_CORRELATION / side**2):
                return False
            # Scan lines and sharpening can cancel in that sum, or make it negative.
            if any(_exceeds(abs(a), b, PATTERN) for a, b in zip(products, pairs, strict=True)):
                return False
    return True


def _exceeds(products: float, pairs: float, correlation: float) -> bool:
    return pairs >= 1 and products > correlation * pairs + STANDARD_ERRORS * pairs**0.5


def has_structure(estimate: Estimate) -> bool:
    """Whether the chain explains its pixels clearly better than its classes would in no order."""
    densities = estimate.noise.densities()
    found = estimate.smoother.expect(densities, estimate.chain.states())
    shares = np.tile(stochastic(found.moments[:, 0, 0]), (len(found.moments), 1))
    forgetful = HiddenChain(shares).states()
    smoother = Smoother(estimate.smoother.sites, forgetful)
    smoother.settle(densities, forgetful)
    unordered = smoother.expect(densities, forgetful)
    gain = found.log_likelihood - unordered.log_likelihood
    return bool(gain > STRUCTURE * np.log(estimate.limits.pixels))


def is_smooth(scene: Scene) -> bool:
    """Whether pixels differ clearly more at two steps than at one, which rules out white noise."""
    values = scene.values[:1].clip(-10, 10)
    # The root plays edges down.
    near, far = (np.sqrt(np.abs(differences(values, scene.valid, [span]))) for span in (1, 2))
    return bool(far.size and far.mean() > SMOOTH * near.mean())
