"""The plug-in rule on an image: each pixel is classified from the painted pixels nearest to it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import NO_LABEL, Array, Doubles, Floats
from ..classifier import Classifier, Fit, FitRecord, Posterior
from ..clustering import fenced, nearest
from ..planes import mix
from ..probabilities import softmax
from ..sampling import tame_sample
from ..scene import Scene
from ..settings import Settings
from ..strokes import painted_sample
from ..tiles import Tile, decode_tiles
from ..work import Work
from .estimators import NormalInverseGamma, distances, estimate, exponential_correlation
from .levels import DRIFT_TERMS, STRAY_SHARE, Levels, drift_terms, starting_means, whitening_of

_NEIGHBOURS = 8
_TRAINING_PIXELS = 512
_REACHES = (0.0, *(0.5 * 2 ** (step / 2) for step in range(15)))
# Beyond this many reaches a painted pixel says nothing: its correlation is under 1%.
_HORIZON = 5
_SLIP = 5  # median distances from a class mean; 3.4 deviations
_CHUNK = 4096


@dataclass(frozen=True, eq=False)
class PluginRule(Classifier):
    """Takes off each pixel the noise that kriging from the nearest strokes predicts there."""

    levels: Levels

    def decode(self, scene: Scene, work: Work) -> Posterior:
        levels, shape, means = self.levels, scene.valid.shape, self.levels.white_means
        kriging = _Kriging(scene, levels) if scene.scribbles is not None and levels.reach else None

        def probabilities(tile: Tile) -> Floats:
            places = np.mgrid[tile.core]
            white = levels.whiten(scene.values[:, *tile.core], places[0], places[1], shape)
            noise, unexplained = (0, 1) if kriging is None else kriging.at(places)
            scores = mix(means, white - noise) - (means**2).sum(axis=1)[:, None, None] / 2
            return softmax(scores / unexplained)

        return decode_tiles(scene, len(means), 0, probabilities, work, side=128)

    def describe(self) -> str:
        return f"kriged from the nearest strokes, {self.levels.describe()}"


class _Kriging:
    """Predicts the whitened noise from its values at the painted pixels."""

    def __init__(self, scene: Scene, levels: Levels) -> None:
        from scipy.spatial import KDTree

        assert scene.scribbles is not None
        rows, columns = np.nonzero(scene.scribbles != NO_LABEL)
        white = levels.whiten(scene.values[:, rows, columns], rows, columns, scene.frame)
        self.noise = white - levels.white_means[scene.scribbles[rows, columns]].T
        self.sites, self.reach = np.array([rows, columns], np.float32), levels.reach
        self.tree = KDTree(self.sites.T, balanced_tree=False, compact_nodes=False)

    def at(self, places: Array) -> tuple[Floats, Floats]:
        """The noise (C, h, w) at `places` (2, h, w), and the share of its variance left (h, w)."""
        targets, count = places.reshape(2, -1), min(_NEIGHBOURS, self.tree.n)
        noise = np.zeros((len(self.noise), targets.shape[1]), np.float32)
        unexplained = np.ones(targets.shape[1], np.float32)
        first = self.tree.query(targets.T, distance_upper_bound=_HORIZON * self.reach)[0]
        near = np.flatnonzero((first > 0) & (first < np.inf))
        for chunk in np.array_split(near, range(_CHUNK, len(near), _CHUNK)):
            found = self.tree.query(targets[:, chunk].T, range(1, count + 1))[1]
            noise[:, chunk], unexplained[chunk] = self._from(np.transpose(found), targets[:, chunk])
        return noise.reshape(-1, *places.shape[1:]), unexplained.reshape(places.shape[1:])

    def _from(self, neighbours: Array, targets: Array) -> tuple[Floats, Floats]:
        """Condition on one neighbour after another, for all the targets at once."""
        down, across = np.concatenate(
            [self.sites.take(neighbours, axis=1), targets[:, None]], axis=1, dtype=np.float32
        )
        apart = np.sqrt((down[:, None] - down) ** 2 + (across[:, None] - across) ** 2)
        left = np.exp(apart / -self.reach)
        surprise = np.pad(self.noise.take(neighbours, axis=1), ((0, 0), (0, 1), (0, 0)))
        while len(left) > 1:
            gain = left[0, 1:] / left[0, 0]
            surprise = surprise[:, 1:] - gain * surprise[:, :1]
            left = left[1:, 1:] - gain[:, None] * left[0, 1:]
        return -surprise[:, 0], left[0, 0]


def fit_plugin(scene: Scene, settings: Settings, work: Work) -> Fit:
    """Estimate from the strokes alone; an unpainted class gets a cluster that no stroke claims."""
    assert scene.scribbles is not None
    means = starting_means(scene, settings)
    rows, columns = _training_pixels(scene, means)
    marks = scene.scribbles[rows, columns]
    painted, drift = np.unique(marks), np.zeros((DRIFT_TERMS, len(scene.values)))
    residuals = fenced(scene.values[:, rows, columns] - means[marks].T, STRAY_SHARE)
    if len(marks) < len(painted) + 4 * len(residuals):  # too few to say anything of the noise
        points = tame_sample(scene, 4096, STRAY_SHARE)
        levels = Levels(means, drift, _whitening(points - means[nearest(points, means)].T), 0.0)
        return Fit(PluginRule(levels), FitRecord())

    whitening = _whitening(residuals)
    white, sites = whitening @ residuals, np.column_stack([rows, columns])
    apart, members = distances(sites, sites), marks[:, None] == painted
    terms = drift_terms(rows, columns, scene.frame).T.astype(np.float64)
    choices = _drift_choices(members, terms, scene.frame, settings.lighting)
    designs = [np.hstack([members, terms[:, used]]) for used in choices]
    scores = work.map(lambda reach: _score(designs, apart, white, reach), _REACHES)
    best = [min(column, key=lambda score: score.restricted) for column in zip(*scores, strict=True)]
    chosen = len(best) - 1 if settings.lighting else int(np.argmin([each.bic for each in best]))

    reach, prior = (
        best[chosen].reach,
        NormalInverseGamma() if settings.estimator == "bayes" else None,
    )
    fitted, variances = estimate(
        designs[chosen], exponential_correlation(apart, reach), white, prior
    )
    coefficients = np.linalg.solve(whitening, fitted).T
    means[painted] += coefficients[: len(painted)]
    drift[choices[chosen]] = coefficients[len(painted) :]
    levels = Levels(means, drift, whitening / np.sqrt(max(variances.mean(), 1e-2)), reach)
    return Fit(PluginRule(levels), FitRecord())


def _training_pixels(scene: Scene, means: Doubles) -> tuple[Array, Array]:
    """Rows and columns of a sample of the strokes, without likely slips of the brush.

    These are pixels far from their class and near another, and those where two classes touch:
    under correlated noise, one such pair would all but fix the gap between the means.
    """
    assert scene.scribbles is not None
    rows, columns = painted_sample(scene, _TRAINING_PIXELS // len(means))
    marks, sites = scene.scribbles[rows, columns], np.column_stack([rows, columns])
    clear = ~((distances(sites, sites) < 2) & (marks[:, None] != marks)).any(axis=1)
    values = scene.values[:, rows, columns]
    offsets = np.linalg.norm(values - means[marks].T, axis=0)
    clear &= (offsets <= _SLIP * np.median(offsets)) | (nearest(values, means) == marks)
    kept = clear | ~np.isin(marks, marks[clear])
    return rows[kept], columns[kept]


def _whitening(residuals: Array) -> Doubles:
    return whitening_of(residuals @ residuals.T / residuals.shape[1])


def _drift_choices(
    members: Array, terms: Doubles, shape: tuple[int, ...], lighting: bool | None
) -> list[Array]:
    """The terms of no drift, a slope and a bowl, as far as the strokes pin them to the corners."""
    rows, columns = np.ix_((0, shape[0] - 1), (0, shape[1] - 1))
    corners = drift_terms(rows, columns, shape).reshape(-1, 4)
    within = terms - members @ (members.T @ terms / members.sum(axis=0)[:, None])
    choices = [np.arange(0)]
    for count in () if lighting is False else (2, DRIFT_TERMS):
        used = np.flatnonzero(corners[:count].any(axis=1))
        information = within[:, used].T @ within[:, used] + 1e-9 * np.eye(len(used))
        offsets = (corners - terms.mean(axis=0)[:, None])[used]
        leverage = (offsets * np.linalg.solve(information, offsets)).sum(axis=0).max()
        independent = np.linalg.matrix_rank(within[:, used], tol=1e-4) == len(used)
        if independent and leverage < 1 and len(terms) > members.shape[1] + len(used):
            choices.append(used)
    return choices


class _Score(NamedTuple):
    """Minus twice the restricted log-likelihood, to compare reaches, and BIC, to compare drifts."""

    reach: float
    restricted: float
    bic: float


def _score(designs: list[Doubles], apart: Doubles, white: Doubles, reach: float) -> list[_Score]:
    from scipy.linalg import solve_triangular

    count = len(apart)
    factor = np.linalg.cholesky(exponential_correlation(apart, reach))
    volume = 2 * np.log(factor.diagonal()).sum()
    values, scores = solve_triangular(factor, white.T, lower=True), []
    for design in (solve_triangular(factor, each, lower=True) for each in designs):
        terms = design.shape[1]
        left = values - design @ np.linalg.lstsq(design, values)[0]
        misfit = np.log((left**2).sum() + 1e-12)
        restricted = (count - terms) * misfit + volume + np.linalg.slogdet(design.T @ design)[1]
        scores.append(_Score(reach, restricted, count * misfit + volume + terms * np.log(count)))
    return scores
