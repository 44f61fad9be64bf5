"""The plug-in spatial rule of Ducinskas, Zikariene and Dreiziene (2014), and its risks."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Array, Doubles
from ...errors import InputError
from ...settings import require_whole
from .estimators import (
    FieldParameters,
    NormalInverseGamma,
    distances,
    estimate,
    exponential_correlation,
)


class ExpectedRisk(NamedTuple):
    """Risks averaged over simulated training samples."""

    actual: float
    self_estimated: float


class SpatialRule:
    """Classifies the value at one site, given values of known class at sites around it.

    A value of class k is `regressors @ coefficients_k` plus Gaussian noise whose correlation is
    exp(-distance / reach). In every method `training` is (..., N), the values at `sites`, and
    leading axes hold several samples.

    Args:
        sites: (N, D) where the training values are.
        labels: (N,) their classes, with each of 0..K-1 present.
        target: (D,) the site to classify.
        reach: The range of the correlation; 0 for independent noise.
        regressors: (N + 1, Q), a row for each site and then the target's; a constant by default.
        priors: (K,); by default each class's share of the sites.
        losses: (K, K), by true class and then chosen class; by default 1 for any mistake.

    Attributes:
        kriging_weights: (N,) how much of each site's noise is expected at the target.
        unexplained: The share of the target's variance that the sites leave.
    """

    def __init__(
        self,
        sites: ArrayLike,
        labels: ArrayLike,
        target: ArrayLike,
        reach: float,
        *,
        regressors: ArrayLike | None = None,
        priors: ArrayLike | None = None,
        losses: ArrayLike | None = None,
    ) -> None:
        known = np.asarray(labels)
        present, counts = np.unique(known, return_counts=True)
        count, classes = known.size, len(present)
        if known.ndim != 1 or classes < 2 or (present != np.arange(classes)).any():
            raise InputError(f"labels must list classes 0..K-1, two or more, got {present}")
        if not (np.issubdtype(type(reach), np.number) and 0 <= reach < np.inf):
            raise InputError(f"reach must be a number of 0 or more, got {reach!r}")
        places = _checked("sites", sites, (count, np.size(target)))
        places = np.vstack([places, _checked("target", target, places.shape[1:])])
        apart = distances(places, places)
        if np.count_nonzero(apart == 0) > len(places):
            raise InputError("sites and target must all differ, got one place twice")
        terms = np.ones((count + 1, 1)) if regressors is None else np.asarray(regressors)
        terms = _checked("regressors", terms, (count + 1, terms.shape[-1]))
        self.priors = _checked("priors", counts / count if priors is None else priors, (classes,))
        if self.priors.min() <= 0 or not np.isclose(self.priors.sum(), 1):
            raise InputError(f"priors must be positive and sum to one, got {self.priors}")
        mistakes = 1 - np.eye(classes)
        self.losses = _checked("losses", mistakes if losses is None else losses, mistakes.shape)
        if (self.losses <= self.losses.diagonal()[:, None])[mistakes > 0].any():
            raise InputError(f"losses must be least for a right choice, got {self.losses.tolist()}")

        correlations = exponential_correlation(apart, reach)
        if np.linalg.matrix_rank(correlations, hermitian=True) < len(correlations):
            raise InputError(f"reach must leave the sites some noise of their own, got {reach!r}")
        self._correlations = correlations[:-1, :-1]
        self.kriging_weights = np.linalg.solve(self._correlations, correlations[-1, :-1])
        self.unexplained = float(1 - correlations[-1, :-1] @ self.kriging_weights)
        own_class = (known[:, None] == present)[:, :, None]
        self._design = (own_class * terms[:-1, None, :]).reshape(count, -1)
        self._target_design = np.kron(np.eye(classes), terms[-1])

    def estimate(
        self, training: ArrayLike, prior: NormalInverseGamma | None = None
    ) -> FieldParameters:
        """The maximum-likelihood estimate, with its variance unbiased, or the Bayesian one."""
        values = self._training(training)
        return FieldParameters(*estimate(self._design, self._correlations, values, prior))

    def conditional(
        self, training: ArrayLike, parameters: FieldParameters
    ) -> tuple[Doubles, Doubles]:
        """The target's mean in each class (..., K) and its variance (...), given `training`."""
        coefficients = _checked(
            "coefficients", parameters.coefficients, self._design.shape[1:], True
        )
        variance = np.asarray(parameters.variance, np.float64)
        if not (variance > 0).all():
            raise InputError(f"variance must be above zero, got {variance.min()}")
        noise = (self._training(training) - coefficients @ self._design.T) @ self.kriging_weights
        return coefficients @ self._target_design.T + noise[..., None], variance * self.unexplained

    def posterior(
        self, value: ArrayLike, training: ArrayLike, parameters: FieldParameters
    ) -> Doubles:
        """(..., K) class probabilities of the target, if it has `value`."""
        means, variance = self.conditional(training, parameters)
        seen = _checked("value", value, np.shape(value))
        scores = -((seen[..., None] - means) ** 2) / (2 * variance[..., None])
        weights = self.priors * np.exp(scores - scores.max(axis=-1, keepdims=True))
        return np.asarray(weights / weights.sum(axis=-1, keepdims=True))

    def classify(self, value: ArrayLike, training: ArrayLike, parameters: FieldParameters) -> Array:
        """(...) the class of least expected loss."""
        return np.asarray((self.posterior(value, training, parameters) @ self.losses).argmin(-1))

    def discriminant(
        self, value: ArrayLike, training: ArrayLike, parameters: FieldParameters
    ) -> Doubles:
        """(...) the paper's W, for two classes: 0 or more chooses class 0."""
        means, variance = self.conditional(training, parameters)
        gap = means[..., 0] - means[..., 1]
        return np.asarray((value - means.mean(axis=-1)) * gap / variance + self._threshold())

    def bayes_risk(self, truth: FieldParameters) -> Doubles:
        """The risk of the two-class rule that knows the truth. No training values change it."""
        return self.actual_risk(np.zeros(len(self._design)), truth, truth)

    def actual_risk(
        self, training: ArrayLike, estimated: FieldParameters, truth: FieldParameters
    ) -> Doubles:
        """(...) the expected loss of the two-class rule that uses `estimated`, in closed form."""
        from scipy.special import ndtr

        threshold = self._threshold()
        believed, believed_variance = self.conditional(training, estimated)
        means, variance = self.conditional(training, truth)
        gap = (believed[..., 0] - believed[..., 1])[..., None]
        # W has these means and this deviation in the two classes, times the believed variance.
        centres = (means - believed.mean(axis=-1, keepdims=True)) * gap
        centres = centres + threshold * believed_variance[..., None]
        deviation = np.abs(gap) * np.sqrt(variance)[..., None]
        margins = np.where(gap == 0, np.inf if threshold >= 0 else -np.inf, centres)
        mistakes = ndtr(margins / np.where(gap == 0, 1, deviation) * [-1, 1])
        return np.asarray(mistakes @ self._stakes() + self.priors @ self.losses.diagonal())

    def self_estimated_risk(
        self, training: ArrayLike, estimated: FieldParameters, truth: FieldParameters
    ) -> Doubles:
        """(...) the actual risk, were the true variance the estimated one."""
        return self.actual_risk(training, estimated, truth._replace(variance=estimated.variance))

    def simulate(self, truth: FieldParameters, samples: int, seed: int = 0) -> Doubles:
        """(samples, N) training values drawn from the field."""
        self.conditional(np.zeros(len(self._design)), truth)  # refuses unusable parameters
        _checked("variance", truth.variance, ())
        shape = (require_whole("samples", samples, 1), len(self._design))
        white = np.random.default_rng(require_whole("seed", seed, 0)).standard_normal(shape)
        noise = white @ np.linalg.cholesky(self._correlations).T * np.sqrt(truth.variance)
        return np.asarray(self._design @ np.asarray(truth.coefficients) + noise)

    def expected_risk(
        self,
        truth: FieldParameters,
        prior: NormalInverseGamma | None = None,
        *,
        samples: int = 10_000,
        seed: int = 0,
    ) -> ExpectedRisk:
        """The plug-in rule's risks, averaged over simulated training samples."""
        training = self.simulate(truth, samples, seed)
        estimated = self.estimate(training, prior)
        return ExpectedRisk(
            float(self.actual_risk(training, estimated, truth).mean()),
            float(self.self_estimated_risk(training, estimated, truth).mean()),
        )

    def _training(self, training: ArrayLike) -> Doubles:
        return _checked("training", training, self._design.shape[:1], True)

    def _stakes(self) -> Doubles:
        """What mistaking each of two classes costs, weighted by its prior."""
        if len(self.priors) != 2:
            raise InputError(f"W and the risks need two classes, got {len(self.priors)}")
        return np.asarray(self.priors * (self.losses[[0, 1], [1, 0]] - self.losses.diagonal()))

    def _threshold(self) -> float:
        first, second = self._stakes()
        return float(np.log(first / second))


def _checked(name: str, given: ArrayLike, shape: tuple[int, ...], batched: bool = False) -> Doubles:
    array = np.asarray(given, np.float64)
    if (array.shape[-len(shape) :] if batched else array.shape) != shape:
        raise InputError(f"{name} must have shape {shape}, got {array.shape}")
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite, got {array[~np.isfinite(array)][0]}")
    return array
