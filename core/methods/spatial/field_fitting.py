"""Fitting the field: label windows of the image, estimate from those labels, and repeat."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import NO_LABEL, Doubles, Floats, Labels
from ...numerics.channels import by_label, mix
from ...numerics.clustering import fenced, nearest
from ...numerics.probabilities import most_probable
from ...numerics.sampling import Sampler
from ...numerics.surface import Surface, least_squares, products, terms
from ...runtime.blocks import map_blocks
from ...settings import Settings
from ..anchors import matching_classes
from ..classifier import Fit, FitRecord
from .field import JointField, Precision
from .levels import DRIFT_DEGREE, STRAY_SHARE, Levels, starting_means
from .steps import Edges, has_jumps, measure_noise

_WINDOW_SIDE, _SAMPLE_PIXELS = 128, 120_000
_LEAST_REACH = 1.5  # blurred fine detail can pass for noise of a shorter one
_ROUNDS = 6
_SETTLED = 0.002
_RIDGE = 1e-3  # keeps an empty class where it is, and a drift that nothing determines at zero


def fit_field(sampler: Sampler, settings: Settings) -> Fit:
    """Fit from the strokes and, for classes without any, from clusters of values.

    Where edges do not prove sharp, the estimates are not to be trusted. The starting means are
    then kept, with whatever share of the correlation best predicts the strokes, or with none.
    """
    fitting = _Fitting(sampler, settings, impatient=False)
    levels, record, edges = fitting.run()
    weaker = [replace(fitting.start, reach=levels.reach * share) for share in (0, 1 / 9, 1 / 3, 1)]
    if sampler.painted() is None:
        return Fit(JointField.of(levels if edges.sharp else weaker[0]), record)
    missed = fitting.missed_strokes(levels)
    if not edges.sharp or missed > 0.05:
        misses = [fitting.missed_strokes(each) for each in weaker]
        if min(misses) <= (missed / 3 if edges.sharp else missed):
            levels = weaker[int(np.argmin(misses))]
    return Fit(JointField.of(levels), record)


def fit_field_if_suited(sampler: Sampler, settings: Settings) -> Fit | None:
    """The field, if the image shows what it assumes: sharp edges under correlated noise."""
    fitting = _Fitting(sampler, settings, impatient=True)
    levels, record, edges = fitting.run()
    suited = edges.sharp and levels.reach >= _LEAST_REACH and fitting.has_jumps(levels)
    return Fit(JointField.of(levels), record) if suited else None


class _Outcome(NamedTuple):
    levels: Levels
    record: FitRecord
    edges: Edges


class _Fitting:
    """Windows of the image without their stray pixels, and the steps of a fit to it.

    If `impatient`, it gives up early where edges are plainly blurred or the noise plainly white.
    """

    def __init__(self, sampler: Sampler, settings: Settings, impatient: bool) -> None:
        self._sampler, self._settings, self._impatient = sampler, settings, impatient
        windows = sampler.windows(_WINDOW_SIDE, _SAMPLE_PIXELS)
        points = windows.values[:, windows.valid]
        self._valid = windows.valid.copy()
        usual = (fenced(points, STRAY_SHARE) == points).all(axis=0)
        self._valid[windows.valid] = usual if usual.any() else True
        self._values, self._scribbles = windows.values * self._valid, windows.scribbles
        # Strokes are not held fixed while fitting: a wrong one would pass for an edge.
        self._scene = replace(windows, values=self._values, valid=self._valid, scribbles=None)
        self._terms = terms(windows.places, windows.grid.frame, DRIFT_DEGREE)[1:]
        self.start = self._around(starting_means(sampler, settings))

    def run(self) -> _Outcome:
        """Fit from the start and, if that finds no sharp edges, from clusters of values."""
        outcome = self._iterate(self.start)
        if self._scribbles is None or self._hopeless(outcome):
            return outcome
        # A stroke or two may lie where the noise has carried a class far from its mean.
        if not outcome.edges.sharp:
            means = starting_means(self._sampler, self._settings, painted=False)
            other = self._iterate(self._around(means))
            if not other.edges.sharp:
                return outcome
            outcome = other
        levels = outcome.levels
        order = matching_classes(self._scribbles, self._label(levels), len(levels.means))
        return outcome._replace(levels=replace(levels, means=levels.means[order]))

    def has_jumps(self, levels: Levels) -> bool:
        """Whether the image steps between the classes, for noise alone can be cut into regions."""
        means = levels.white_means
        direction = np.linalg.svd(means - means.mean(axis=0))[2][:1]
        return has_jumps(mix(direction, self._white(levels)), self._valid)

    def missed_strokes(self, levels: Levels) -> float:
        """The share of painted pixels that `levels` gets wrong."""
        assert self._scribbles is not None
        return float(np.mean((self._label(levels) != self._scribbles)[self._scribbles != NO_LABEL]))

    def _around(self, means: Doubles) -> Levels:
        """The noise as it seems before any labelling: edges and all, about the nearest mean."""
        closest = nearest(self._values.reshape(len(self._values), -1), means)
        residuals = self._values - by_label(means, closest.reshape(self._valid.shape))
        noise = measure_noise(residuals, self._values, self._valid)
        return Levels(means, None, *noise)

    def _iterate(self, levels: Levels) -> _Outcome:
        rounds, labels = min(_ROUNDS, self._settings.max_iterations), None
        for round_ in range(1, rounds + 1):
            previous, labels = labels, self._label(levels)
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
        return levels.whiten(self._values, self._scene.places, self._scene.grid.frame)

    def _label(self, levels: Levels) -> Labels:
        field, labels = JointField.of(levels), np.empty(self._valid.shape, np.uint8)
        map_blocks(
            lambda block: [
                most_probable(field.decode(self._scene.crop(block.window), False).scores)
            ],
            field.cutting.blocks(labels.shape),
            [labels],
        )
        return labels

    def _refit(self, levels: Levels, labels: Labels) -> Levels:
        """Means and drift by generalised least squares, and the noise from what they leave."""
        classes, valid, lighting = len(levels.means), self._valid, self._settings.lighting
        design = np.concatenate(
            [np.equal.outer(range(classes), labels), self._terms], dtype=np.float32
        )
        residuals = self._values - by_label(levels.means, labels)
        # The full reach would judge means by the steps alone, and feed on the labels' mistakes.
        precision = Precision.of(levels.reach / 4, self._scene.grid.is_line)
        weighted = precision.times(design, valid)
        change = least_squares(weighted, design, residuals, _RIDGE)
        flat = np.zeros_like(change)
        flat[:, :classes] = least_squares(weighted[:classes], design[:classes], residuals, _RIDGE)
        if lighting is None:  # by BIC, with one observation to each area over which noise is alike
            gain = np.trace(
                levels.whitening
                @ (change - flat)
                @ products(weighted, residuals)
                @ levels.whitening.T
            )
            gain *= Precision.of(levels.reach, self._scene.grid.is_line).level / precision.level
            lighting = gain > change[:, classes:].size * np.log(valid.sum() + 1)
        change = change if lighting else flat
        residuals -= mix(change, design)
        drift = Surface(np.pad(change[:, classes:], ((0, 0), (1, 0)))) if lighting else None
        return Levels(
            levels.means + change[:, :classes].T, drift, *measure_noise(residuals, residuals, valid)
        )
