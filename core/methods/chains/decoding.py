"""A fitted chain as a classifier."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from ...arrays import Array, Doubles
from ...files.stored.tags import stored
from ...grid import Grid
from ...numerics.probabilities import most_probable
from ...numerics.sampling import Sampler
from ...numerics.scale import PowerScale
from ...numerics.surface import Surface, term_count
from ...runtime.blocks import Cutting
from ...runtime.scene import Scene
from ...runtime.units import Units
from ...runtime.work import in_parallel
from ...settings import MAX_SCANS
from ..anchors import find_anchors
from ..classifier import Classifier, Posterior
from .chain import Chain
from .em import Estimate
from .engine import Maps
from .inference import Smoother
from .lighting import DEGREE, first_lightings, refine_lighting
from .noise import Limits, Noise
from .observing import Densities, Sites
from .sample import draw_sample
from .scan import only_valid, scan_valid, scan_within
from .sites import DECODING_STEPS, lay_out

TRIAL_PIXELS = 32_768
"""Enough pixels to choose between starts and to place the light."""

# Blocks of one scan. It takes the curve hundreds of steps to cross the halo, and a chain forgets.
_PICTURE_BLOCKS, _SIGNAL_BLOCKS = Cutting(1024, 24), Cutting(1 << 16, 1 << 14)
_VOLUME_BLOCKS = Cutting(128, 6, axes=3)


@stored("chain")
@dataclass(frozen=True, eq=False)
class ChainClassifier(Classifier):
    """A chain and its noise, decoded along the image's scan or over several scans of each block.

    Attributes:
        scale: The scale on which the noise holds; None for the values as they are.
        lighting: The light on the fitted image. Each image's own is found afresh.
        cutting: The blocks over whose `scans` the log-posteriors are averaged. If they have three
            axes, so has the scan.
        farther: How little an outlier speaks against the classes that are farther from it. A lone
            one then follows its neighbours, but a region beyond the brightest class joins it.
        light_pixels: The size of the sample that is thinned to find the light; None for all pixels.
    """

    chain: Chain
    noise: Noise
    scale: PowerScale | None
    lighting: Surface | None
    scans: Annotated[int, range(1, MAX_SCANS + 1)]
    cutting: Cutting
    farther: Annotated[float, "positive"] = 0.25
    light_pixels: int | None = 4 * TRIAL_PIXELS

    def __post_init__(self) -> None:
        states = self.chain.states()
        if states.densities.max() + 1 != len(self.noise.densities().owners):
            raise ValueError("the chain and its noise must have the same densities")
        if len(states.rows) > 256:  # paths are held as bytes
            raise ValueError("the chain must have at most 256 states")
        if not (states.transitions.any(axis=0).all() and states.transitions.any(axis=1).all()):
            raise ValueError("the chain must be able to reach and to leave each state")
        if self.lighting is not None and self.lighting.coefficients.shape[1] != term_count(DEGREE):
            raise ValueError(f"the light of a chain must have degree {DEGREE}")

    def cut(self, grid: Grid) -> Cutting:
        if grid.is_line:
            return _SIGNAL_BLOCKS
        if self.scans > 1:
            return self.cutting
        return _VOLUME_BLOCKS if self.cutting.axes == 3 else _PICTURE_BLOCKS

    def look(self, sampler: Sampler) -> "ChainClassifier":
        if self.lighting is None or not sampler.has_data:
            return self
        sample = draw_sample(sampler, self.light_pixels, self.cutting.axes == 3)
        if self.scale is not None:
            sample = sample.with_values(self.scale.apply(sample.values))
        sample = sample.thinned(TRIAL_PIXELS)
        anchors = find_anchors(sample.values, None, len(self.noise.means))
        limits = Limits(len(sample), np.full(len(sample.values), 1e-6), anchors)

        def refined(start: Surface) -> tuple[Surface, Estimate]:
            estimate = Estimate(self.chain, self.noise, sample.sites(self.noise.lagged), limits)
            return refine_lighting(sample, start, estimate, refit=False)

        found = in_parallel(refined, [self.lighting, *first_lightings(sample)])
        return replace(self, lighting=max(found, key=lambda each: each[1].history[-1])[0])

    def decode(self, scene: Scene, auxiliary: bool) -> Posterior:
        maps = self.scan_maps(self.prepare(scene), auxiliary, exact=self.is_exact(scene))
        if not len(maps.auxiliary):
            return Posterior(maps.log_odds)
        values = self.chain.weakening_values
        weakening = None if values is None else maps.auxiliary[values].sum(axis=0).clip(0, 1)
        return Posterior(maps.log_odds, most_probable(maps.auxiliary), weakening)

    def maker_of(self, name: str) -> Classifier | None:
        weakens = name == "weakening" and self.chain.weakening_values is not None
        return self if weakens else super().maker_of(name)

    def prepare(self, scene: Scene) -> Scene:
        """The scene on the noise's scale and under even light."""
        values = scene.values if self.scale is None else self.scale.apply(scene.values)
        if self.lighting is not None:
            values = np.subtract(
                values, self.lighting.at(scene.places, scene.grid.frame), order="C"
            )
        return scene.with_values(values)

    def is_exact(self, scene: Scene) -> bool:
        """Whether it follows the whole image's one scan, as published."""
        return self.scans == 1 or scene.grid.is_line

    def densities(self) -> Densities:
        """The noise's, as decoding weighs outliers."""
        return self.noise.densities()._replace(farther=self.farther)

    def scanned(self, scene: Scene, exact: bool) -> Iterator[Sites]:
        """A prepared block along each of its scans; if `exact`, along its part of the image's."""
        shape = scene.valid.shape
        for scan in range((1 if min(shape[-2:]) == 1 else self.scans) * bool(scene.valid.any())):
            if exact:
                frame, corner = scene.grid.box, scene.corners.ravel()[:3].tolist()
                whole = scan_within(frame[-len(shape) :], corner[-len(shape) :], shape)
                pixels = only_valid(whole, scene.valid)
            else:
                pixels = scan_valid(scene.valid, scan, in_depth=self.cutting.axes == 3)
            yield lay_out(scene.values, scene.scribbles, pixels, DECODING_STEPS, self.noise.lagged)

    def scan_maps(
        self, scene: Scene, auxiliary: bool = False, blind: bool = False, exact: bool = False
    ) -> Maps:
        """The mean over the scans of the log2-odds (K, ...), and of P(u), for a prepared block.

        With `blind`, each pixel's class probabilities are given all the other pixels. With `exact`,
        the block's part of the whole image's scan is solved exactly. Otherwise the pieces of a
        scan do not hear from each other, which saves most of the time.
        """
        densities, states, shape = self.densities(), self.chain.states(), scene.valid.shape
        rows = len(self.noise.means), len(self.auxiliary_names()) * auxiliary
        classes, regimes = (np.zeros((count, scene.valid.size), np.float32) for count in rows)
        scans, smoother = 0, None
        for sites in self.scanned(scene, exact):
            scans += 1
            smoother = smoother or Smoother(sites, states)
            smoother.sites = sites
            if exact:
                smoother.settle(densities, states)
            smoother.add_maps(densities, states, Maps(classes, regimes, blind))
        if scans > 1:
            classes /= scans
            regimes /= scans
        regimes[:1] = 1 - regimes[1:].sum(axis=0) if len(regimes) else 0
        return Maps(classes.reshape(-1, *shape), regimes.reshape(-1, *shape), blind)

    def describe(self) -> str:
        remarks = {
            "stray pixels ignored": self.noise.outliers > 1e-3,
            "lighting corrected": self.lighting is not None,
            f"{self.scans} scans": self.scans > 1,
            "in 3-D": self.cutting.axes == 3,
        }
        holding = [remark for remark, holds in remarks.items() if holds]
        return ", ".join([self.chain.describe(), self.noise.describe(), *holding])

    def auxiliary_names(self) -> tuple[str, ...]:
        return self.chain.auxiliary_names()

    def transition_matrices(self) -> dict[str, Doubles]:
        return self.chain.matrices()

    def class_densities(self, brightness: Doubles, units: Units) -> Doubles | None:
        if len(units.kept) > 1 or self.lighting is not None:
            return None
        values: Array = (brightness[None] - units.centre) / units.spread
        slopes = 1 / units.spread
        if self.scale is not None:
            values, slopes = (
                self.scale.apply(values),
                slopes * np.exp(self.scale.log_slopes(values)),
            )
        variances = self.noise.class_covariances()[:, 0]
        exponents = np.minimum((values - self.noise.means) ** 2 / (2 * variances), 500)
        return np.asarray(slopes * np.exp(-exponents) / np.sqrt(2 * np.pi * variances))


def cutting_for(chain: Chain, noise: Noise, scans: int, deep: bool = False) -> Cutting:
    """Blocks that stay in the cache and share their scans; smaller for a larger chain."""
    transitions, rows = chain.states()[:2]
    products = np.count_nonzero(transitions[rows]) + noise.densities().whitening.size / 2
    side = max(512 // (1 + int(np.sqrt(products * scans / 1000))), 40)
    if deep:
        return Cutting(round(1.2 * side ** (2 / 3)) + 3, 4, alike=True, axes=3)
    return Cutting(side, 10, alike=True)
