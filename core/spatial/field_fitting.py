"""Fitting the field: label a patchwork of the image, estimate from those labels, and repeat."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import NO_LABEL, Doubles, Floats, Labels
from ..classifier import Fit, FitRecord
from ..clustering import fenced, nearest
from ..planes import by_label, mix
from ..probabilities import most_probable
from ..sampling import patchwork
from ..scene import Scene
from ..settings import Settings
from ..strokes import matching_classes
from ..work import Work
from .field import JointField, Precision
from .levels import DRIFT_TERMS, STRAY_SHARE, Levels, drift_terms, starting_means
from .steps import Edges, has_jumps, measure_noise, products

_LEAST_REACH = 1.5  # blurred fine detail can pass for noise of a shorter one
_ROUNDS = 6
_SETTLED = 0.002


def fit_field(scene: Scene, settings: Settings, work: Work) -> Fit:
    """Fit from the strokes and, for classes without any, from clusters of values.

    Where edges do not prove sharp, the estimates are not to be trusted. The starting means are
    then kept, with whatever share of the correlation best predicts the strokes, or with none.
    """
    fitting = _Fitting(scene, settings, impatient=False)
    levels, record, edges = fitting.run(work.part(0, 0.7))
    weaker = [replace(fitting.start, reach=levels.reach * share) for share in (0, 1 / 9, 1 / 3, 1)]
    if scene.scribbles is None:
        return Fit(JointField(levels if edges.sharp else weaker[0]), record)
    missed = fitting.missed_strokes(levels, work.part(0.7, 0.75))
    if not edges.sharp or missed > 0.05:
        rest = work.part(0.75, 1)
        misses = [
            fitting.missed_strokes(each, rest.share(n, len(weaker)))
            for n, each in enumerate(weaker)
        ]
        if min(misses) <= (missed / 3 if edges.sharp else missed):
            levels = weaker[int(np.argmin(misses))]
    return Fit(JointField(levels), record)


def fit_field_if_suited(scene: Scene, settings: Settings, work: Work) -> Fit | None:
    """The field, if the image shows what it assumes: sharp edges under correlated noise."""
    fitting = _Fitting(scene, settings, impatient=True)
    levels, record, edges = fitting.run(work)
    suited = edges.sharp and levels.reach >= _LEAST_REACH and fitting.has_jumps(levels)
    return Fit(JointField(levels), record) if suited else None


class _Outcome(NamedTuple):
    levels: Levels
    record: FitRecord
    edges: Edges


class _Fitting:
    """A patchwork of the scene without its stray pixels, and the steps of a fit to it.

    If `impatient`, it gives up early where edges are plainly blurred or the noise plainly white.
    """

    def __init__(self, scene: Scene, settings: Settings, impatient: bool) -> None:
        self._scene, self._settings, self._impatient = scene, settings, impatient
        patches, rows, columns = patchwork(scene)
        points = patches.values[:, patches.valid]
        self._valid = patches.valid.copy()
        usual = (fenced(points, STRAY_SHARE) == points).all(axis=0)
        self._valid[patches.valid] = usual if usual.any() else True
        self._values, self._scribbles = patches.values * self._valid, patches.scribbles
        self._places = (rows, columns, scene.frame)
        self._terms = drift_terms(*self._places)
        self.start = self._around(starting_means(scene, settings))

    def run(self, work: Work) -> _Outcome:
        """Fit from the start and, if that finds no sharp edges, from clusters of values."""
        outcome = self._iterate(self.start, work.part(0, 0.6))
        if self._scribbles is None or self._hopeless(outcome):
            return outcome
        # A stroke or two may lie where the noise has carried a class far from its mean.
        if not outcome.edges.sharp:
            means = starting_means(replace(self._scene, scribbles=None), self._settings)
            other = self._iterate(self._around(means), work.part(0.6, 0.9))
            if not other.edges.sharp:
                return outcome
            outcome = other
        levels = outcome.levels
        order = matching_classes(
            self._scribbles, self._label(levels, work.part(0.9, 1)), len(levels.means)
        )
        return outcome._replace(levels=replace(levels, means=levels.means[order]))

    def has_jumps(self, levels: Levels) -> bool:
        """Whether the image steps between the classes, for noise alone can be cut into regions."""
        means = levels.white_means
        direction = np.linalg.svd(means - means.mean(axis=0))[2][:1]
        return has_jumps(mix(direction, self._white(levels)), self._valid)

    def missed_strokes(self, levels: Levels, work: Work) -> float:
        """The share of painted pixels that `levels` gets wrong."""
        assert self._scribbles is not None
        return float(
            np.mean((self._label(levels, work) != self._scribbles)[self._scribbles != NO_LABEL])
        )

    def _around(self, means: Doubles) -> Levels:
        """The noise as it seems before any labelling: edges and all, about the nearest mean."""
        closest = nearest(self._values.reshape(len(self._values), -1), means)
        residuals = self._values - by_label(means, closest.reshape(self._valid.shape))
        noise = measure_noise(residuals, self._values, self._valid)
        return Levels(means, np.zeros((DRIFT_TERMS, len(self._values))), *noise)

    def _iterate(self, levels: Levels, work: Work) -> _Outcome:
        rounds, labels = min(_ROUNDS, self._settings.max_iterations), None
        for round_ in range(1, rounds + 1):
            previous, labels = labels, self._label(levels, work.share(round_ - 1, rounds))
            levels = self._refit(levels, labels)
            settled = previous is not None and np.mean((labels != previous)[self._valid]) < _SETTLED
            if settled or round_ in (2, rounds):
                expected = by_label(levels.white_means, labels)
                record = FitRecord(round_, "converged" if settled else "iteration limit")
                outcome = _Outcome(
                    levels, record, Edges.of(self._white(levels), expected, self._valid)
                )
                if settled or self._hopeless(outcome):
                    break
        return outcome

    def _hopeless(self, outcome: _Outcome) -> bool:
        return self._impatient and (outcome.edges.blur > 0.2 or outcome.levels.reach < 0.5)

    def _white(self, levels: Levels) -> Floats:
        return levels.whiten(self._values, *self._places)

    def _label(self, levels: Levels, work: Work) -> Labels:
        """Strokes are not held fixed here: a wrong one would pass for an edge."""
        white, patches = (
            self._white(levels),
            Scene(self._values, self._valid, None, self._scene.units),
        )
        posterior = JointField(levels).solve(lambda window: white[:, *window], patches, work)
        return most_probable(posterior.probabilities)

    def _refit(self, levels: Levels, labels: Labels) -> Levels:
        """Means and drift by generalised least squares, and the noise from what they leave."""
        classes, valid, lighting = len(levels.means), self._valid, self._settings.lighting
        members = labels == np.arange(classes)[:, None, None]
        design = np.concatenate([members, self._terms], dtype=np.float32)
        residuals = self._values - by_label(levels.means, labels)
        # The full reach would judge means by the steps alone, and feed on the labels' mistakes.
        precision = Precision.of(levels.reach / 4, valid.shape)
        weighted = precision.times(design, valid)
        # The ridge keeps an empty class where it is, and a drift that nothing determines at zero.
        information = products(weighted, design) + 1e-3 * np.eye(len(design))
        pull = products(weighted, residuals)
        change, flat = np.zeros((2, *pull.shape))
        change[:] = np.linalg.solve(information, pull)
        flat[:classes] = np.linalg.solve(information[:classes, :classes], pull[:classes])
        if lighting is None:  # by BIC, with one observation to each area over which noise is alike
            gain = np.trace(levels.whitening @ (change - flat).T @ pull @ levels.whitening.T)
            gain *= Precision.of(levels.reach, valid.shape).level / precision.level
            lighting = gain > levels.drift.size * np.log(valid.sum() + 1)
        change = change if lighting else flat
        residuals -= mix(change.T, design)
        noise = measure_noise(residuals, residuals, valid)
        return Levels(levels.means + change[:classes], change[classes:], *noise)
