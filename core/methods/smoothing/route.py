"""Segmenting images whose classes are not flat: blurred edges, texture, grain.

A likelihood misleads there, for a narrow class hugs the flat background and a wide one takes the
rest. So this route asks little of the noise: smooth until boundaries stop vanishing, even out the
light, and cut midway between the class levels.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

import numpy as np

from ...arrays import Bools, Doubles, Floats
from ...files.stored.tags import stored
from ...grid import Grid
from ...numerics.clustering import fenced
from ...numerics.resampling import enlarge, local_mean, shrink
from ...numerics.sampling import Sampler
from ...runtime.blocks import Cutting
from ...runtime.scene import Scene
from ...settings import Settings
from ..classifier import Classifier, Posterior
from .cutting import Cut, Patches, Trial, cut_in_any_light, plain_cut, rare_cut
from .denoising import Denoiser

# Doubling the smoothing costs real outlines little of their length, and noise much of its own.
# Less of a loss is proof enough when the values show no sign of classes yet.
_NOISE_KEEPS, _SHAPELESS_KEEPS = 0.6, 0.72
_SHAPELESS = 0.3  # the overlap of such values
_UNRESOLVED = 0.25
_BLOCKS = (1, 2, 4, 8, 16)
_SMALLEST_GRID = 48 * 48
_WILD, _LEEWAY = 0.05, 0.25
_BLUR = 0.8  # in pixels, for an image that is all white noise
_WEIGHT = 0.5  # of the image's spread: the most that the first denoiser uses
_ROUGH = 1.5  # otherwise, this many times the noise


@stored("smoothed")
@dataclass(frozen=True, eq=False)
class Smoothed(Classifier):
    """The nearest class level, after denoising and evening out the light.

    Attributes:
        bounds: Stray values are pulled in to these.
        block: The side of the squares that are averaged first.
    """

    bounds: Annotated[Doubles, "2 C"]
    block: Annotated[int, range(1, 17)]
    denoiser: Denoiser
    levels: Cut

    def cut(self, grid: Grid) -> Cutting:
        return Cutting(4096, 256 * self.block, multiple=8 * self.block)

    def decode(self, scene: Scene, auxiliary: bool) -> Posterior:
        planes, valid = shrink(_bounded(scene.values, self.bounds), scene.valid, self.block)
        planes = self.levels.evened(self.denoiser.apply(planes, valid), valid)
        if self.block > 1:
            planes = _spread_over(planes, valid, self.block, scene.valid.shape)
        return self.levels.levels.decode(scene.with_values(planes), False)

    def describe(self) -> str:
        blocks = f" over {self.block}×{self.block} blocks" if self.block > 1 else ""
        remarks = ["soft edges or texture", f"smoothed{blocks}"]
        if self.levels.light_scale is not None:
            remarks.append("shadows removed")
        elif (shading := self.levels.shading) is not None:
            strength = "mild" if shading.background is None else "strong"
            remarks.append(f"{strength} lighting corrected")
        return ", ".join(remarks)


class _Rung(NamedTuple):
    """One amount of smoothing, tried on a sample."""

    smoothed: Smoothed
    denoised: Patches
    trial: Trial


def fit_smoothed(sampler: Sampler, settings: Settings) -> Smoothed:
    """Of the amounts of smoothing that noise calls for, take the one that parts classes best."""
    rungs = list(_rungs(sampler, settings))
    best = min(rungs, key=lambda rung: rung.trial.overlap)
    # Noise that no smoothing resolves into classes may be the background of a few small things.
    only_noise = len(rungs) > 1 and best.trial.overlap > _UNRESOLVED
    if only_noise and (cut := rare_cut(rungs[0].denoised, settings)):
        return replace(rungs[0].smoothed, levels=cut)
    return replace(best.smoothed, levels=cut_in_any_light(best.denoised, settings, best.trial))


def _rungs(sampler: Sampler, settings: Settings) -> Iterator[_Rung]:
    """Double the smoothing for as long as that removes much of the boundaries."""
    points = fenced(sampler.pixels(32_768), 0.001)
    bounds, spreads = _bounds(points, 0), points.std(axis=1, dtype=np.float64)
    sample = _sample(sampler, 1, bounds)
    denoiser = _first_denoiser(sample.values, sample.valid, spreads)
    noisy = (denoiser.weights >= _WEIGHT * spreads).any()
    for block in _BLOCKS:
        denoised = _denoised(sample, denoiser)
        trial = plain_cut(denoised, settings)
        yield _Rung(Smoothed(bounds, block, denoiser, trial.cut), denoised, trial)
        if not noisy or block == _BLOCKS[-1] or sample.valid.sum() < _SMALLEST_GRID:
            return
        doubled = replace(denoiser, weights=2 * denoiser.weights)
        left = plain_cut(_denoised(sample, doubled), settings).boundary
        most = _SHAPELESS_KEEPS if trial.overlap > _SHAPELESS else _NOISE_KEEPS
        if not 0 < left < most * trial.boundary:
            return
        # Single pixels are mostly noise, so the rare wild ones must not decide an average.
        bounds = _bounds(points, _WILD)
        # Twice the weight is the same weight on a grid twice as coarse.
        sample, denoiser = _sample(sampler, 2 * block, bounds), replace(denoiser, blur=0.0)


def _sample(sampler: Sampler, block: int, bounds: Doubles) -> Patches:
    """Large patches, far enough apart that the light on one does not reach the next."""
    scene = sampler.windows(256 * block, 9 * (256 * block) ** 2)
    gap = ((0, 0), (0, 40 * (len(scene.valid) > 1)))
    values, valid = zip(
        *(
            shrink(_bounded(scene.values[:, at], bounds), each, block)
            for at, each in enumerate(scene.valid)
        ),
        strict=True,
    )
    joined = np.dstack([np.pad(each, ((0, 0), *gap)) for each in values])
    return Patches(
        joined, np.hstack([np.pad(each, gap) for each in valid]), sampler.units.brightness
    )


def _denoised(sample: Patches, denoiser: Denoiser) -> Patches:
    return replace(sample, values=denoiser.apply(sample.values, sample.valid))


def _first_denoiser(planes: Floats, valid: Bools, spreads: Doubles) -> Denoiser:
    """Blur by the white noise's share of the spread; weigh by the roughness, up to a limit."""
    whites, roughs = [], []
    for values, known in ((planes, valid), (planes.swapaxes(1, 2), valid.T)):
        rows = slice(None, None, 1 + known.size // 32_768)
        left, middle, right = (
            values[:, rows, at : at + max(0, known.shape[1] - 2)] for at in range(3)
        )
        whole = known[rows, :-2] & known[rows, 1:-1] & known[rows, 2:]
        whites.append(np.abs(left - 2 * middle + right)[:, whole] / np.sqrt(6))
        roughs.append(np.abs(left - right)[:, whole] / np.sqrt(2))
    if not np.hstack(whites).size:
        return Denoiser(0.0, 0 * spreads)
    # The lower third of the differences is free of edges; 0.43 is that quantile of a Gaussian's.
    white, rough = (np.quantile(np.hstack(each), 1 / 3, axis=1) / 0.43 for each in (whites, roughs))
    blur = _BLUR * float(np.mean(white / np.maximum(spreads, 1e-6)))
    return Denoiser(min(blur, 1.0), np.minimum(_WEIGHT * spreads, _ROUGH * rough))


def _bounds(points: Floats, share: float) -> Doubles:
    """(2, C) a little beyond all but `share` of the points at either end."""
    ends = np.quantile(points, [share, 1 - share], axis=1).astype(np.float64)
    return np.asarray(ends + np.ptp(ends, axis=0) * [[-_LEEWAY], [_LEEWAY]])


def _bounded(values: Floats, bounds: Doubles) -> Floats:
    low, high = bounds.astype(np.float32)[:, :, None, None]
    return values.clip(low, high)


def _spread_over(planes: Floats, valid: Bools, block: int, shape: tuple[int, ...]) -> Floats:
    """Back to full size, without letting empty blocks darken their neighbours."""
    if valid.all():
        return enlarge(planes, block, shape)
    weights = enlarge(valid[None].astype(np.float32), block, shape)
    return local_mean(enlarge(planes * valid, block, shape), weights, 0)
