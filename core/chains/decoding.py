"""A fitted chain as a classifier."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, Doubles
from ..classifier import Classifier, Posterior
from ..probabilities import most_probable, softmax
from ..scene import Scene, Units
from ..strokes import find_anchors
from ..tiles import Tile, crop, tiles
from ..work import Work, row_bands
from .chain import Chain
from .em import Estimate
from .engine import Maps
from .inference import Smoother
from .lighting import first_lightings, refine_lighting, surface
from .noise import Limits, Noise
from .sample import draw_sample
from .scale import PowerScale
from .scan import scan_valid
from .sites import DECODING_STEPS, lay_out

MARGIN = 10
"""Pixels by which tiles overlap."""

_TILE = 512

# An outlier speaks this little against the classes that are farther from it. A lone stray pixel
# then follows its neighbours, but a whole region beyond the brightest class still joins that class.
_FARTHER = 0.25

TRIAL_PIXELS = 32_768
"""Enough pixels to choose between starts and to place the light."""


@dataclass(frozen=True, eq=False)
class ChainClassifier(Classifier):
    """A chain and its noise, decoded by averaging log-posteriors over `scans` scans.

    Attributes:
        scale: The scale on which the noise holds; None for the values as they are.
        lighting: The light on the fitted image, (C, terms). Each image's own is found afresh.
    """

    chain: Chain
    noise: Noise
    scale: PowerScale | None
    lighting: Doubles | None
    scans: int

    def decode(self, scene: Scene, work: Work) -> Posterior:
        scene, work = self.prepare(scene, work.part(0, 0.1)), work.part(0.1, 1)
        shape, value = scene.valid.shape, self.chain.weakening_value
        whole = self.scans == 1 or min(shape) == 1
        maps = self.scan_maps(scene, work.part(0, 0.9), exact=True) if whole else None
        found = Posterior(
            maps.log_odds if maps else np.empty((len(self.noise.means), *shape), np.float32),
            np.empty(shape, np.uint8) if self.auxiliary_names() else None,
            None if value is None else np.empty(shape, np.float32),
        )

        def fill(tile: Tile) -> None:
            # One scan is exact over the whole image; an average of several is made tile by tile.
            source = maps or self.scan_maps(crop(scene, tile.window), Work())
            part = tile.core if maps else tile.inner
            found.probabilities[:, *tile.core] = softmax(source.log_odds[:, *part], 2)
            if found.auxiliary is not None:
                found.auxiliary[tile.core] = most_probable(source.auxiliary[:, *part])
            if found.weakening is not None:
                found.weakening[tile.core] = source.auxiliary[value][part].clip(0, 1)

        work.part(0.9 * whole, 1).map(fill, self.tiles(shape))
        return found

    def tiles(self, shape: tuple[int, ...]) -> list[Tile]:
        """Pieces that stay in the cache and share their scans; smaller for a slower chain."""
        moves = np.count_nonzero(self.chain.states().transitions)
        products = (moves + self.noise.densities().whitening.size / 2) * self.scans
        side = _TILE // (1 + int(np.sqrt(products / 1000)))
        return tiles(shape, MARGIN, max(side, 4 * MARGIN), alike=True)

    def prepare(self, scene: Scene, work: Work) -> Scene:
        """The scene on the noise's scale and under even light."""
        if self.scale is not None:
            scene = replace(scene, values=work.part(0, 0).by_rows(self.scale.apply, scene.values))
        if self.lighting is not None and scene.valid.any():
            light = surface(self._find_lighting(scene, self.lighting, work), scene.valid.shape)
            scene = replace(scene, values=np.subtract(scene.values, light, out=light))
        return scene

    def scan_maps(self, scene: Scene, work: Work, blind: bool = False, exact: bool = False) -> Maps:
        """The mean over the scans of the log2-odds, (K, H, W), and of P(u), for a prepared scene.

        With `blind`, each pixel's class probabilities are given all the other pixels. Without
        `exact`, the pieces of a scan do not hear from each other, which saves most of the time.
        """
        densities = self.noise.densities()._replace(farther=_FARTHER)
        states, shape = self.chain.states(), scene.valid.shape
        rows = len(self.noise.means), len(self.auxiliary_names())
        classes, auxiliary = (np.zeros((count, scene.valid.size), np.float32) for count in rows)
        scans = (self.scans if min(shape) > 1 else 1) if scene.valid.any() else 0
        for scan in range(scans):
            part = work.share(scan, scans)
            pixels = scan_valid(scene.valid, scan)
            sites = lay_out(
                scene.values,
                scene.scribbles,
                pixels,
                DECODING_STEPS,
                self.noise.lagged,
                part.part(0, 0),
            )
            smoother = Smoother(sites, len(states.transitions))
            if exact:
                smoother.settle(densities, states, part.part(0, 0.6))
            smoother.add_maps(densities, states, Maps(classes, auxiliary, blind), part.part(0.6, 1))
        if scans > 1:
            classes /= scans
            auxiliary /= scans
        for stretch in row_bands((scene.valid.size,)) if len(auxiliary) else ():
            auxiliary[0, stretch] = 1 - auxiliary[1:, stretch].sum(axis=0)
            work.report(1)
        return Maps(classes.reshape(-1, *shape), auxiliary.reshape(-1, *shape), blind)

    def _find_lighting(self, scene: Scene, fitted: Doubles, work: Work) -> Doubles:
        sample = draw_sample(scene, TRIAL_PIXELS, work.part(0, 0))
        anchors = find_anchors(sample.values, None, len(self.noise.means))
        limits = Limits(len(sample), np.full(len(sample.values), 1e-6), anchors)
        found = []
        for index, start in enumerate((fitted, *first_lightings(sample))):
            estimate = Estimate(self.chain, self.noise, sample.sites(self.noise.lagged), limits)
            found.append(
                refine_lighting(sample, start, estimate, work.share(index, 3), refit=False)
            )
        return max(found, key=lambda each: each[1].history[-1])[0]

    def describe(self) -> str:
        remarks = {
            "stray pixels ignored": self.noise.outliers > 1e-3,
            "lighting corrected": self.lighting is not None,
            f"{self.scans} scans": self.scans > 1,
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
