"""The pairwise chain: noise that is correlated along the scan, so edges show as jumps."""

from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np

from ...arrays import Array, Doubles
from ...files.stored.tags import stored
from ...numerics.sampling import Sampler
from ...settings import Settings
from ..classifier import Fit
from .candidate import Candidate
from .chain import make_states, sticky, stochastic
from .decoding import TRIAL_PIXELS
from .em import Estimate, best_of
from .engine import States
from .fitting import finished_model
from .hmc import HiddenChain
from .laws import start_noise
from .noise import Limits, Noise, floored
from .observing import Densities
from .sample import Sample, draw_sample

_SCANS = 12
_MOST_CORRELATION = 0.995


@stored("pairwise chain")
@dataclass(frozen=True, eq=False)
class PairChain(HiddenChain):
    """State (previous class, class), each with a density of its own."""

    def states(self) -> States:
        previous, current = _pairs(len(self.transitions))
        follows = np.arange(len(self.transitions))[:, None] == previous
        moves = follows * self.transitions.ravel()
        return make_states(moves, np.arange(len(current)), rows=current)

    def refit(self, counts: Doubles) -> Self:
        moves = counts.sum(axis=0).reshape(self.transitions.shape)
        return replace(self, transitions=stochastic(moves))


@stored("correlated noise")
@dataclass(frozen=True, eq=False)
class CorrelatedNoise(Noise):
    """y' − μ(x') = `correlation` × (y − μ(x)) + an innovation of `covariance`."""

    covariance: Annotated[Doubles, "C C"]
    correlation: float

    lagged = True

    def densities(self) -> Densities:
        current = _pairs(len(self.means))[1]
        covariances = np.tile(self.covariance, (len(current), 1, 1))
        return self._gaussians(_centres(self.means), covariances, current, self._design())

    def refit(self, moments: Doubles, limits: Limits) -> Self:
        """Weighted least squares for the means, then for the correlation."""
        classes, channels = self.means.shape
        previous, current = _pairs(classes)
        weights, sums = moments[:, 0, 0], moments[:, 1:, 0]
        effects = np.eye(classes)[current] - self.correlation * np.eye(classes)[previous]
        normal = effects.T @ (weights[:, None] * effects) + 1e-3 * np.eye(classes)
        steps = np.linalg.solve(normal, effects.T @ sums @ self._design().T)
        means = limits.anchors.hold(self.means + steps)
        shift = _centres(means - self.means)
        cross = shift.T @ (weights[:, None] * shift / 2 - sums)
        scatter = (moments[:, 1:, 1:].sum(axis=0) + cross + cross.T) / (weights.sum() + 1e-3)
        lagged = np.linalg.solve(self.covariance, scatter[channels:])
        correlation = np.trace(lagged[:, :channels]) / max(np.trace(lagged[:, channels:]), 1e-9)
        noise = replace(self, correlation=float(np.clip(correlation, 0, _MOST_CORRELATION)))
        design = noise._design()
        return replace(
            noise,
            means=means,
            covariance=floored(design @ scatter @ design.T, limits.least_variance),
            outliers=self._outliers_left_by(moments, limits),
        )

    def renumbered(self, order: Array) -> Self:
        return replace(self, means=self.means[order])

    def class_covariances(self) -> Doubles:
        return np.tile(self.covariance / (1 - self.correlation**2), (len(self.means), 1, 1))

    def describe(self) -> str:
        return f"correlated noise ({self.correlation:.2f} between neighbours)"

    @property
    def parameter_count(self) -> int:
        channels = len(self.covariance)
        return self.means.size + channels * (channels + 1) // 2 + 1 + bool(self.outliers)

    def _design(self) -> Doubles:
        """Takes a site's deviations (y', y) to its innovation."""
        identity = np.eye(len(self.covariance))
        return np.hstack([identity, -self.correlation * identity])


def start_pairwise(white: Candidate, trial: Sample, iterations: int) -> Candidate:
    """The better of a weakly and a strongly correlated start, from a fit with white noise."""
    noise, limits = white.estimate.noise, white.estimate.limits
    chain = PairChain(sticky(len(noise.means), 0.95))
    sites, covariance = white.prepare(trial).sites(lagged=True), noise.class_covariances().mean(0)
    starts = [
        CorrelatedNoise(noise.means, noise.outliers, covariance * (1 - each**2), each)
        for each in (0.5, 0.9)
    ]
    estimates = [Estimate(chain, start, sites, limits) for start in starts]
    return replace(white, estimate=best_of(estimates, iterations))


def fit_pmc(sampler: Sampler, settings: Settings) -> Fit:
    """Fit the pairwise chain. It brings its own noise, so `settings.noise` plays no part."""
    sample = draw_sample(sampler, settings.fit_pixels)
    trial, chain = sample.thinned(TRIAL_PIXELS), HiddenChain(sticky(settings.classes, 0.9))
    best = start_noise(sampler.units, trial, chain, "shared", settings)
    best = start_pairwise(best, trial, min(15, settings.max_iterations))
    return finished_model(sampler, sample, best, settings, _SCANS)


def _pairs(classes: int) -> tuple[Array, Array]:
    return np.divmod(np.arange(classes**2), classes)


def _centres(means: Doubles) -> Doubles:
    previous, current = _pairs(len(means))
    return np.hstack([means[current], means[previous]])
