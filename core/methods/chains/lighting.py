"""Finding the illumination together with a chain's classes."""

from dataclasses import replace

import numpy as np

from ...arrays import Floats
from ...numerics.channels import mix
from ...numerics.probabilities import softmax
from ...numerics.surface import Surface, least_squares, term_count, terms
from .em import Estimate
from .engine import Maps
from .sample import Sample

DEGREE = 4
_PATCH = 32
_ROUNDS, _MOMENTUM, _SETTLED = 30, 0.7, 0.003


def evened(sample: Sample, lighting: Surface) -> Sample:
    """The sample with the light taken off."""
    return sample.with_values(sample.values - lighting.at(sample.places, sample.frame))


def first_lightings(sample: Sample) -> list[Surface]:
    """Two guesses at the light.

    A quadratic through the pixels suits small regions, but takes large ones for light. A fit to the
    steps between neighbouring patches suits large regions, since it can ignore their few edges.
    """
    basis, values = terms(sample.places, sample.frame, DEGREE), sample.values.clip(-10, 10)
    through, quadratic = np.zeros((len(values), len(basis))), basis[: term_count(2)]
    through[:, 1 : len(quadratic)] = least_squares(quadratic, quadratic, values)[:, 1:]
    patches = len(sample) // _PATCH
    if patches < 4 * len(basis):
        return [Surface(through), Surface(np.zeros_like(through))]
    steps, design = (
        np.diff(each[:, : patches * _PATCH].reshape(len(each), patches, _PATCH).mean(axis=2))
        for each in (values, basis)
    )
    along = np.zeros_like(through)
    for _ in range(8):
        misses = np.linalg.norm(steps - along @ design, axis=0)
        weighted = design / (1 + (misses / (2 * np.quantile(misses, 0.3) + 1e-6)) ** 2) ** 2
        along = least_squares(weighted.astype(np.float32), design, steps)
    return [Surface(through), Surface(along)]


def refine_lighting(
    sample: Sample, start: Surface, estimate: Estimate, refit: bool = True
) -> tuple[Surface, Estimate]:
    """Alternate between the classes under the light and the light left over by the classes.

    Without `refit`, the estimate's parameters stay as they are.
    """
    basis = terms(sample.places, sample.frame, DEGREE)
    lighting = start.coefficients * basis.any(axis=1)
    step = np.zeros_like(lighting)
    for round_ in range(_ROUNDS):
        even = sample.with_values(sample.values - mix(lighting, basis))
        estimate.smoother.sites = even.sites(estimate.noise.lagged)
        chain, noise = estimate.chain, estimate.noise
        estimate.run(1, 0)
        if not refit:
            estimate.chain, estimate.noise = chain, noise
        if round_ == _ROUNDS - 1 or (round_ > 2 and np.abs(step).max() < _SETTLED):
            break
        change = least_squares(basis, basis, _residuals(even, estimate))
        if refit:  # the class means carry the overall level
            estimate.noise = replace(estimate.noise, means=estimate.noise.means + change[:, 0])
            change[:, 0] = 0
        # A wrongly labelled area gives way only at its rim, so steps keep one direction for long.
        step = change + _MOMENTUM * step
        lighting = lighting + step
    return Surface(lighting), estimate


def _residuals(sample: Sample, estimate: Estimate) -> Floats:
    noise = estimate.noise
    log_odds = np.zeros((len(noise.means), len(sample)), np.float32)
    maps = Maps(log_odds, np.empty((0, 0), np.float32), False)
    estimate.smoother.add_maps(noise.densities(), estimate.chain.states(), maps)
    expected = mix(noise.means.T, softmax(log_odds, 2))
    reach = 4 * np.sqrt(noise.class_covariances().diagonal(axis1=1, axis2=2).max(axis=0))[:, None]
    residuals: Floats = np.clip(sample.values - expected, -reach, reach).astype(np.float32)
    return residuals
