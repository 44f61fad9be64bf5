"""The network: a U-Net that is told K, and twice sums up the whole image to steer its decoder."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from peanoseg.core.methods.network.inputs import INPUTS
from peanoseg.core.methods.network.running import MAPS, READINGS, SUMMARY

COUNTS = 6
"""The network guesses whether there are 1, 2, … or at least this many classes."""

_WIDTHS = (32, 64, 64, 96, 96)  # at 1/2, 1/4, … 1/32 of the size
_POOLED, _HIDDEN = SUMMARY // 6, 128
_CLOSED = 2.5  # a gate starts nearly closed


class Convolution(nn.Module):
    """Its weights are held as a matrix, which is what the Muon optimiser works on."""

    def __init__(self, inputs: int, outputs: int, size: int, stride: int = 1, gain: float = 1):
        super().__init__()
        count = inputs * size * size
        self.weight = nn.Parameter(torch.randn(outputs, count) * gain * count**-0.5)
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.size, self.stride = size, stride

    def forward(self, planes: Tensor) -> Tensor:
        weight = self.weight.view(len(self.weight), self.size, self.size, -1).permute(0, 3, 1, 2)
        padding = (self.size - self.stride) // 2
        return functional.conv2d(planes, weight, self.bias, self.stride, padding)


class Residual(nn.Module):
    """Adds a correction, which starts at zero."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.wide, self.narrow = Convolution(width, width, 3), Convolution(width, width, 1, gain=0)

    def forward(self, planes: Tensor) -> Tensor:
        return planes + self.narrow(self.wide(planes).relu_())


class UNet(nn.Module):
    """From `Tone.inputs` to `MAPS` maps, each as four planes of half the size."""

    def __init__(self) -> None:
        super().__init__()
        steps = list(pairwise(_WIDTHS))
        downs = [Convolution(finer, coarser, 2, 2) for finer, coarser in steps]
        self.down = nn.ModuleList([Convolution(INPUTS, _WIDTHS[0], 4, 2, 1.4), *downs])
        self.encode = nn.ModuleList(map(Residual, _WIDTHS))
        self.up = nn.ModuleList(
            Convolution(coarser, finer, 1, gain=0.5) for finer, coarser in steps
        )
        self.decode = nn.ModuleList(map(Residual, _WIDTHS))
        self.refine, self.rethink = Residual(_WIDTHS[0]), Residual(_WIDTHS[2])
        self.pools = nn.ModuleList(Convolution(_WIDTHS[at], _POOLED, 1) for at in (1, 3, 2))
        self.steer_coarse = _perceptron(4 * _POOLED + 4, sum(_WIDTHS[2:]))
        self.steer_fine = _perceptron(SUMMARY + 4, sum(_WIDTHS[:3]))
        self.count = _perceptron(4 * _POOLED, COUNTS)
        self.share = _perceptron(SUMMARY, READINGS)
        self.head = Convolution(_WIDTHS[0], 4 * MAPS, 1, gain=0.1)
        self.head_gate = Convolution(_WIDTHS[0], 4 * 2, 1, gain=0)

    def forward(
        self, inputs: Tensor, classes: Tensor, given: tuple[Tensor, Tensor] | None = None
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The maps, the summary, and the log-odds of each count of classes and of each reading.

        Args:
            inputs: (B, `INPUTS`, H, W), with sides that are multiples of 32.
            classes: (B, 1) K, or 0 where it is not known.
            given: If the batch is windows of one image: a summary (1, `SUMMARY`), and 1 to use
                it or 0 to sum the windows up together.
        """
        planes = inputs
        skips: list[Tensor] = []
        for down, encode in zip(self.down, self.encode, strict=True):
            planes = down(planes)
            planes = encode(planes if skips else planes.relu())
            skips.append(planes)
        valid = functional.avg_pool2d(inputs[:, -1:], 4)

        def summarise(index: int, planes: Tensor, shrink: int) -> Tensor:
            weights = functional.avg_pool2d(valid, shrink).float()
            features = self.pools[index](planes).relu().float()
            axes = (2, 3) if given is None else (0, 2, 3)
            total = weights.sum(axes).reshape(-1, 1) + 1e-3
            weighted = features * weights
            means = weighted.sum(axes) / total
            roots = ((weighted * features).sum(axes) / total + 1e-4).sqrt()
            found = torch.cat([means, roots], 1).log1p()
            if given is None:
                return found
            return found.lerp(
                given[0][:, 2 * _POOLED * index : 2 * _POOLED * (index + 1)], given[1]
            )

        known = classes.clamp(max=1)
        told = [(3 - classes).clamp(0, 1), (4 - classes).clamp(0, 1), 3 / classes.clamp(min=2)]
        hint = torch.cat([*told, torch.ones_like(known)], 1) * known
        first = torch.cat([summarise(0, skips[1], 1), summarise(1, skips[3], 4)], 1)
        shifts = self.steer_coarse(torch.cat([first, hint], 1))[..., None, None].split(
            _WIDTHS[2:], 1
        )
        planes = self.decode[4](planes + shifts[2])
        for at in (3, 2):
            planes = self._rise(at, planes, skips[at], shifts[at - 2])
        summary = torch.cat([first, summarise(2, planes, 2)], 1)
        shifts = self.steer_fine(torch.cat([summary, hint], 1))[..., None, None].split(
            _WIDTHS[:3], 1
        )
        planes = self.rethink(planes + shifts[2])
        for at in (1, 0):
            planes = self._rise(at, planes, skips[at], shifts[at])
        return (
            self._maps(self.refine(planes), inputs),
            summary,
            self.count(first),
            self.share(summary),
        )

    def _maps(self, planes: Tensor, inputs: Tensor) -> Tensor:
        """A gate mixes each pixel's own value into its two levels, which resolves close classes."""
        readings, levels, rest = self.head(planes).split([4 * READINGS, 4 * 2, 4 * 3], 1)
        own = functional.pixel_unshuffle(inputs[:, :1], 2).repeat(1, 2, 1, 1)
        levels = levels + (self.head_gate(planes) - _CLOSED).sigmoid() * (own - levels)
        return torch.cat([readings, levels, rest], 1)

    def _rise(self, at: int, coarser: Tensor, skip: Tensor, shift: Tensor) -> Tensor:
        enlarged = functional.interpolate(self.up[at](coarser) + shift, scale_factor=2.0)
        return self.decode[at](skip + enlarged)


def _perceptron(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, outputs))
