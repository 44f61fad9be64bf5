"""How the surroundings of each pixel look at five scales, from about 1 to 18 pixels."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ...arrays import Array, Bools, Doubles, Floats
from ...files.stored.tags import stored
from ...grid import Grid
from ...numerics.channels import along_first, mix
from ...runtime.blocks import Window
from ...runtime.kernels import kernel
from ...runtime.lanes import LANES, load, store
from ...runtime.scene import Scene

SCALES = 5
HALO = 48

# The first component's features, in order: its value and blurs; their slopes down and across; and
# their steepness and roughness, which add up as squares. Further components add their levels alone.
LEVELS = slice(0, SCALES + 1)
SLOPES = slice(LEVELS.stop, LEVELS.stop + 2 * SCALES)
ENERGIES = slice(SLOPES.stop, SLOPES.stop + SCALES + 2 * 3)

_MOST_COMPONENTS = 8
_DEPTH_WIDTH = 1.5  # pixels


@stored("components")
@dataclass(frozen=True, eq=False)
class Components:
    """The blends of channels that features are taken from: asinh(weights @ values - offsets).

    Attributes:
        weights: The painted pixels' principal directions, strongest first.
        step: The distance between planes, in pixels. If given, the first component averaged over
            the planes within about two pixels is one component more.
    """

    weights: Annotated[Doubles, "P C"]
    offsets: Annotated[Doubles, "P"]
    step: Annotated[float, "positive"] | None = None

    @classmethod
    def of(cls, painted: Array, step: float | None = None) -> "Components":
        """Scaled to be linear over the painted values (C, N), and to tame those far outside."""
        centred = painted - np.median(painted, axis=1)[:, None]
        limit = np.quantile(np.abs(centred), 0.95, axis=1)[:, None]
        covariance = np.atleast_2d(np.cov(centred.clip(-limit, limit), bias=True))
        directions = np.linalg.eigh(covariance).eigenvectors.T[::-1][:_MOST_COMPONENTS]
        low, high = np.quantile(directions @ painted, [0.1, 0.9], axis=1)
        span = np.maximum(high - low, 0.1)
        return cls(directions / span[:, None], (low + high) / 2 / span, step)

    @property
    def feature_count(self) -> int:
        """How many features they give."""
        return ENERGIES.stop + (len(self.weights) - (self.step is None)) * LEVELS.stop

    def features(self, scene: Scene, window: Window = (), inner: Window | None = None) -> Floats:
        """(F, h, w) the features of the `inner` part of a window on one plane of the scene."""
        values, valid = scene.values[:, *window], scene.valid[window]
        planes = self._blended(values)
        if self.step is not None:
            reach, width = np.arange(-4, 5), _DEPTH_WIDTH / self.step
            weights = np.exp(-0.5 * (reach / width) ** 2, dtype=np.float32)
            near = (weights > 0.01) & np.isin(window[0] + reach, range(len(scene.valid)))
            around = (window[0] + reach[near], *window[1:])
            shares = weights[near, None, None] * scene.valid[around]
            sums = (self._blended(scene.values[:, *around], 1)[0] * shares).sum(axis=0)
            planes = np.concatenate([planes, [sums / (shares.sum(axis=0) + 1e-9)]])
        return features(_filled(planes, valid), inner or tuple(slice(0, n) for n in valid.shape))

    def features_at(self, scene: Scene, at: Window) -> Floats:
        """(F, N) those of some pixels of a block."""
        if len(at) == 2:
            return self.features(scene)[:, *at]
        found = np.empty((self.feature_count, len(at[0])), np.float32)
        for depth in np.unique(at[0]):
            own = at[0] == depth
            found[:, own] = self.features(scene, (depth,))[:, at[1][own], at[2][own]]
        return found

    def _blended(self, values: Floats, count: int | None = None) -> Floats:
        planes = mix(self.weights[:count], values)
        return np.asarray(np.arcsinh(planes - along_first(self.offsets[:count], planes)))


def step_of(grid: Grid) -> float | None:
    """What `Components` wants to know of an image's planes."""
    return grid.depth_step if grid.is_volume else None


def features(planes: Floats, window: Window) -> Floats:
    """(F, h, w) the features in a window of components (P, H, W); the rest is its halo."""
    padding, core = [(0, 0)], []
    for inner, size in zip(window, planes.shape[1:], strict=True):
        halo = HALO if size > 1 else 0
        padding.append((halo - inner.start, halo - (size - inner.stop)))
        core.append(slice(halo, halo + inner.stop - inner.start))
    padded = np.pad(planes, padding, "symmetric")
    layout = _Padded(padded.shape[1:], (core[0], core[1]))
    count = ENERGIES.stop + (len(planes) - 1) * LEVELS.stop
    found = np.empty((count, *layout.core(padded[0]).shape), np.float32)
    slopes, energies = iter(found[SLOPES]), iter(found[ENERGIES])
    finer = padded[0]
    found[0] = layout.core(finer)
    for scale, level in enumerate(layout.blurs(finer, range(SCALES))):
        found[scale + 1], step = layout.core(level), 1 << scale
        down, across = next(slopes), next(slopes)
        np.subtract(layout.core(level, step, 0), layout.core(level, -step, 0), out=down)
        np.subtract(layout.core(level, 0, step), layout.core(level, 0, -step), out=across)
        np.sqrt(down * down + across * across, out=next(energies))
        if scale < 3:  # how rough the detail of this scale is, nearby and farther out
            for roughness in list(layout.blurs(np.abs(finer - level), range(scale, scale + 3)))[1:]:
                next(energies)[:] = layout.core(roughness)
        finer = level
    others = (
        level for plane in padded[1:] for level in (plane, *layout.blurs(plane, range(SCALES)))
    )
    for target, level in zip(found[ENERGIES.stop :], others, strict=True):
        target[:] = layout.core(level)
    return found


def _filled(planes: Floats, valid: Bools) -> Floats:
    """Pixels without data take the nearest valid value, so that they make no false edge."""
    if valid.all() or not valid.any():
        return planes
    from scipy.ndimage import distance_transform_edt

    rows, columns = distance_transform_edt(~valid, return_distances=False, return_indices=True)
    return planes[:, rows, columns]


@dataclass(frozen=True)
class _Padded:
    """Filters on padded planes. What wraps around from row to row stays in the halo."""

    shape: tuple[int, ...]
    inner: tuple[slice, slice]

    def core(self, plane: Floats, down: int = 0, across: int = 0) -> Floats:
        """The core's pixels, moved along the axes that the image has."""
        moved = [
            slice(inner.start + step, inner.stop + step) if size > 1 else inner
            for inner, step, size in zip(self.inner, (down, across), self.shape, strict=True)
        ]
        return plane[*moved]

    def blurs(self, plane: Floats, scales: range) -> Iterator[Floats]:
        """One blur after another, each twice as wide as the last."""
        for scale in scales:
            for stride, size in zip((self.shape[1], 1), self.shape, strict=True):
                if size > 1:
                    source, plane = plane.ravel(), np.empty_like(plane)
                    _blur(source, stride << scale, plane.ravel())
            yield plane


@kernel
def _blur(source: Floats, stride: int, target: Floats) -> None:
    """The binomial filter 1 4 6 4 1, its taps `stride` apart. The two ends are left unfiltered."""
    stop = len(source) - 2 * stride - LANES
    for at in range(min(2 * stride + LANES, len(source))):
        target[at], target[-1 - at] = source[at], source[-1 - at]
    for at in range(2 * stride, stop + 1, LANES):
        near = load(source, (at - stride,)) + load(source, (at + stride,))
        far = load(source, (at - 2 * stride,)) + load(source, (at + 2 * stride,))
        store(target, (at,), load(source, (at,)) * 0.375 + near * 0.25 + far * 0.0625)
