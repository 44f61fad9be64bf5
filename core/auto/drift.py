"""Following brightness that drifts with depth, as light fades on its way into a sample.

The values of plane t, from −1 to 1, are a mixture of levels μ_k in shares of that plane's own:

    y ~ N(a₁ t + a₂ t² + exp(b t) μ_k, exp(c t) σ_k²)

Free shares keep a change in the sample from passing for a change in the light.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, Doubles
from ..numerics.resampling import shrink
from ..runtime.source import Source
from .thresholds import DRIFT_GAIN, DRIFT_IN_DEPTH, WIDESPREAD

_PLANES, _FEWEST_PLANES, _SIDE, _CELL = 32, 8, 384, 3
_BINS, _ROUNDS, _MOST_LEVELS = 96, 25, 5
_FADINGS = np.linspace(-1.5, 1.5, 61)  # b: from end to end, up to twenty times


class _Mixture(NamedTuple):
    """With `means` and `counts` (planes, K) of each level in each plane."""

    offset: Doubles
    fading: float
    means: Doubles
    counts: Doubles
    log_likelihood: float


def without_drift(source: Source, classes: int) -> Source:
    """The volume as if every plane were lit like its middle one, if they plainly are not."""
    depth = source.grid.box[0]
    if depth < _FEWEST_PLANES or not source.grid.is_volume:
        return source
    middle = tuple(
        slice(max(0, side - _SIDE) // 2, (side + _SIDE) // 2) for side in source.grid.frame
    )
    heights, samples = np.linspace(-1, 1, depth), {}
    for plane in np.unique(np.linspace(0, depth - 1, _PLANES).round().astype(int)).tolist():
        pixels, valid, _ = source.read((plane, *middle))
        values = np.where(valid, np.moveaxis(pixels, -1, 0), 0).astype(np.float32)
        means, held = shrink(values, valid, _CELL)
        if np.count_nonzero(held) >= _BINS:
            samples[heights[plane]] = means[:, held]
    if len(samples) < _FEWEST_PLANES:
        return source
    offset, gain = np.zeros((depth, source.channels)), np.ones((depth, source.channels))
    for channel in range(source.channels):
        planes = [each[channel] for each in samples.values()]
        if found := _drift(np.array(list(samples)), planes, min(classes, _MOST_LEVELS)):
            black, (slope, bend), fading = found
            gain[:, channel] = np.exp(fading * heights)
            offset[:, channel] = (
                black * (1 - gain[:, channel]) + slope * heights + bend * heights**2
            )
    return source.relit(offset, gain) if offset.any() else source


def _drift(
    heights: Doubles, planes: list[Array], levels: int
) -> tuple[float, Doubles, float] | None:
    """The value that fading leaves alone, the offset's terms and the fading, in stored units."""
    ends = np.array([np.quantile(each, [0.02, 0.995]) for each in planes], np.float64)
    low, high = ends.min(), ends.max()
    if not 0 < (span := high - low) < np.inf:
        return None
    edges = np.linspace(-0.1, 1.1, _BINS + 1)
    counts = np.array(
        [np.histogram(((each - low) / span).clip(-0.1, 1.1), edges)[0] for each in planes]
    )
    values, steps = (edges[1:] + edges[:-1]) / 2, np.linspace(0.1, 0.9, levels)
    dark, bright = (
        np.polyval(np.polyfit(heights, (end - low) / span, 1), heights) for end in ends.T
    )
    level = np.tile(steps, (len(planes), 1))
    steady = _fit(heights, values, counts, level, drifting=False)
    starts = (steady.means, dark[:, None] + np.outer(bright - dark, steps))
    best = max(
        (_fit(heights, values, counts, each) for each in starts), key=lambda fit: fit.log_likelihood
    )
    centres = best.means[len(planes) // 2]
    gaps = np.sort(np.abs(centres - centres[:, None]), axis=1)[:, 1]
    moved = np.ptp(best.means, axis=0) > DRIFT_IN_DEPTH * gaps
    moved &= np.mean(best.counts > 0.1 * best.counts.mean(axis=0), axis=0) > WIDESPREAD
    gain = best.log_likelihood - steady.log_likelihood
    if not moved.any() or gain < DRIFT_GAIN * best.counts[:, moved].sum():
        return None
    return low, best.offset * span, best.fading


def _fit(
    heights: Doubles, values: Doubles, counts: Array, means: Doubles, drifting: bool = True
) -> _Mixture:
    """EM on each plane's histogram `counts` (planes, bins) of `values`, from these `means`."""
    planes, levels = means.shape
    shares, variances = np.full(means.shape, 1 / levels), np.full(means.shape, (0.25 / levels) ** 2)
    least = (values[1] - values[0]) ** 2
    fadings = _FADINGS if drifting else np.zeros(1)
    powers = np.column_stack([heights, heights**2]).repeat(levels, axis=0) * drifting
    scaled = np.exp(np.outer(fadings, heights))[..., None, None] * np.eye(levels)
    designs = np.concatenate(
        [np.tile(powers, (len(fadings), 1, 1)), scaled.reshape(len(fadings), -1, levels)], 2
    )
    for _ in range(_ROUNDS):
        squares = (values - means[..., None]) ** 2
        joint = shares[..., None] * np.exp(-squares / (2 * variances[..., None]))
        joint = joint / np.sqrt(variances[..., None]) + 1e-4
        total = joint.sum(axis=1)
        weights = joint * (counts / total)[:, None]
        sizes = weights.sum(axis=2) + 1e-9
        seen, precision = (weights @ values / sizes).ravel(), (sizes / variances).ravel()
        weighted = designs.swapaxes(1, 2) * precision
        terms = np.linalg.solve(
            weighted @ designs + 1e-6 * np.eye(levels + 2), weighted @ seen[:, None]
        )
        fitted = (designs @ terms)[..., 0]
        at = int(((fitted - seen) ** 2 @ precision).argmin())
        means, shares = fitted[at].reshape(planes, levels), sizes / sizes.sum(axis=1, keepdims=True)
        scatter = (weights * (values - means[..., None]) ** 2).sum(axis=2) + sizes * least
        usual = scatter.sum(axis=0) / sizes.sum(axis=0)
        excess = np.log((scatter / usual).sum(axis=1) / sizes.sum(axis=1))
        growth = np.exp(np.polyfit(heights, excess, 1)[0] * heights)[:, None]
        variances = growth * (scatter / growth).sum(axis=0) / sizes.sum(axis=0)
    log_likelihood = float((counts * np.log(total)).sum())
    return _Mixture(terms[at, :2, 0], float(fadings[at]), means, sizes, log_likelihood)
