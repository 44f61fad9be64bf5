"""Fitting the field: label a patchwork of the image, estimate from those labels, and repeat."""

from dataclasses import replace

import numpy as np

from ..arrays import NO_LABEL, Bools, Doubles, Floats, Labels
from ..classifier import Fit, FitRecord, most_probable
from ..clustering import fenced, nearest
from ..scene import Scene
from ..settings import Settings
from ..work import Work
from .field import JointField, Precision, field_scores
from .levels import (
    DRIFT_TERMS,
    LONGEST_REACH,
    STRAY_SHARE,
    Levels,
    drift_terms,
    mix,
    starting_means,
    whitening_of,
)
from .tiles import patchwork

_ROUNDS = 6
_SETTLED = 0.002


def fit_field(scene: Scene, settings: Settings, work: Work) -> Fit:
    """Fit from the strokes and, for classes without any, from clusters of values.

    Where edges prove blurred, the estimates are not to be trusted. The starting means are then
    kept, with whatever share of the correlation best predicts the strokes, or with none.
    """
    sample = _Sample(scene)
    start = sample.start(starting_means(scene, settings))
    levels, record, sharp = sample.iterate(start, settings, work.part(0, 0.6))
    weaker = [replace(start, reach=levels.reach * share) for share in (0, 1 / 9, 1 / 3, 1)]
    if scene.scribbles is None:
        return Fit(JointField(levels if sharp else weaker[0]), record)
    missed = sample.missed_strokes(levels)
    if not sharp or missed > 0.05:
        misses = work.part(0.6, 1).map(sample.missed_strokes, weaker)
        if min(misses) <= (missed / 3 if sharp else missed):
            levels = weaker[int(np.argmin(misses))]
    return Fit(JointField(levels), record)


def fit_field_if_suited(scene: Scene, settings: Settings, work: Work) -> Fit | None:
    """The field, if the image shows what it assumes: sharp edges under correlated noise."""
    sample = _Sample(scene)
    start = sample.start(starting_means(scene, settings))
    levels, record, sharp = sample.iterate(start, settings, work)
    suited = sharp and levels.reach >= 1 and sample.has_jumps(levels)
    return Fit(JointField(levels), record) if suited else None


class _Sample:
    """A patchwork of the scene, and the steps of a fit to it."""

    def __init__(self, scene: Scene) -> None:
        patches, rows, columns = patchwork(scene)
        self.values, self.valid, self.scribbles = patches.values, patches.valid, patches.scribbles
        self.places = (rows, columns, scene.valid.shape)
        self.terms = drift_terms(*self.places)

    def start(self, means: Doubles) -> Levels:
        """The noise as it seems before any labelling: steps and all, about the nearest mean."""
        closest = nearest(self.values.reshape(len(self.values), -1), means)
        residuals = self.values - _planes(means, closest.reshape(self.valid.shape))
        noise = _noise(self._tamed(residuals), self._tamed(self.values), self.valid)
        return Levels(means, np.zeros((DRIFT_TERMS, len(self.values))), *noise)

    def iterate(
        self, levels: Levels, settings: Settings, work: Work
    ) -> tuple[Levels, FitRecord, bool]:
        """The estimates once the labels settle, and whether they part classes by sharp edges."""
        rounds, previous = min(_ROUNDS, settings.max_iterations), None
        record = FitRecord(rounds, "iteration limit")
        for round_ in range(1, rounds + 1):
            labels = self._label(levels, self.scribbles)
            work.report(round_ / rounds)
            levels = self._refit(levels, labels, settings.lighting)
            if previous is not None and np.mean((labels != previous)[self.valid]) < _SETTLED:
                record = FitRecord(round_, "converged")
                break
            previous = labels
        return levels, record, self._is_sharp(levels, labels)

    def missed_strokes(self, levels: Levels) -> float:
        """The share of painted pixels that `levels` gets wrong when it is not shown them."""
        assert self.scribbles is not None
        painted = self.scribbles != NO_LABEL
        return float(np.mean((self._label(levels, None) != self.scribbles)[painted]))

    def _label(self, levels: Levels, scribbles: Labels | None) -> Labels:
        white = levels.whiten(self.values, *self.places)
        return most_probable(field_scores(levels, white, self.valid, scribbles))

    def _refit(self, levels: Levels, labels: Labels, lighting: bool | None) -> Levels:
        """Means and drift by generalised least squares, and the noise from what they leave."""
        classes = len(levels.means)
        members = labels == np.arange(classes)[:, None, None]
        design = np.concatenate([members, self.terms], dtype=np.float32) * self.valid
        residuals = self._tamed(self.values - _planes(levels.means, labels))
        # The full reach would judge means by the steps alone, and feed on the labels' mistakes.
        precision = Precision.of(levels.reach / 4, self.valid.shape)
        weighted = precision.times(design, self.valid)
        # The ridge keeps an empty class where it is, and a drift that nothing determines at zero.
        information = _products(weighted, design) + 1e-3 * np.eye(len(design))
        pull = _products(weighted, residuals)
        change = np.linalg.solve(information, pull)
        flat = np.zeros_like(change)
        flat[:classes] = np.linalg.solve(information[:classes, :classes], pull[:classes])
        if lighting is None:  # by BIC, with one observation to each area over which noise is alike
            gain = np.trace(levels.whitening @ (change - flat).T @ pull @ levels.whitening.T)
            gain *= Precision.of(levels.reach, self.valid.shape).level / precision.level
            lighting = gain > levels.drift.size * np.log(self.valid.sum() + 1)
        change = change if lighting else flat
        residuals -= mix(change.T, design)
        noise = _noise(residuals, residuals, self.valid)
        return Levels(levels.means + change[:classes], change[classes:], *noise)

    def _is_sharp(self, levels: Levels, labels: Labels) -> bool:
        """Whether the classes matter, and values take the whole step between them in one pixel."""
        expected = _planes(levels.white_means, labels)
        residuals = levels.whiten(self.values, *self.places) - expected
        jumps, steps = _steps(expected, self.valid), _steps(residuals, self.valid)
        edges = jumps.any(axis=0)
        if not edges.any() or expected[:, self.valid].var(axis=1).sum() < 0.1:
            return False
        misfit = (steps**2).sum(axis=0)
        # A blurred edge goes on rising for a few pixels on either side.
        shoulders = _steps(residuals, self.valid, 2) * _steps(expected, self.valid, 2, 0)
        straight = abs(shoulders.sum()) < 0.15 * (jumps**2).sum()
        return bool(straight and misfit[edges].mean() <= 1.4 * misfit.mean() + 1e-3)

    def has_jumps(self, levels: Levels) -> bool:
        """Whether steps between neighbours have heavier tails than Gaussian noise gives them."""
        steps = (
            mix(
                levels.white_means[-1:] - levels.white_means[:1],
                _steps(levels.whiten(self.values, *self.places), self.valid),
            ).astype(np.float64)
            ** 2
        )
        return bool((steps**2).mean() > 3.12 * steps.mean() ** 2)

    def _tamed(self, planes: Floats) -> Floats:
        """`planes` with stray values pulled in, and zeros where not valid."""
        limits = fenced(planes[:, self.valid][:, :: 1 + self.valid.size // 4096], STRAY_SHARE)
        low, high = (limit(axis=1)[:, None, None] for limit in (limits.min, limits.max))
        tamed: Floats = planes.clip(low, high) * self.valid
        return tamed


def _planes(means: Doubles | Floats, labels: Labels) -> Floats:
    return means.T.astype(np.float32).take(labels, axis=1)


def _steps(planes: Floats, valid: Bools, room: int = 0, wider: int | None = None) -> Floats:
    """(C, N) differences across each pair of neighbours, measured `wider` pixels farther out.

    Only pairs that have valid pixels `room` farther out count. That is also the default `wider`.
    """
    wider, found = room if wider is None else wider, []
    for values, known in ((planes, valid), (planes.swapaxes(1, 2), valid.T)):
        count = max(known.shape[1] - 2 * room - 1, 0)
        whole = np.all([known[:, at : at + count] for at in range(2 * room + 2)], axis=0)
        low, high = (values[:, :, at : at + count] for at in (room - wider, room + wider + 1))
        found.append((high - low).reshape(len(planes), -1).compress(whole.ravel(), axis=1))
    return np.hstack(found)


def _noise(residuals: Floats, stepping: Floats, valid: Bools) -> tuple[Doubles, float]:
    """The whitening and reach that explain the size of `residuals` and the steps of `stepping`."""
    covariance = _products(residuals, residuals) / valid.sum()
    steps = _steps(stepping, valid).astype(np.float64)
    if steps.size:
        # Half the mean square step is the variance times 1 - exp(-1 / reach).
        whitening = whitening_of(np.einsum("cn,dn->cd", steps, steps) / (2 * steps.shape[1]))
        ratio = np.trace(whitening @ covariance @ whitening.T) / len(covariance)
        if ratio > 1:
            reach = min(LONGEST_REACH, float(-1 / np.log1p(-1 / ratio)))
            return whitening * np.sqrt(-np.expm1(-1 / reach)), reach
    return whitening_of(covariance), 0.0


def _products(first: Floats, second: Floats) -> Doubles:
    """(M, N) inner products of planes, added up in double precision from row to row."""
    return np.asarray(np.einsum("mhw,nhw->hmn", first, second).sum(axis=0, dtype=np.float64))
