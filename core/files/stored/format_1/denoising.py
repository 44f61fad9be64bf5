"""The total-variation denoising of the smoothing models of format 1."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ....arrays import Bools, Doubles, Floats
from ....numerics.resampling import local_mean
from ....runtime.blocks import Block, Cutting, map_blocks
from ....runtime.kernels import kernel
from ....runtime.lanes import LANES, load, maximum, sqrt, store
from ..tags import stored

_ITERATIONS = 30
_BLOCKS = Cutting(256, 12)


@stored("denoiser")
@dataclass(frozen=True, eq=False)
class Denoiser:
    """Blurs lightly, then minimises Σ (u − y)² / 2 + weight × Σ |∇u| in each channel.

    Attributes:
        blur: The Gaussian's width in pixels. It keeps heavy noise from leaving ragged edges.
    """

    blur: float
    weights: Annotated[Doubles, "C"]

    def apply(self, planes: Floats, valid: Bools) -> Floats:
        """Denoise `planes` (C, H, W). Nothing flows to or from pixels that are not valid."""
        denoised = np.empty_like(planes)

        def denoise(block: Block) -> list[Floats]:
            window = block.window
            known = valid[window]
            blurred = local_mean(planes[:, *window] * known, known, self.blur)
            return [
                np.array(
                    [
                        _total_variation(each, known, weight)
                        for each, weight in zip(blurred, self.weights, strict=True)
                    ]
                )
            ]

        map_blocks(denoise, _BLOCKS.blocks(valid.shape), [denoised])
        return denoised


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
