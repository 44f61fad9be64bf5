"""Classes painted by the user, told apart by what the network sees in each view."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...files.stored.tags import stored
from ...grid import Grid
from ...numerics.perceptron import Perceptron, Schedule, train
from ...numerics.probabilities import against_first, softmax
from ...numerics.sampling import Painted, Sampler
from ...runtime.blocks import Cutting
from ...runtime.scene import Scene
from ...runtime.work import in_parallel
from ...settings import Settings
from ..classifier import Classifier, Posterior
from .classifiers import Reading, cutting_of, mixed_log_odds
from .fitting import ViewSearch, reading_shares
from .running import READINGS

_SCHEDULE = Schedule(units=8, rectified=True, steps=300, passes=100, rate=0.03, decay=1e-2)
_EXAMPLES = 4096
_LEAST_PRIOR = 0.01


@stored("regression")
@dataclass(frozen=True, eq=False)
class Regression(Classifier):
    """A small network on two features of each reading: its log-odds and its likelier level."""

    readings: tuple[Reading, ...]
    perceptron: Perceptron

    def __post_init__(self) -> None:
        self.perceptron.require(2 * max(1, len(self.readings)), self.classes - 1)

    @property
    def classes(self) -> int:
        """K."""
        return len(self.perceptron.output.T) + 1

    def cut(self, grid: Grid) -> Cutting:
        return cutting_of(reading.view for reading in self.readings)

    def decode(self, scene: Scene, auxiliary: bool) -> Posterior:
        return Posterior(against_first(self.perceptron.log_odds(_features(self.readings, scene))))

    def describe(self) -> str:
        return "the network"


def fit_regression(
    search: ViewSearch,
    sampler: Sampler,
    painted: Painted,
    guessed: Painted,
    share: float,
    settings: Settings,
) -> Regression:
    """Learn from the painted pixels, and from `guessed` ones as this `share` of the examples.

    The guessed pixels are scattered over the image. Strokes do not say how common a class is, so
    all classes count alike, and each one's prior is then its mean probability at those pixels.
    """
    trials = [trial for each in search.trials.values() for trial in each]
    readings = tuple(Reading(trial.view, reading_shares(trial), 1.0) for trial in trials)
    features = sampler.evaluate(
        lambda scene, at: _features(readings, scene)[:, *at],
        np.hstack([painted.places, guessed.places]),
        cutting_of(trial.view for trial in trials),
    )
    rng, labels = np.random.default_rng(settings.seed), np.append(painted.marks, guessed.marks)
    chances, count = 1 / np.bincount(painted.marks)[painted.marks], round(share * _EXAMPLES)
    chosen = np.append(
        rng.choice(len(chances), _EXAMPLES - count, p=chances / chances.sum()),
        rng.integers(len(chances), len(labels), count),
    )
    targets = np.equal.outer(range(settings.classes), labels[chosen]) + np.float32(0.05)
    learned = train(features[:, chosen], 0 * targets[1:], targets, _SCHEDULE, rng)
    scattered = softmax(against_first(learned.log_odds(features[:, len(chances) :])), 2)
    priors = scattered.mean(axis=1) + _LEAST_PRIOR
    learned.linear[-1] += (1 - share) * np.log2(priors[1:] / priors[0])
    return Regression(readings, learned)


def _features(readings: tuple[Reading, ...], scene: Scene) -> Floats:
    def of(reading: Reading) -> Floats:
        def reduce(maps: Floats) -> Floats:
            log_odds = mixed_log_odds(reading.shares, maps[:READINGS])[0].clip(-12, 12) / 4
            first, second, odds = maps[READINGS:]
            return np.array([log_odds, first + (second - first) * (0.5 + np.tanh(odds / 2) / 2)])

        return reading.view.read(scene, slice(READINGS + 3), 2, reduce)

    return np.concatenate(in_parallel(of, readings))
