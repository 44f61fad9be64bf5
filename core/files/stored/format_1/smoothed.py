"""Decoding for the models of format 1 that smooth an image and cut it between class levels."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ....arrays import Bools, Doubles, Floats
from ....grid import Grid
from ....methods.classifier import Classifier, Posterior
from ....methods.kmeans import NearestMean
from ....numerics.resampling import enlarge, local_mean, shrink
from ....numerics.scale import PowerScale
from ....runtime.blocks import Cutting
from ....runtime.scene import Scene
from ..tags import stored
from .denoising import Denoiser
from .shading import Shading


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


def _bounded(values: Floats, bounds: Doubles) -> Floats:
    low, high = bounds.astype(np.float32)[:, :, None, None]
    return values.clip(low, high)


def _spread_over(planes: Floats, valid: Bools, block: int, shape: tuple[int, ...]) -> Floats:
    """Back to full size, without letting empty blocks darken their neighbours."""
    if valid.all():
        return enlarge(planes, block, shape)
    weights = enlarge(valid[None].astype(np.float32), block, shape)
    return local_mean(enlarge(planes * valid, block, shape), weights, 0)
