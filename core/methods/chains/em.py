"""Expectation-maximisation and its stochastic kin, SEM and ICE, for any chain with any noise."""

from collections.abc import Sequence
from operator import methodcaller

import numpy as np

from ...runtime.work import checkpoint, in_parallel
from ..anchors import find_anchors
from .chain import Chain
from .inference import Smoother
from .noise import Limits, Noise, least_variance
from .observing import Sites
from .sample import Sample
from .simulation import draw_path

_ROUND = 8
_RACE_TOLERANCE = 3e-5


class Estimate:
    """A chain and its noise, as EM improves them on one set of sites.

    Attributes:
        history: The log-likelihood per pixel before each iteration.
        converged: Whether the last run ended on its tolerance.
        fitting: A name from `FITTINGS`. EM refits from expected counts and moments, SEM from those
            of one path drawn from the posterior, and ICE from expected counts and drawn moments.
    """

    def __init__(
        self,
        chain: Chain,
        noise: Noise,
        sites: Sites,
        limits: Limits,
        fitting: str = "em",
        seed: int = 0,
    ) -> None:
        self.chain, self.noise, self.limits = chain, noise, limits
        self.fitting, self._seed = fitting, seed
        self.smoother = Smoother(sites, chain.states())
        self.history: list[float] = []
        self.converged = False

    def run(self, iterations: int, tolerance: float, offset: float | None = None) -> None:
        """Iterate until the gain per pixel has twice been under `tolerance`, or `iterations` times.

        With an `offset`, each log-likelihood is reported, plus that offset.
        """
        for _ in range(iterations):
            densities, states = self.noise.densities(), self.chain.states()
            log_likelihood, counts, moments = self.smoother.expect(densities, states)
            if self.fitting != "em":
                rng = np.random.default_rng([self._seed, len(self.history)])
                drawn = draw_path(self.smoother, densities, states, rng)
                counts, moments = drawn.counts if self.fitting == "sem" else counts, drawn.moments
            self.chain = self.chain.refit(counts)
            self.noise = self.noise.refit(moments, self.limits)
            self.history.append(log_likelihood / self.limits.pixels)
            if offset is not None:
                checkpoint(self.history[-1] + offset)
            self.converged = _has_settled(self.history, tolerance, self.fitting != "em")
            if self.converged:
                return

    @property
    def parameter_count(self) -> int:
        """Free parameters of the chain and the noise."""
        return self.chain.parameter_count + self.noise.parameter_count

    def merit(self, more_parameters: int = 0) -> float:
        """The log-likelihood per pixel less the BIC's penalty; comparable on the same pixels."""
        pixels, parameters = self.limits.pixels, self.parameter_count + more_parameters
        return self.history[-1] - parameters * float(np.log(pixels)) / (2 * pixels)


def limits_of(sample: Sample, classes: int) -> Limits:
    """What EM must respect on `sample`."""
    anchors = find_anchors(sample.values, sample.marks, classes)
    return Limits(len(sample), least_variance(sample.values, classes), anchors)


def best_of(estimates: Sequence[Estimate], iterations: int) -> Estimate:
    """Run them all on the same pixels for up to `iterations`, and keep the best by BIC.

    They run a few iterations at a time, and after each round only the better half goes on.
    """
    field = list(estimates)
    for done in range(0, iterations, _ROUND):
        count = min(_ROUND, iterations - done)
        running = [estimate for estimate in field if not estimate.converged]
        in_parallel(methodcaller("run", count, _RACE_TOLERANCE), running)
        field = sorted(field, key=Estimate.merit, reverse=True)[: max(2, len(field) // 2)]
    return field[0]


def _has_settled(history: list[float], tolerance: float, wavering: bool) -> bool:
    """A likelihood that wavers with each draw has settled once its running mean stops rising."""
    if not wavering:
        return len(history) > 2 and max(history[-3:]) - min(history[-3:]) < 2 * tolerance
    if not tolerance or len(history) < 2 * _ROUND:
        return False
    earlier, later = np.reshape(history[-2 * _ROUND :], (2, _ROUND)).mean(axis=1)
    return bool(later - earlier < _ROUND * tolerance)
