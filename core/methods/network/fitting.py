"""Trying the network on an image in several views, and trusting each by how sure it is there."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...arrays import Doubles, Floats
from ...grid import Grid
from ...numerics.photons import count_rate
from ...numerics.probabilities import against_first, class_means, softmax
from ...numerics.sampling import Sampler
from ...runtime.scene import Scene
from ...runtime.work import in_parallel
from ...settings import MAX_CLASSES, Settings
from .blends import HANDICAPS, components, rival_blends
from .classifiers import ClassLevels, Network, Reading, TwoClasses, mixed_log_odds
from .inputs import SIGNAL_ROWS
from .levels import LevelFit, expected_error, fit_evident_levels, fit_levels
from .offset import with_fitted_offsets
from .running import FOR_MORE, FOR_TWO, READINGS
from .views import Blend, Trial, planes_for, try_view

_WINDOW_SIDE, _SAMPLE_PIXELS = 160, 307_200  # at each size
_FEWEST_PIXELS = {1: 0, 2: 1000, 4: 1000, 8: 1000, 16: 16_000}  # left in a plane, at each size
_WIDEST, _MOST_VALUES = 1280, 1 << 24  # before they are averaged, which bounds the memory
_DEEP_SIZES, _MOST_VOXELS = (1, 2, 4), 1 << 23
_MOST_COMPONENTS = 3
_LEAST_BINNED = 0.3  # photons in a pixel of a view
_SHARPNESS = 2  # a view counts in proportion to its expected error to the minus this
_LOST_DETAIL = 0.25  # a view cannot see errors in what it averages: times its size to this power
_PLAIN = 0.13  # expecting less error than this, a view shows its detail plainly
_LEAST_WEIGHT = 0.4  # of the surest view's; one that counts for less is not worth its time
_CONFIDENCE = 0.7  # times the log-odds, which calibrates them on simulated images
_LEAST_SHARE, _SLIGHT = 0.02, 0.1
_OFFSETS = (-3.0, -1.5, 1.5, 3.0)
_FEWEST_JUDGED = 2000
_PLAUSIBLE = 0.4  # the probability that the network must give to one class more
_WORTH_A_CLASS, _SURE = 0.1, 0.25  # bits a pixel, and the most error expected with so many


class Hypothesis(NamedTuple):
    """One way to segment the image, and the Dice error that the network expects of it."""

    classifier: Network
    error: float


class ViewSearch:
    """Tries each view of one image, or of several, for so many classes; 0 leaves that open."""

    def __init__(self, sampler: Sampler, classes: int, settings: Settings) -> None:
        self._classes, self._seed = classes, settings.seed
        self.sampler = sampler = sampler.in_natural_pose()
        sizes = _sizes_for(sampler.grid)
        samples = in_parallel(partial(_sample, sampler), sizes)
        finest = _finest_view(samples[0], sizes)
        sizes, samples = sizes[finest:], samples[finest:]
        if classes == 2:
            blends = rival_blends(samples[0], sampler.units)
        else:
            count = min(_MOST_COMPONENTS, (classes or MAX_CLASSES) - 1)
            blends = {str(at): each for at, each in enumerate(components(samples[0], count))}
        # One component of several need not show every class.
        told = classes if classes == 2 or len(blends) == 1 else 0
        grey = Blend(sampler.units.brightness)
        jobs = [(at, blend) for at in range(len(sizes)) for blend in blends.values()]
        weights = FOR_TWO if classes == 2 else FOR_MORE
        found = in_parallel(
            lambda job: try_view(weights, samples[job[0]], job[1], sizes[job[0]], told, grey), jobs
        )
        self.trials = {name: found[at :: len(blends)] for at, name in enumerate(blends)}
        """For each blend, from the finest size to the coarsest."""

    @property
    def error(self) -> float:
        """The least expected error for two classes, among views with pixels enough to be sure."""
        judged = [
            trial
            for trials in self.trials.values()
            for trial in trials
            if trial is trials[0] or len(trial.brightness) > _FEWEST_JUDGED
        ]
        return min(expected_error(_probabilities(trial)) for trial in judged)

    @property
    def best_error(self) -> float:
        """The error that the network expects of `best`."""
        return min(candidate.error for candidate in self._defaults)

    @cached_property
    def best(self) -> Network:
        """The surest classifier, with its edges fitted."""
        found = min(self._defaults, key=lambda candidate: candidate.error).classifier
        return with_fitted_offsets(found, self.sampler)

    def candidates(self) -> Iterator[Hypothesis]:
        """Many plausible ones: by other blends, sizes and shares, or by merging one class more."""
        yield from self._defaults
        for classifier, error in self._defaults:
            if isinstance(classifier, TwoClasses):
                yield from (
                    Hypothesis(replace(classifier, offset=each), error) for each in _OFFSETS
                )
        for name, trials in self.trials.items() if self._classes == 2 else ():
            for trial in trials:
                yield _two_classes(name, [trial])
                for reading in np.flatnonzero(trial.shares > _LEAST_SHARE):
                    alone = trial._replace(shares=np.eye(READINGS, dtype=np.float32)[reading])
                    classifier, error = _two_classes(name, [alone])
                    yield Hypothesis(classifier, error / float(trial.shares[reading]) ** 0.25)
        singles = [[trial] for trials in self.trials.values() for trial in trials]
        for trials in singles if self._classes == 2 else self._by_size:
            if self._classes > 2:
                yield from (
                    _class_levels(trials, fit)
                    for fit in fit_levels(trials, self._classes, self._seed)[1:]
                )
            fit = fit_levels(trials, self._classes + 1, self._seed)[0]
            pairs = sorted(
                combinations(range(len(fit.levels)), 2),
                key=lambda pair: math.dist(*fit.levels[list(pair)]),
            )
            yield from (_class_levels(trials, fit, pair) for pair in pairs[: self._classes])

    def count_classes(self) -> int:
        """The most levels that earn their place, at any size at which they are clear."""

        def count_at(trials: Sequence[Trial]) -> int:
            fit = fit_levels(trials, 2, self._seed)[0]
            at_least = np.max([each.counts[::-1].cumsum()[::-1] for each in trials], axis=0)
            while len(fit.levels) < MAX_CLASSES:
                if at_least[min(len(fit.levels), len(at_least) - 1)] < _PLAUSIBLE:
                    break
                richer = fit_levels(trials, len(fit.levels) + 1, self._seed)[0]
                if richer.likelihood - fit.likelihood < _WORTH_A_CLASS:
                    break
                fit = richer
            return len(fit.levels) if expected_error(fit.probabilities) < _SURE else 2

        return max(in_parallel(count_at, self._by_size))

    @cached_property
    def _defaults(self) -> list[Hypothesis]:
        if self._classes == 2:
            return [_two_classes(name, trials) for name, trials in self.trials.items()]
        return in_parallel(
            lambda trials: _class_levels(
                trials, fit_evident_levels(trials, self._classes, self._seed)
            ),
            self._by_size,
        )

    @property
    def _by_size(self) -> list[list[Trial]]:
        return [list(each) for each in zip(*self.trials.values(), strict=True)]


def _sizes_for(grid: Grid) -> list[int]:
    """Those at which enough of the image is left."""
    return [
        size
        for size, fewest in _FEWEST_PIXELS.items()
        if math.prod(-(-side // size) for side in grid.frame) >= fewest / (1 + 3 * grid.is_volume)
        and (size in _DEEP_SIZES or not grid.is_volume)
    ]


def _finest_view(windows: Scene, sizes: list[int]) -> int:
    """The index of the first size at which single photons would not pass for objects."""
    rate = count_rate(windows)
    areas = (size / SIGNAL_ROWS if windows.grid.is_line else size**2 for size in sizes[:-1])
    return sum(rate * area < _LEAST_BINNED for area in areas)


def _sample(sampler: Sampler, size: int) -> Scene:
    pixels = _SAMPLE_PIXELS * size**2
    if not (depth := planes_for(sampler.grid, size)):
        most = max(_MOST_VALUES // sampler.units.channels, _MOST_VALUES // 3)
        return sampler.windows(min(_WINDOW_SIDE * size, _WIDEST), min(pixels, most))
    most = min(_MOST_VOXELS, 2 * sampler.grid.size * len(sampler.sources))
    return sampler.boxes(
        min(_WINDOW_SIDE * size, 256), depth, min(pixels * depth, most), whole=False
    )


def reading_shares(trial: Trial) -> Doubles:
    """The readings' probabilities, sharpened a little, without those too small to matter."""
    shares = trial.shares.astype(np.float64) ** 2.5
    shares *= shares >= _LEAST_SHARE * shares.max()
    return np.asarray(shares / shares.sum())


def _probabilities(trial: Trial) -> Floats:
    """Without the small ones, which in many pixels would outweigh a rare but plain class."""
    log_odds = mixed_log_odds(reading_shares(trial), trial.maps[:READINGS])
    probabilities = softmax(against_first(log_odds), 2)
    return probabilities * (probabilities > _SLIGHT)


def _two_classes(name: str, trials: Sequence[Trial]) -> Hypothesis:
    shares = [reading_shares(trial) for trial in trials]
    probabilities = [_probabilities(trial) for trial in trials]
    errors = np.array([expected_error(each) for each in probabilities])
    sizes = np.array([trial.view.size for trial in trials])
    plain = int(np.append(errors[:-1] < _PLAIN, True).argmax())
    errors *= sizes**_LOST_DETAIL
    error = float(errors.min()) * HANDICAPS.get(name, 1)
    # Coarser sizes must not outvote one that shows its detail plainly.
    errors[plain:] = errors[plain:].clip(errors[plain] * np.sqrt(sizes[plain:] / sizes[plain]))
    weights, surest = (errors.min() / errors) ** _SHARPNESS, int(errors.argmin())
    weights *= weights >= _LEAST_WEIGHT
    # Class 1 is the brighter, and each view may be a negative of the others.
    dark, bright = class_means(probabilities[surest], trials[surest].brightness)
    rising = trials[surest].view.blend.direction * (1 if bright >= dark else -1)
    readings = [
        Reading(trial.view, each, math.copysign(weight, trial.view.blend.direction @ rising))
        for trial, each, weight in zip(
            trials, shares, _CONFIDENCE * weights / weights.sum(), strict=True
        )
        if weight
    ]
    return Hypothesis(TwoClasses(tuple(readings[::-1]), _words(name, trials[surest])), error)


def _class_levels(
    trials: Sequence[Trial], fit: LevelFit, merged: tuple[int, int] | None = None
) -> Hypothesis:
    groups = np.arange(len(fit.levels))
    if merged is not None:
        groups = np.unique(np.where(groups == merged[1], merged[0], groups), return_inverse=True)[1]
    probabilities = np.array(
        [fit.probabilities[groups == k].sum(axis=0) for k in range(groups.max() + 1)]
    )
    ranks = class_means(probabilities, trials[0].brightness).argsort(kind="stable").argsort()
    order = ranks[groups].argsort(kind="stable")
    words = _words(
        "brightness" if len(trials) == 1 else "all channels", trials[0]
    ) + ", two levels merged" * (merged is not None)
    classifier = ClassLevels(
        tuple(trial.view for trial in trials),
        fit.levels[order],
        tuple(ranks[groups][order].tolist()),
        words,
    )
    return Hypothesis(
        classifier, expected_error(probabilities) * trials[0].view.size ** _LOST_DETAIL
    )


def _words(name: str, trial: Trial) -> str:
    detail = {1: "fine", 2: "medium"}.get(trial.view.size, "coarse")
    return f"{name} ({detail})"
