"""Smooth uneven lighting: a polynomial surface, added to every class alike."""

from dataclasses import replace

import numpy as np
from numpy.polynomial.legendre import legvander

from ..arrays import Array, Doubles, Floats
from ..planes import mix
from ..probabilities import softmax
from ..source import GAP, across_frame
from ..work import Work
from .em import Estimate
from .engine import Maps
from .sample import Sample

DEGREE = 4
_PATCH = 32
_ROUNDS, _MOMENTUM, _SETTLED = 30, 0.7, 0.003
_TERMS = np.add.outer(np.arange(DEGREE + 1), np.arange(DEGREE + 1)) <= DEGREE

TERM_COUNT = int(_TERMS.sum())


def surface(lighting: Doubles, shape: tuple[int, ...]) -> Floats:
    """(C, H, W) the light on an image of `shape`, from its coefficients (C, terms)."""
    square = np.zeros((len(lighting), *_TERMS.shape))
    square[:, _TERMS] = lighting
    down, across = (_powers(size)[:size] for size in shape)
    by_row = (down @ square).astype(np.float32)
    light: Floats = np.einsum("chi,iw->chw", by_row, np.ascontiguousarray(across.T, np.float32))
    return light


def surface_at(lighting: Doubles, rows: Array, columns: Array, shape: tuple[int, ...]) -> Floats:
    """(C, ...) the light at some pixels of an image of `shape`."""
    basis = _basis_at(rows.ravel(), columns.ravel(), shape)
    return mix(lighting, basis).reshape(-1, *rows.shape)


def evened(sample: Sample, lighting: Doubles) -> Sample:
    """The sample with the light taken off."""
    return sample.with_values(sample.values - mix(lighting, _basis(sample)))


def first_lightings(sample: Sample) -> list[Doubles]:
    """Two guesses at the light, (C, terms).

    A quadratic through the pixels suits small regions, but takes large ones for light. A fit to the
    steps between neighbouring patches suits large regions, since it can ignore their few edges.
    """
    basis, values = _basis(sample), sample.values.clip(-10, 10)
    used = np.add(*np.nonzero(_TERMS)) <= 2
    through = np.zeros((len(values), TERM_COUNT))
    through[:, used] = _regress(values, basis[used], _inverse(basis[used]))
    through[:, 0] = 0
    patches = len(sample) // _PATCH
    if patches < 4 * TERM_COUNT:
        return [through, np.zeros_like(through)]
    steps, design = (
        np.diff(each[:, : patches * _PATCH].reshape(len(each), patches, _PATCH).mean(axis=2))
        for each in (values, basis)
    )
    along = np.zeros_like(through)
    for _ in range(8):
        misses = np.linalg.norm(steps - along @ design, axis=0)
        weighted = design / (1 + (misses / (2 * np.quantile(misses, 0.3) + 1e-6)) ** 2) ** 2
        along = steps @ weighted.T @ np.linalg.pinv(weighted @ design.T, rcond=1e-4, hermitian=True)
    return [through, along.astype(np.float64)]


def refine_lighting(
    sample: Sample, lighting: Doubles, estimate: Estimate, work: Work, refit: bool = True
) -> tuple[Doubles, Estimate]:
    """Alternate between the classes under the light and the light left over by the classes.

    Without `refit`, the estimate's parameters stay as they are.
    """
    basis = _basis(sample)
    inverse, step = _inverse(basis), np.zeros_like(lighting)
    for round_ in range(_ROUNDS):
        even = sample.with_values(sample.values - mix(lighting, basis))
        estimate.smoother.sites = even.sites(estimate.noise.lagged)
        chain, noise = estimate.chain, estimate.noise
        estimate.run(1, 0, work.share(round_, _ROUNDS))
        if not refit:
            estimate.chain, estimate.noise = chain, noise
        if round_ == _ROUNDS - 1 or (round_ > 2 and np.abs(step).max() < _SETTLED):
            break
        change = _regress(_residuals(even, estimate), basis, inverse)
        if refit:  # the class means carry the overall level
            estimate.noise = replace(estimate.noise, means=estimate.noise.means + change[:, 0])
            change[:, 0] = 0
        # A wrongly labelled area gives way only at its rim, so steps keep one direction for long.
        step = change + _MOMENTUM * step
        lighting = lighting + step
    return lighting, estimate


def _residuals(sample: Sample, estimate: Estimate) -> Floats:
    noise = estimate.noise
    log_odds = np.zeros((len(noise.means), len(sample)), np.float32)
    maps = Maps(log_odds, np.empty((0, 0), np.float32), False)
    estimate.smoother.add_maps(noise.densities(), estimate.chain.states(), maps, Work())
    expected = mix(noise.means.T, softmax(log_odds, 2))
    reach = 4 * np.sqrt(noise.class_covariances().diagonal(axis1=1, axis2=2).max(axis=0))[:, None]
    residuals: Floats = np.clip(sample.values - expected, -reach, reach).astype(np.float32)
    return residuals


def _powers(size: int) -> Doubles:
    """Legendre polynomials along a side and the gap after it, as many as it has room for."""
    places = across_frame(np.arange(size + GAP), size)
    return np.asarray(legvander(places, DEGREE) * (np.arange(DEGREE + 1) < size))


def _basis(sample: Sample) -> Floats:
    return _basis_at(*np.divmod(sample.pixels, sample.width), sample.frame)


def _basis_at(rows: Array, columns: Array, shape: tuple[int, ...]) -> Floats:
    """(terms, N), the constant first."""
    down, across = (
        _powers(size).astype(np.float32).T.take(places, axis=1, mode="wrap")
        for places, size in zip((rows, columns), shape, strict=True)
    )
    return np.array([down[i] * across[j] for i, j in np.argwhere(_TERMS)])


def _inverse(basis: Floats) -> Doubles:
    gram = np.einsum("tn,sn->ts", basis, basis).astype(np.float64)
    return np.linalg.pinv(gram, rcond=1e-4, hermitian=True)


def _regress(values: Floats, basis: Floats, inverse: Doubles) -> Doubles:
    coefficients: Doubles = np.einsum("cn,tn->ct", values, basis) @ inverse
    return coefficients
