"""What the network is asked to get right."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from peanoseg.core.arrays import NO_LABEL
from peanoseg.core.methods.network.inputs import SHARES
from peanoseg.core.methods.network.running import MAPS, READINGS

from .unet import COUNTS

_LEAST_SPREAD = 0.02


def image_losses(
    maps: Tensor, counts: Tensor, share: Tensor, labels: Tensor, levels: Tensor
) -> dict[str, Tensor]:
    """Each loss, summed over a batch.

    Args:
        maps: (B, N, `MAPS`) at N pixels of each image.
        counts: (B, `COUNTS`).
        share: (B, `READINGS`).
        labels: (B, N).
        levels: (B, 16), NaN beyond each image's classes.
    """
    assert maps.shape[-1] == MAPS
    classes = levels.isfinite().sum(1)
    valid = labels != NO_LABEL
    weights, labels = valid / valid.sum(1, keepdim=True).clamp(min=1), labels * valid
    shares = torch.zeros_like(levels).scatter_add_(1, labels, weights)
    entropy = torch.special.entr(shares).sum(1)

    def tempered(cross_entropy: Tensor, chosen: Tensor) -> Tensor:
        """A rare class still counts, and a hopeless image does not drown the rest."""
        return (cross_entropy / (entropy[chosen, None] + 0.25) + 0.03).sqrt()

    two, more = classes == 2, classes > 2
    truth = labels[two, :, None].float().expand(-1, -1, READINGS)
    misses = functional.binary_cross_entropy_with_logits(
        maps[two, :, :READINGS], truth, reduction="none"
    )
    readings = tempered((misses * weights[two, :, None]).sum(1), two)
    # What two classes mean is open: the few brightest things, or all that is not background. So
    # each reading learns from images with about its own share, and the network rates the readings.
    odds, centres = shares[two, 1].logit(1e-4).numpy(), np.eye(READINGS)
    nearness = torch.tensor(
        np.transpose([np.interp(odds, SHARES, each) for each in centres])
    ).float()
    own = _log_density(maps[..., READINGS:], levels.gather(1, labels)[..., None])[..., 0]
    every = levels[more, None, : int(classes.max())]
    rivals = _log_density(maps[more, :, READINGS:], every.nan_to_num(1e3)).logsumexp(2)
    return {
        "two classes": (readings * nearness).sum(),
        "share": -0.08 * (share[two].log_softmax(1) * nearness).sum(),
        "more classes": tempered(((rivals - own[more]) * weights[more]).sum(1, True), more).sum(),
        "levels": -(torch.where(two, 0.02, 0.08) * (own * weights).sum(1)).sum(),
        "count": 0.05
        * functional.cross_entropy(counts, classes.clamp(max=COUNTS) - 1, reduction="sum"),
    }


def _log_density(maps: Tensor, levels: Tensor) -> Tensor:
    """At `levels` (B, N or 1, K), of a mixture of two Laplace laws: the two sides of an edge."""
    centres, odds, spreads = maps.split([2, 1, 2], 2)
    spreads = spreads.clamp(max=4).exp() / 4 + _LEAST_SPREAD
    peaks = functional.logsigmoid(torch.cat([-odds, odds], 2)) - spreads.log()
    first, second = (
        peaks[..., side, None]
        - (levels - centres[..., side, None]).abs() / spreads[..., side, None]
        for side in (0, 1)
    )
    return torch.logaddexp(first, second)
