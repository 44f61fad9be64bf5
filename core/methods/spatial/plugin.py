"""The plug-in rule on an image: each pixel is classified from the painted pixels nearest to it."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from ...arrays import BITS, Array, Doubles, Floats
from ...files.stored.tags import stored
from ...grid import Grid
from ...numerics.channels import mix
from ...numerics.clustering import fenced, nearest
from ...numerics.sampling import Painted, Sampler
from ...numerics.surface import Surface, term_count, terms
from ...runtime.blocks import Cutting
from ...runtime.scene import Scene
from ...runtime.work import checkpoint, in_parallel
from ...settings import Settings
from ..classifier import Classifier, Fit, FitRecord, Posterior
from .estimators import NormalInverseGamma, distances, estimate, exponential_correlation
from .levels import DRIFT_DEGREE, STRAY_SHARE, Levels, starting_means, whitening_of

_TRAINING_PIXELS = 512
_REACHES = (0.0, *(0.5 * 2 ** (step / 2) for step in range(15)))
_SLIP = 5  # median distances from a class mean; 3.4 deviations
_CHUNK = 4096


@stored("plug-in rule")
@dataclass(frozen=True, eq=False)
class PluginRule(Classifier):
    """Takes off each pixel the noise that kriging from the nearest strokes predicts there.

    Attributes:
        neighbours: How many painted pixels it kriges from.
        horizon: Beyond so many reaches a painted pixel says nothing: its correlation is under 1%.
    """

    levels: Levels
    neighbours: Annotated[int, range(1, 65)] = 8
    horizon: Annotated[float, "positive"] = 5.0

    def cut(self, grid: Grid) -> Cutting:
        return Cutting(512)

    def look(self, sampler: Sampler) -> Classifier:
        painted = sampler.painted(None) if self.levels.reach else None
        if painted is None:
            return self
        return _Kriged(
            self.levels, self.neighbours, self.horizon, _Kriging(self, painted, sampler.grid)
        )

    def decode(self, scene: Scene, auxiliary: bool) -> Posterior:
        white, means = (
            self.levels.whiten(scene.values, scene.places, scene.grid.frame),
            self.levels.white_means,
        )
        noise, unexplained = self._noise(scene)
        scores = mix(means, white - noise) - (means**2).sum(axis=1)[:, None, None] / 2
        return Posterior(scores * (BITS / unexplained))

    def describe(self) -> str:
        return f"kriged from the nearest strokes, {self.levels.describe()}"

    def _noise(self, scene: Scene) -> tuple[Floats | float, Floats | float]:
        return 0.0, 1.0


@dataclass(frozen=True, eq=False)
class _Kriged(PluginRule):
    """The rule on an image that has strokes."""

    kriging: "_Kriging | None" = None

    def _noise(self, scene: Scene) -> tuple[Floats, Floats]:
        assert self.kriging is not None
        return self.kriging.at(
            _sites(np.array(np.broadcast_arrays(scene.corners[0], *scene.places)), scene.grid)
        )


class _Kriging:
    """Predicts the whitened noise from its values at the painted pixels."""

    def __init__(self, rule: PluginRule, painted: Painted, grid: Grid) -> None:
        from scipy.spatial import KDTree

        # In the image's own order, which settles ties between equally near pixels.
        places, marks, values = painted.take(np.lexsort(painted.places[::-1]))
        white = rule.levels.whiten(values, places[1:], grid.frame)
        self.noise = white - rule.levels.white_means[marks].T
        self.sites, self.rule, self.reach = _sites(places, grid), rule, rule.levels.reach
        self.tree = KDTree(self.sites.T, balanced_tree=False, compact_nodes=False)

    def at(self, places: Array) -> tuple[Floats, Floats]:
        """The noise (C, h, w) at `places` (D, h, w), and the share of its variance left (h, w)."""
        targets, count = places.reshape(len(places), -1), min(self.rule.neighbours, self.tree.n)
        noise = np.zeros((len(self.noise), targets.shape[1]), np.float32)
        unexplained = np.ones(targets.shape[1], np.float32)
        first = self.tree.query(targets.T, distance_upper_bound=self.rule.horizon * self.reach)[0]
        near = np.flatnonzero((first > 0) & (first < np.inf))
        for chunk in np.array_split(near, range(_CHUNK, len(near), _CHUNK)):
            found = self.tree.query(targets[:, chunk].T, range(1, count + 1))[1]
            noise[:, chunk], unexplained[chunk] = self._from(np.transpose(found), targets[:, chunk])
            checkpoint()
        return noise.reshape(-1, *places.shape[1:]), unexplained.reshape(places.shape[1:])

    def _from(self, neighbours: Array, targets: Array) -> tuple[Floats, Floats]:
        """Condition on one neighbour after another, for all the targets at once."""
        axes = np.concatenate(
            [self.sites.take(neighbours, axis=1), targets[:, None]], axis=1, dtype=np.float32
        )
        apart = np.sqrt(sum((axis[:, None] - axis) ** 2 for axis in axes))
        left = np.exp(apart / -self.reach)
        surprise = np.pad(self.noise.take(neighbours, axis=1), ((0, 0), (0, 1), (0, 0)))
        while len(left) > 1:
            gain = left[0, 1:] / left[0, 0]
            surprise = surprise[:, 1:] - gain * surprise[:, :1]
            left = left[1:, 1:] - gain[:, None] * left[0, 1:]
        return -surprise[:, 0], left[0, 0]


def _sites(places: Array, grid: Grid) -> Floats:
    """(D, ...) the planes, rows and columns `places` (3, ...), in widths of a pixel."""
    sites = places.astype(np.float32)
    sites[0] *= grid.depth_step
    return sites[1:] if grid.box[0] == 1 and not sites[0].any() else sites


def fit_plugin(sampler: Sampler, settings: Settings) -> Fit:
    """Estimate from the strokes alone; an unpainted class gets a cluster that no stroke claims."""
    means, frame = starting_means(sampler, settings), sampler.grid.frame
    places, marks, values = _training_pixels(sampler, means)
    painted = np.unique(marks)
    residuals = fenced(values - means[marks].T, STRAY_SHARE)
    if len(marks) < len(painted) + 4 * len(residuals):  # too few to say anything of the noise
        points = fenced(sampler.pixels(4096), STRAY_SHARE)
        levels = Levels(means, None, _whitening(points - means[nearest(points, means)].T), 0.0)
        return Fit(PluginRule(levels), FitRecord())

    whitening = _whitening(residuals)
    white, sites = whitening @ residuals, _sites(places, sampler.grid).T
    apart, members = distances(sites, sites), marks[:, None] == painted
    basis = terms(places[1:], frame, DRIFT_DEGREE).T.astype(np.float64)
    choices = _drift_choices(members, basis, frame, settings.lighting)
    designs = [np.hstack([members, basis[:, used]]) for used in choices]
    scores = in_parallel(lambda reach: _score(designs, apart, white, reach), _REACHES)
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
    drift = np.zeros((len(white), basis.shape[1]))
    drift[:, choices[chosen]] = coefficients[len(painted) :].T
    levels = Levels(
        means,
        Surface(drift) if chosen else None,
        whitening / np.sqrt(max(variances.mean(), 1e-2)),
        reach,
    )
    return Fit(PluginRule(levels), FitRecord())


def _training_pixels(sampler: Sampler, means: Doubles) -> Painted:
    """A sample of the strokes, without likely slips of the brush.

    These are pixels far from their class and near another, and those where two classes touch:
    under correlated noise, one such pair would all but fix the gap between the means.
    """
    painted = sampler.painted(_TRAINING_PIXELS // len(means))
    assert painted is not None
    marks, values, sites = painted.marks, painted.values, _sites(painted.places, sampler.grid).T
    clear = ~((distances(sites, sites) < 2) & (marks[:, None] != marks)).any(axis=1)
    offsets = np.linalg.norm(values - means[marks].T, axis=0)
    clear &= (offsets <= _SLIP * np.median(offsets)) | (nearest(values, means) == marks)
    kept = clear | ~np.isin(marks, marks[clear])
    return painted.take(kept)


def _whitening(residuals: Array) -> Doubles:
    return whitening_of(residuals @ residuals.T / residuals.shape[1])


def _drift_choices(
    members: Array, basis: Doubles, frame: tuple[int, ...], lighting: bool | None
) -> list[Array]:
    """The terms of no drift, a slope and a bowl, as far as the strokes pin them to the corners."""
    corners = terms(np.ix_((0, frame[0] - 1), (0, frame[1] - 1)), frame, DRIFT_DEGREE).reshape(
        -1, 4
    )
    within = basis - members @ (members.T @ basis / members.sum(axis=0)[:, None])
    choices = [np.arange(0)]
    for degree in () if lighting is False else (1, DRIFT_DEGREE):
        used = 1 + np.flatnonzero(corners[1 : term_count(degree)].any(axis=1))
        if not len(used):
            continue
        information = within[:, used].T @ within[:, used] + 1e-9 * np.eye(len(used))
        offsets = (corners - basis.mean(axis=0)[:, None])[used]
        leverage = (offsets * np.linalg.solve(information, offsets)).sum(axis=0).max()
        independent = np.linalg.matrix_rank(within[:, used], tol=1e-4) == len(used)
        if independent and leverage < 1 and len(basis) > members.shape[1] + len(used):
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
        size = design.shape[1]
        left = values - design @ np.linalg.lstsq(design, values)[0]
        misfit = np.log((left**2).sum() + 1e-12)
        restricted = (count - size) * misfit + volume + np.linalg.slogdet(design.T @ design)[1]
        scores.append(_Score(reach, restricted, count * misfit + volume + size * np.log(count)))
    return scores
