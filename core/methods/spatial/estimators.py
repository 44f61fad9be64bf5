"""Estimates of a drift and a variance from values whose noise is spatially correlated."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Array, Doubles
from ...errors import InputError


class FieldParameters(NamedTuple):
    """A Gaussian field's parameters, true or estimated. Leading axes hold several samples.

    Attributes:
        coefficients: (..., P), the drift: class 0's coefficients, then class 1's, and so on.
        variance: (...), of the noise.
    """

    coefficients: ArrayLike
    variance: ArrayLike


@dataclass(frozen=True, eq=False)
class NormalInverseGamma:
    """The prior coefficients ~ Normal(mean, variance × spread), variance ~ InvGamma(shape, scale).

    Attributes:
        mean: (P,), or None for the ordinary least-squares fit.
        spread: (P, P), or a number that multiplies the identity.
        shape: Above zero.
        scale: Above zero, or None for the variance left by ordinary least squares.
    """

    mean: ArrayLike | None = None
    spread: ArrayLike = 100.0
    shape: float = 2.0
    scale: float | None = None

    def __post_init__(self) -> None:
        for name, value in (("shape", self.shape), ("scale", self.scale)):
            if value is not None and not value > 0:
                raise InputError(f"{name} must be above zero, got {value!r}")
        spread = np.atleast_2d(self.spread)
        symmetric = spread.shape == (len(spread),) * 2 and np.allclose(spread, spread.T)
        if not (symmetric and np.linalg.eigvalsh(spread).min() > 0):
            raise InputError(f"spread must be symmetric positive definite, got {spread.tolist()}")
        if self.mean is not None and not np.isfinite(self.mean).all():
            raise InputError(f"mean must be finite, got {self.mean!r}")


def exponential_correlation(distance: ArrayLike, reach: float) -> Doubles:
    """exp(-distance / reach). A reach of 0 makes distinct sites independent."""
    apart = np.asarray(distance, np.float64)
    return np.exp(-apart / reach) if reach > 0 else (apart == 0).astype(np.float64)


def distances(first: Array, second: Array) -> Doubles:
    """(..., N, M) distances between the sites (..., N, D) and (..., M, D)."""
    steps = first[..., :, None, :] - second[..., None, :, :]
    return np.asarray(np.sqrt(np.einsum("...d,...d->...", steps, steps)), np.float64)


def estimate(
    design: Doubles, correlations: Doubles, values: Doubles, prior: NormalInverseGamma | None = None
) -> tuple[Doubles, Doubles]:
    """Coefficients (..., P) and variance (...) from `values` (..., N), with `design` (N, P).

    Without a prior these are generalised least squares and the bias-adjusted variance; with one,
    the posterior means.
    """
    count, terms = design.shape
    weighted = np.linalg.solve(correlations, design)
    information = design.T @ weighted

    def misfit(coefficients: Doubles) -> Doubles:
        residuals = (values - coefficients @ design.T).reshape(-1, count)
        squares = (residuals * np.linalg.solve(correlations, residuals.T).T).sum(axis=1)
        return np.asarray(squares.reshape(values.shape[:-1]))

    if prior is None:
        if count <= terms or np.linalg.matrix_rank(design) < terms:
            raise InputError(
                f"maximum likelihood needs more sites than its {terms} coefficients, placed so as "
                f"to determine them all, got {count} sites"
            )
        coefficients = values @ np.linalg.solve(information, weighted.T).T
        return coefficients, misfit(coefficients) / (count - terms)

    ordinary = values @ np.linalg.pinv(design).T
    left = ((values - ordinary @ design.T) ** 2).sum(axis=-1) / max(count - terms, 1)
    mean = ordinary if prior.mean is None else np.asarray(prior.mean, np.float64)
    spread = np.asarray(prior.spread, np.float64)
    if mean.shape[-1:] != (terms,) or spread.shape not in ((), (terms, terms)):
        raise InputError(
            f"the prior must cover {terms} coefficients, "
            f"got a mean of shape {mean.shape} and a spread of shape {spread.shape}"
        )
    precision = np.linalg.inv(spread if spread.ndim else spread * np.eye(terms))
    coefficients = (values @ weighted + mean @ precision) @ np.linalg.inv(information + precision)
    moved = coefficients - mean
    squares = misfit(coefficients) + (moved @ precision * moved).sum(axis=-1)
    scale = left if prior.scale is None else prior.scale
    return coefficients, (scale + squares / 2) / (prior.shape + count / 2 - 1)
