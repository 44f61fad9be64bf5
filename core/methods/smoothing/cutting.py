"""Cutting a denoised image into class levels, and judging the cut by the image's edges."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Bools, Doubles, Floats, Labels
from ...files.stored.tags import stored
from ...numerics.channels import by_label, mix
from ...numerics.clustering import best_centres, fenced, lloyd, nearest, spread_seeds
from ...numerics.scale import PowerScale
from ...settings import Settings
from ..kmeans import NearestMean
from .shading import Cluster, Shading, fit_shading

_PEDESTAL = 0.1
_SHADOW_POWER = 0.1  # all but a logarithm, which turns a factor into a sum
_TIGHT = 0.1  # classes that overlap less are flat enough as they are
_CLEARLY_SHORTER = 0.25  # nats for each pixel
_FAR = 7.0  # deviations: no tail of noise, however smoothed, has its mean out there
_STEP = 4  # pixels across which an edge is measured
_NO_EDGE = 0.25  # of the usual step at a boundary
_FEWER, _FAR_BETTER = 0.6, 1.3


@stored("cut")
@dataclass(frozen=True, eq=False)
class Cut:
    """From denoised values to classes: even out the light, change scale, take the nearest level.

    Attributes:
        light_scale: The scale on which the light is a sum; None for the values as they are.
        scale: The scale, after the light is off, on which the nearest level is taken.
    """

    light_scale: PowerScale | None
    shading: Shading | None
    scale: PowerScale | None
    levels: NearestMean

    def evened(self, planes: Floats, valid: Bools) -> Floats:
        """`planes` (C, H, W) on the scale of `levels`."""
        if self.light_scale is not None:
            planes = self.light_scale.apply(planes)
        if self.shading is not None:
            planes = self.shading.remove(planes, valid)
        return planes if self.scale is None else self.scale.apply(planes)


@dataclass(frozen=True, eq=False)
class Patches:
    """Windows of an image side by side, and the weights that give their brightness."""

    values: Floats
    valid: Bools
    brightness: Doubles


class Trial(NamedTuple):
    """A cut, and what it makes of the sample that it was fitted to."""

    cut: Cut
    labels: Labels
    levels: Doubles  # (K, C) of the labels, in the light's scale
    boundary: int  # the number of unlike neighbours
    overlap: float  # see `_overlap`


def plain_cut(denoised: Patches, settings: Settings) -> Trial:
    """The cut under light that is weaker than the classes."""
    return _try_cut(denoised, settings)


def rare_cut(denoised: Patches, settings: Settings) -> Cut | None:
    """A cut from far-flung seeds, if it finds a class that lies far beyond the noise."""

    def cluster(planes: Floats, valid: Bools) -> Doubles:
        points = planes[:, valid]
        return lloyd(points, spread_seeds(points, settings.classes, None), 3).centres

    trial = _try_cut(denoised, settings, cluster=cluster)
    levels = trial.cut.levels
    farthest = np.linalg.norm(levels.means[-1] - levels.means[0])
    return trial.cut if farthest > _FAR * np.sqrt(levels.variance) else None


def cut_in_any_light(denoised: Patches, settings: Settings, plain: Trial) -> Cut:
    """`plain`, unless strong light puts the boundaries on the image's edges clearly better.

    The light may be added, or multiply as a shadow does. Each is judged on its own scale.
    """
    if settings.lighting is False:
        return plain.cut
    shadow = _scale(_some_points(denoised.values, denoised.valid), _SHADOW_POWER)
    contrast, best, best_gain = plain.levels[-1] - plain.levels[0], plain, 1.0
    for light_scale in (None, shadow):
        values = denoised.values if light_scale is None else light_scale.apply(denoised.values)
        sample = replace(denoised, values=values)
        lit = _try_cut(sample, settings, light_scale, strong=True)
        usual, other = (_edge_fit(sample, each, contrast) for each in (plain, lit))
        gain = other.agreement / max(usual.agreement, 1e-3)
        if gain > best_gain and (other.edgeless < _FEWER * usual.edgeless or gain > _FAR_BETTER):
            best, best_gain = lit, gain
    return best.cut


def _try_cut(
    sample: Patches,
    settings: Settings,
    light_scale: PowerScale | None = None,
    strong: bool = False,
    cluster: Cluster | None = None,
) -> Trial:
    """Fit a cut to a `sample` that is already on `light_scale`."""
    planes, valid = sample.values, sample.valid
    may_take_root = cluster is None and light_scale is None
    cluster = cluster or partial(_cluster, settings=settings)
    shading = scale = None
    if settings.lighting is not False:
        shading = fit_shading(planes, valid, strong, cluster)
        planes = shading.remove(planes, valid)
    means = levels = cluster(planes, valid)
    points = _some_points(planes, valid)
    if _overlap(points, means) > _TIGHT and may_take_root:
        root = _scale(points, 0.5)  # bright things vary more than dark ones
        root_planes, root_points = root.apply(planes), root.apply(points)
        found = cluster(root_planes, valid)
        if not _loses_a_class(points, nearest(points, means), nearest(root_points, found)):
            scale, means, levels = root, found, root.invert(found)
            planes, points = root_planes, root_points
    order = np.argsort(levels @ sample.brightness)
    labels = nearest(planes.reshape(len(planes), -1), means[order]).reshape(valid.shape)
    cut = Cut(
        light_scale, shading, scale, NearestMean(means[order], max(_scatter(points, means), 1e-4))
    )
    boundary = int(np.count_nonzero(_steps(labels, valid, 1)))
    return Trial(cut, labels, levels[order], boundary, _overlap(points, means))


def _cluster(planes: Floats, valid: Bools, settings: Settings) -> Doubles:
    points = fenced(_some_points(planes, valid), 0.001)
    centres = best_centres(points, settings.classes, np.random.default_rng(settings.seed))
    return centres if len(points) == 1 else lloyd(points, centres, 3).centres


def _some_points(planes: Floats, valid: Bools) -> Floats:
    """(C, N) some thousands of the valid pixels, evenly spread."""
    places = np.flatnonzero(valid)
    # An odd stride does not follow the columns of the usual sizes.
    return planes.reshape(len(planes), -1).take(places[:: 1 + 2 * (len(places) // 32_768)], axis=1)


def _scale(points: Floats, power: float) -> PowerScale:
    """The origin lies just under the darkest points, so that no offset matters."""
    low, high = np.quantile(points, [0.001, 0.999], axis=1).astype(np.float64)
    span = np.maximum(high - low, 1e-3)
    origin = low - _PEDESTAL * span
    gain = span / ((low + span - origin) ** power - (low - origin) ** power)
    return PowerScale(power, origin, low - origin, gain)


def _scatter(points: Floats, means: Doubles) -> float:
    return float(np.mean((points - means[nearest(points, means)].T) ** 2))


def _loses_a_class(points: Floats, before: Labels, after: Labels) -> bool:
    """Whether `after` splits a large class in two at the cost of a rare one."""
    longer = _description_length(points, after) - _description_length(points, before)
    return bool(before.max() > 1 and longer > _CLEARLY_SHORTER)


def _description_length(points: Floats, labels: Labels) -> float:
    """Nats to give a point's class, then its place in it: Kittler and Illingworth's criterion."""
    members = [points[:, labels == k] for k in np.unique(labels)]
    shares = np.array([each.shape[1] for each in members]) / len(labels)
    pooled = shares @ np.array([each.var(axis=1) for each in members])
    return float(np.log(pooled + 1e-6).sum() / 2 - shares @ np.log(shares))


def _overlap(points: Floats, means: Doubles) -> float:
    """The share of the variance that is within classes, scaled to be comparable with two classes'.

    It is 0 for flat classes, and 0.36 for one Gaussian cut in two.
    """
    variance = max(float(points.var(axis=1).mean()), 1e-12)
    return _scatter(points, means) / variance * (len(means) / 2) ** 2


def _steps(plane: Array, valid: Bools, step: int) -> Array:
    """The changes over `step` pixels, down and then across; 0 where data is missing."""
    down = (plane[step:] - plane[:-step]) * (valid[step:] & valid[:-step])
    across = (plane[:, step:] - plane[:, :-step]) * (valid[:, step:] & valid[:, :-step])
    return np.append(down, across)


class _EdgeFit(NamedTuple):
    agreement: float  # the correlation between the steps of the image and those of the classes
    edgeless: float  # the share of the boundaries at which the image has no step


def _edge_fit(image: Patches, trial: Trial, weights: Doubles) -> _EdgeFit:
    """Judged on one blend of the channels, by `weights` (C,)."""
    seen = _steps(mix(weights[None], image.values)[0], image.valid, _STEP)
    drawn = _steps(by_label(trial.levels @ weights[:, None], trial.labels)[0], image.valid, _STEP)
    if not (seen.any() and drawn.any()):
        return _EdgeFit(0.0, 1.0)
    pairs = (seen, drawn), (seen, seen), (drawn, drawn)
    shared, *own = (float(np.einsum("n,n", *pair)) for pair in pairs)
    sizes = np.abs(seen[drawn != 0])
    edgeless = np.mean(sizes <= _NO_EDGE * np.median(sizes))
    return _EdgeFit(shared / max(float(np.sqrt(own[0] * own[1])), 1e-12), float(edgeless))
