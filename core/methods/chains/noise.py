"""The class densities, apart from any chain."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, NamedTuple, Self

import numpy as np

from ...arrays import BITS, Array, Doubles, Floats, Labels
from ...files.stored.tags import stored
from ...numerics.channels import by_label
from ...settings import LAWS, require_choice
from ..anchors import Anchors
from .observing import Densities

# Values have about unit spread, and outliers are taken to fall evenly over twenty of those.
_OUTLIER_SPAN = 20.0
_OUTLIER_SHARES = (1e-7, 0.03)
_CLIPPED_SHARE = 0.05


class Limits(NamedTuple):
    """What an M-step must respect."""

    pixels: int
    least_variance: Doubles  # (C,)
    anchors: Anchors


@dataclass(frozen=True, eq=False)
class Noise(ABC):
    """The observed part of a model.

    Attributes:
        outliers: The share of pixels that belong to no class; 0 rules them out.
    """

    means: Annotated[Doubles, "K C"]
    outliers: float

    lagged: ClassVar[bool] = False
    """Whether a density sees the previous site too."""

    @abstractmethod
    def densities(self) -> Densities:
        """The densities as the engine evaluates them."""

    @abstractmethod
    def refit(self, moments: Doubles, limits: Limits) -> Self:
        """The M-step, from each density's moments about its centre."""

    @abstractmethod
    def renumbered(self, order: Array) -> Self:
        """The same noise, in which class k is the former class `order[k]`."""

    @abstractmethod
    def class_covariances(self) -> Doubles:
        """(K, C, C), of one pixel about its class mean."""

    @abstractmethod
    def describe(self) -> str:
        """A few plain words."""

    @property
    @abstractmethod
    def parameter_count(self) -> int:
        """Free parameters, for the BIC."""

    def draw(self, labels: Labels, rng: np.random.Generator) -> Floats:
        """(C, H, W) an image of `labels`, each pixel drawn on its own from its class."""
        white = rng.standard_normal((self.means.shape[1], *labels.shape), np.float32)
        values = by_label(self.means, labels)
        factors = np.linalg.cholesky(self.class_covariances()).astype(np.float32)
        for row, column in zip(*np.tril_indices(len(white)), strict=True):
            values[row] += factors[:, row, column].take(labels) * white[column]
        return values

    def _outliers_left_by(self, moments: Doubles, limits: Limits) -> float:
        share = float(1 - moments[:, 0, 0].sum() / limits.pixels)
        return min(max(share, _OUTLIER_SHARES[0]), _OUTLIER_SHARES[1]) if self.outliers else 0.0

    def _gaussians(
        self, centres: Doubles, covariances: Doubles, owners: Array, design: Doubles | None = None
    ) -> Densities:
        """Densities under which `design @ (y - centre)` has `covariances`."""
        channels = covariances.shape[1]
        if channels == 1:
            whitening = covariances**-0.5
        else:
            whitening = np.linalg.inv(np.linalg.cholesky(covariances)) * np.tri(channels)
        log_peaks = np.log(whitening.diagonal(axis1=1, axis2=2)).sum(axis=1)
        log_peaks += np.log1p(-self.outliers) - channels * np.log(2 * np.pi) / 2
        whitening = whitening if design is None else whitening @ design
        flat = (
            np.log2(self.outliers) - channels * np.log2(_OUTLIER_SPAN) if self.outliers else -1e30
        )
        return Densities(
            np.ascontiguousarray(centres, np.float32),
            np.ascontiguousarray(whitening * np.sqrt(BITS / 2), np.float32),
            (log_peaks * BITS).astype(np.float32),
            owners.astype(np.int32),
            float(flat),
        )


@stored("white noise")
@dataclass(frozen=True, eq=False)
class WhiteNoise(Noise):
    """A Gaussian for each class, independent from pixel to pixel.

    Attributes:
        law: The entry of `LAWS` that says how they are tied.
    """

    covariances: Annotated[Doubles, "K C C"]
    law: str

    def __post_init__(self) -> None:
        require_choice("law", self.law, LAWS)

    def densities(self) -> Densities:
        return self._gaussians(self.means, self.covariances, np.arange(len(self.means)))

    def refit(self, moments: Doubles, limits: Limits) -> Self:
        weights, sums = moments[:, :1, :1], moments[:, 1:, :1]
        # A thousandth of a pixel at the old mean keeps an empty class where it is.
        means = limits.anchors.hold(self.means + (sums / (weights + 1e-3))[:, :, 0])
        shift = (means - self.means)[:, :, None]
        cross = shift * (weights * shift / 2 - sums).transpose(0, 2, 1)
        scatter = moments[:, 1:, 1:] + cross + cross.transpose(0, 2, 1)
        sizes = np.ones_like(weights)
        if LAWS[self.law].proportional:
            levels = np.maximum(means, 1e-2 * means.max(axis=0))
            sizes = levels[:, :, None] * levels[:, None, :]
        covariances = sizes * (scatter / sizes).sum(axis=0) / (weights.sum() + 1e-3)
        if LAWS[self.law].per_class:
            # Likewise one pixel's worth of the pooled covariance steadies a tiny class.
            covariances = (scatter + covariances) / (weights + 1)
        return replace(
            self,
            means=means,
            covariances=floored(covariances, limits.least_variance),
            outliers=self._outliers_left_by(moments, limits),
        )

    def renumbered(self, order: Array) -> Self:
        return replace(self, means=self.means[order], covariances=self.covariances[order])

    def class_covariances(self) -> Doubles:
        return self.covariances

    def describe(self) -> str:
        return LAWS[self.law].words

    @property
    def parameter_count(self) -> int:
        classes, channels = len(self.means), len(self.means.T)
        matrices = classes if LAWS[self.law].per_class else 1
        return self.means.size + matrices * channels * (channels + 1) // 2 + bool(self.outliers)


def floored(covariances: Doubles, least_variance: Doubles) -> Doubles:
    """The nearest covariances (..., C, C) with at least `least_variance` in every direction."""
    if len(least_variance) == 1:
        return np.maximum(covariances, least_variance)
    unit = np.sqrt(np.outer(least_variance, least_variance))
    sizes, axes = np.linalg.eigh(covariances / unit)
    sizes = np.maximum(sizes, np.maximum(1, 1e-10 * sizes[..., -1:]))
    lifted: Doubles = (axes * sizes[..., None, :]) @ np.swapaxes(axes, -1, -2) * unit
    return lifted


def least_variance(values: Floats, classes: int) -> Doubles:
    """(C,) a floor that keeps a class from collapsing onto one grey level of `values` (C, N).

    It is the variance of rounding, or a part of the noise's where many pixels are clipped. A
    channel with hardly more levels than classes is neither rounded nor clipped, but noise-free.
    """
    floors = np.full(len(values), 1e-6)
    every = max(1, values.shape[1] // 8192)
    for index, channel in enumerate(values):
        levels, counts = np.unique(channel[::every], return_counts=True)
        if len(levels) <= 2 * classes:
            continue
        gaps = np.diff(levels, prepend=-np.inf, append=np.inf)
        floor = np.median(np.repeat(np.minimum(gaps[:-1], gaps[1:]), counts)) ** 2 / 12
        here, ahead = channel[:-1:every], channel[1::every]
        inside = (np.minimum(here, ahead) > levels[0]) & (np.maximum(here, ahead) < levels[-1])
        if max(counts[0], counts[-1]) > _CLIPPED_SHARE * counts.sum() and inside.any():
            floor = max(floor, np.median(np.abs(ahead - here)[inside]) ** 2 / 4)
        floors[index] = np.clip(floor, 1e-6, 0.25)
    return floors
