"""Fitting the levels of any number of classes to what the network says of a sample."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...arrays import Doubles, Floats, Labels
from ...numerics.clustering import best_centres, lloyd, spread_seeds
from ...numerics.probabilities import most_probable, softmax
from .classifiers import LEVEL_MAPS, level_scores
from .views import Trial

_ROUNDS = 12
_BITS_AN_ERROR = 5.0
_LEAST_ERROR = 0.005
_LITTLE, _CUT = 0.06, 0.1  # a level that only cuts a class gains under so many bits, and adds error
_BEYOND = 0.6  # of the last gap between levels


class LevelFit(NamedTuple):
    """Levels (L, V), the probabilities (L, N) that they give, and their mean log2-likelihood."""

    levels: Doubles
    probabilities: Floats
    likelihood: float


def fit_levels(trials: Sequence[Trial], count: int, seed: int) -> list[LevelFit]:
    """By EM from a few starts, the best first. The trials are of the same pixels.

    K-means suits classes of like sizes, and the farthest points find a rare one. Two levels in
    one large class raise the likelihood, so the errors that a fit expects count against it.
    """
    maps = [trial.maps[LEVEL_MAPS] for trial in trials]
    modes = np.array([np.where(each[2] > 0, each[1], each[0]) for each in maps])
    starts = [best_centres(modes, count, np.random.default_rng(seed))]
    starts.append(lloyd(modes, spread_seeds(modes, count, None), 3).centres)
    starts.append(
        modes[:, modes[0].argsort()[(2 * np.arange(count) + 1) * len(modes[0]) // (2 * count)]].T
    )
    fits = [_improved(levels.astype(np.float64), maps, modes) for levels in starts]
    return sorted(
        fits, key=lambda fit: _BITS_AN_ERROR * expected_error(fit.probabilities) - fit.likelihood
    )


def fit_evident_levels(trials: Sequence[Trial], count: int, seed: int) -> LevelFit:
    """The best fit, unless its last level does nothing but cut a class in two.

    That level is then put beyond the long tail, where a class too rare to show would be.
    """
    fit = fit_levels(trials, count, seed)[0]
    if count < 3 or expected_error(fit.probabilities) < _CUT:
        return fit
    fewer = fit_levels(trials, count - 1, seed)[0]
    harm = expected_error(fit.probabilities) - expected_error(fewer.probabilities)
    if fit.likelihood - fewer.likelihood > _LITTLE or harm < _CUT:
        return fit
    inner, outer = fewer.levels[fewer.levels[:, 0].argsort()[-2:]]
    levels = np.vstack([fewer.levels, outer + _BEYOND * (outer - inner)])
    probabilities = softmax(_scores(levels, [trial.maps[LEVEL_MAPS] for trial in trials]), 2)
    return LevelFit(levels, probabilities, fewer.likelihood)


def expected_error(probabilities: Floats, labels: Labels | None = None) -> float:
    """1 − the mean Dice coefficient that `probabilities` (K, N) expect of `labels`, or their own.

    Half a point is added, so that very small errors compare as equal.
    """
    labels = most_probable(probabilities) if labels is None else labels
    chosen = labels == np.arange(len(probabilities))[:, None]
    overlap, sizes = (probabilities * chosen).sum(axis=1), (probabilities + chosen).sum(axis=1)
    return float(1 - np.mean(2 * overlap / (sizes + 1e-6))) + _LEAST_ERROR


def _scores(levels: Doubles, maps: list[Floats]) -> Floats:
    return np.asarray(np.sum([level_scores(*each) for each in zip(levels.T, maps, strict=True)], 0))


def _improved(levels: Doubles, maps: list[Floats], modes: Floats) -> LevelFit:
    for round_ in range(_ROUNDS):
        scores = _scores(levels, maps)
        probabilities = softmax(scores, 2)
        if round_ < _ROUNDS - 1:
            # The eighth power: pixels between two levels would draw them together.
            weights = np.square(np.square(np.square(probabilities.clip(1e-3))))
            levels = (weights @ modes.T + 1e-3 * levels) / (weights.sum(axis=1)[:, None] + 1e-3)
    top, shares = scores.max(axis=0), probabilities.mean(axis=1)
    likelihood = np.mean(top + np.log2(shares @ np.exp2(scores - top) + 1e-30))
    return LevelFit(levels, probabilities, float(likelihood))
