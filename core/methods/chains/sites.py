"""Laying a chain's pixels out for the engine."""

import numpy as np

from ...arrays import NO_LABEL, Floats, Indices, Labels
from ...runtime.blocks import row_bands
from ...runtime.kernels import kernel
from ...runtime.lanes import LANES, aligned
from ...runtime.work import in_parallel
from .observing import PADDING, Sites

DECODING_STEPS = 512
"""Pieces this long need few sweeps to settle the messages at their cuts."""


def lay_out(
    values: Floats, scribbles: Labels | None, pixels: Indices, steps: int, lagged: bool
) -> Sites:
    """Cut the chain through `pixels` of `values` (C, ...) into pieces of at most `steps` sites.

    With `lagged`, each site also observes the site before it, in C more channels.
    """
    blocks = -(-len(pixels) // (steps * LANES))
    steps = -(-len(pixels) // (blocks * LANES))
    observations = aligned(blocks, steps, len(values) * (1 + lagged), LANES)
    flat = values.reshape(len(values), -1)
    in_parallel(
        lambda some: _gather(flat, pixels, some.start, observations[some]),
        row_bands((blocks, steps * LANES // 4)),
    )
    marks = np.full(blocks * LANES * steps, NO_LABEL, np.uint8)
    if scribbles is not None:
        marks[: len(pixels)] = scribbles.ravel()[pixels]
    marks[len(pixels) :] = PADDING
    marked = marks.reshape(blocks, -1).min(axis=1) != NO_LABEL
    by_step = np.empty((blocks, steps, LANES), np.uint8)  # read only where marked
    by_step[marked] = marks.reshape(blocks, LANES, steps)[marked].transpose(0, 2, 1)
    return Sites(observations, by_step, marked, pixels)


@kernel
def _gather(values: Floats, pixels: Indices, first_block: int, observations: Floats) -> None:
    blocks, steps, channels, _ = observations.shape
    for b in range(blocks):
        for d in range(channels):
            plane, lag = values[d % len(values)], d // len(values)
            for first in range(0, steps, 128):  # a few steps at a time, to stay in the cache
                last = min(first + 128, steps)
                for lane in range(LANES):
                    start = ((first_block + b) * LANES + lane) * steps - lag
                    if start >= 0 and start + last <= len(pixels):
                        for t in range(np.uint64(first), np.uint64(last)):
                            pixel = np.uint32(pixels[np.uint64(start) + t])
                            observations[b, t, d, lane] = plane[pixel]
                    else:  # the chain's first and last pixels stand for those beyond them
                        for step in range(first, last):
                            site = max(0, min(start + step, len(pixels) - 1))
                            observations[b, step, d, lane] = plane[pixels[site]]
