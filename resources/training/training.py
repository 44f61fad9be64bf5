"""The training loop."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset

from peanoseg.core.arrays import Doubles
from peanoseg.core.methods.network.running import MAPS

from .examples import Example, batches
from .losses import image_losses
from .unet import UNet

_RATE, _WARM_UP, _COOLING_SHARE = 2.2e-3, 200, 0.6
_UNTOLD = 0.15  # how often K is kept from the network
_REPORT_STEPS = 1000


class _TrainingSet(IterableDataset):
    def __init__(self, rng: np.random.Generator, shares: Doubles) -> None:
        self._rng, self._shares = rng, shares

    def __iter__(self) -> Iterator[Example]:
        return batches(self._rng, self._shares)


def train(steps: int, seed: int, checkpoint: Path, shares: Doubles) -> UNet:
    """Train until `steps`, going on from `checkpoint` if it exists, and keeping it up to date."""
    torch.manual_seed(seed)
    network, done = UNet(), 0
    # Muon suits the hidden matrices; the first and last layers and the biases take AdamW.
    hidden = {
        name: each
        for name, each in network.named_parameters()
        if each.ndim == 2 and not name.startswith(("down.0", "head", "count.2", "share.2"))
    }
    others = [each for name, each in network.named_parameters() if name not in hidden]
    optimisers = [
        torch.optim.Muon(hidden.values(), weight_decay=0.03),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0, fused=True),
    ]
    if checkpoint.exists():
        done, states = torch.load(checkpoint)
        for part, state in zip([network, *optimisers], states, strict=True):
            part.load_state_dict(state)
    rng = np.random.default_rng([seed, done])
    totals, started = Counter[str](), time.monotonic()
    images = _TrainingSet(rng.spawn(1)[0], shares)
    loader = DataLoader(images, None, num_workers=1, prefetch_factor=32)
    for step, batch in zip(range(done + 1, steps + 1), loader, strict=False):
        losses = _losses(network, batch, rng)
        network.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        pace = min(1, step / _WARM_UP, (1 - step / steps) / _COOLING_SHARE + 0.005)
        for optimiser, rate in zip(optimisers, (2 * _RATE, _RATE), strict=True):
            optimiser.param_groups[0]["lr"] = rate * pace
            optimiser.step()
        totals.update({name: loss.item() / _REPORT_STEPS for name, loss in losses.items()})
        if step % _REPORT_STEPS == 0 or step == steps:
            figures = ", ".join(f"{name} {loss:.4f}" for name, loss in totals.items())
            print(f"{step} steps, {time.monotonic() - started:.0f} s: {figures}", flush=True)
            torch.save((step, [part.state_dict() for part in (network, *optimisers)]), checkpoint)
            totals.clear()
    return network


def _losses(network: UNet, batch: Sequence[Tensor], rng: np.random.Generator) -> dict[str, Tensor]:
    """Each mean loss, on one pixel of every 2 × 2: the others would say little more."""
    inputs, labels, levels = batch
    told = levels.isfinite().sum(1).clamp(min=2) * torch.from_numpy(
        rng.random(len(levels)) > _UNTOLD
    )
    with torch.autocast("cpu", torch.bfloat16):
        planes = inputs.to(torch.bfloat16, memory_format=torch.channels_last)
        maps, _, counts, share = network(planes, told[:, None].float())
    down, across = rng.integers(2, size=2)
    maps = maps.permute(0, 2, 3, 1).reshape(len(maps), -1, MAPS, 2, 2)[..., down, across]
    labels = labels[:, down::2, across::2].flatten(1).long()
    losses = image_losses(maps.float(), counts.float(), share.float(), labels, levels)
    return {name: loss / len(labels) for name, loss in losses.items()}
