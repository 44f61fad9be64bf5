"""Total-variation denoising, at full or reduced resolution."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Bools, Doubles, Floats
from ..classifier import row_bands
from ..jit import kernel
from ..lanes import LANES, load, maximum, sqrt, store
from ..tiles import Tile, tiles
from ..work import Work

_ITERATIONS = 30
_TILE, _MARGIN = 256, 12


@dataclass(frozen=True, eq=False)
class Denoiser:
    """Blurs lightly, then minimises Σ (u − y)² / 2 + weight × Σ |∇u| in each channel.

    Attributes:
        blur: The Gaussian's width in pixels. It keeps heavy noise from leaving ragged edges.
        weights: (C,).
    """

    blur: float
    weights: Doubles

    def apply(self, planes: Floats, valid: Bools, work: Work) -> Floats:
        """Denoise `planes` (C, H, W). Nothing flows to or from pixels that are not valid."""
        denoised = np.empty_like(planes)

        def fill(tile: Tile) -> None:
            known = valid[tile.window]
            for source, target, weight in zip(planes, denoised, self.weights, strict=True):
                blurred = local_mean(source[tile.window] * known, known, self.blur)
                target[tile.core] = _total_variation(blurred, known, weight)[tile.inner]

        work.map(fill, tiles(valid.shape, _MARGIN, _TILE))
        return denoised


def local_mean(sums: Floats, counts: Array, width: float) -> Floats:
    """A Gaussian average over the last two axes of values given as `sums` of `counts` each."""
    if width > 0.3:
        from scipy.ndimage import gaussian_filter

        even = counts.min() == counts.max()
        sums = gaussian_filter(sums, width, output=np.float32, truncate=3, axes=(-2, -1))
        counts = counts if even else gaussian_filter(counts.astype(np.float32), width, truncate=3)
    means: Floats = sums / np.maximum(counts, 1e-6, dtype=np.float32)
    return means


def block_sums(planes: Array, block: int) -> Floats:
    """Sums over `block` × `block` squares of the last two axes; those at the edges are smaller."""
    for _ in range(2):
        sums = planes[..., ::block, :].astype(np.float32)
        for offset in range(1, block):
            part = planes[..., offset::block, :]
            sums[..., : part.shape[-2], :] += part
        planes = sums.swapaxes(-1, -2)
    return np.ascontiguousarray(planes)


def shrink(planes: Floats, valid: Bools, block: int) -> tuple[Floats, Bools]:
    """The means of the valid pixels in each block, and which blocks have any."""
    if block == 1:
        return planes, valid
    counts = block_sums(valid, block)
    return local_mean(block_sums(planes * valid, block), counts, 0), counts > 0


def enlarge(planes: Floats, block: int, shape: tuple[int, ...]) -> Floats:
    """Undo `shrink` by bilinear interpolation, to (C, *shape)."""
    if block == 1:
        return planes
    wide = _interpolate(planes, 2, np.arange(shape[1]), block)
    large = np.empty((len(planes), *shape), np.float32)
    for rows in row_bands(shape):
        large[:, rows] = _interpolate(wide, 1, np.arange(*rows.indices(shape[0])), block)
    return large


def _interpolate(planes: Floats, axis: int, places: Array, block: int) -> Floats:
    last = planes.shape[axis] - 1
    share, before = np.modf(np.clip((places + 0.5) / block - 0.5, 0, last))
    low, high = (planes.take(np.minimum(before.astype(int) + step, last), axis) for step in (0, 1))
    high -= low
    high *= share.astype(np.float32).reshape(-1, *[1] * (2 - axis))
    low += high
    return low


def _total_variation(plane: Floats, valid: Bools, weight: float) -> Floats:
    height, width = plane.shape
    stride = width + 1
    # Rows of zeros above and below let the kernel treat the plane as one line, with no edges.
    layers = np.zeros((6, height + 3 + LANES // stride, stride), np.float32)
    layers[:3, 1 : height + 1, :width] = plane
    layers[3, 1 : height + 1, :width] = valid
    _primal_dual(layers.reshape(6, -1), stride, (height + 1) * stride, max(weight, 1e-6))
    return layers[1, 1 : height + 1, :width]


@kernel
def _primal_dual(layers: Floats, stride: int, stop: int, weight: float) -> None:
    """Chambolle and Pock's accelerated iteration."""
    data, result, ahead, known, across, down = 0, 1, 2, 3, 4, 5
    primal_step, dual_step = 1.0, 1 / 8
    for _ in range(_ITERATIONS):
        for at in range(stride, stop, LANES):
            here, step = load(layers, (ahead, at)), dual_step * load(layers, (known, at))
            right = (load(layers, (ahead, at + 1)) - here) * load(layers, (known, at + 1))
            below = (load(layers, (ahead, at + stride)) - here) * load(layers, (known, at + stride))
            right = load(layers, (across, at)) + step * right
            below = load(layers, (down, at)) + step * below
            shrinkage = weight / maximum(sqrt(right * right + below * below), weight)
            store(layers, (across, at), right * shrinkage)
            store(layers, (down, at), below * shrinkage)
        momentum = 1 / np.sqrt(1 + 0.7 * primal_step)
        for at in range(stride, stop, LANES):
            flow = load(layers, (across, at)) - load(layers, (across, at - 1))
            flow += load(layers, (down, at)) - load(layers, (down, at - stride))
            old = load(layers, (result, at))
            change = (flow + load(layers, (data, at)) - old) * (primal_step / (1 + primal_step))
            store(layers, (result, at), old + change)
            store(layers, (ahead, at), old + (1 + momentum) * change)
        primal_step, dual_step = primal_step * momentum, dual_step / momentum
