"""Pixels beside their neighbours, in any number of dimensions."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..arrays import Array, Bools, Doubles, Floats
from ..runtime.blocks import Window

SIDES = ((0, 1), (1, 0))
"""The offsets to the two neighbours in a plane that come after a pixel and share a side with it."""

NEIGHBOURS = ((0, 1), (1, -1), (1, 0), (1, 1))
"""Likewise, to the four that share a side or a corner."""


def runs(shape: Sequence[int], offset: Sequence[int], length: int = 2) -> list[Window]:
    """Windows on the first, second, … pixel of every run of `length` pixels, `offset` apart.

    `offset` is along the last axes of `shape`, and the windows index arrays that end in those.
    """
    windows = []
    for index in range(length):
        window: list[object] = [...]
        for size, step in zip(shape[-len(offset) :], offset, strict=True):
            first = index * step - min(0, (length - 1) * step)
            window.append(slice(first, first + max(0, size - (length - 1) * abs(step))))
        windows.append(tuple(window))
    return windows


def differences(planes: Array, valid: Bools, spans: Sequence[int] = (1,)) -> Array:
    """(spans, C, N) the rises of `planes` (C, ...) over so many steps, about the same middles.

    They are taken across and then down, wherever all the pixels of the longest span are valid.
    """
    longest, found = max(spans), []
    for offset in SIDES:
        windows = runs(valid.shape, offset, longest + 1)
        whole = np.all([valid[window] for window in windows], axis=0).ravel()
        ends = [(windows[(longest - span) // 2], windows[(longest + span) // 2]) for span in spans]
        rises = np.reshape(
            [planes[last] - planes[first] for first, last in ends], (len(spans), len(planes), -1)
        )
        found.append(rises.compress(whole, axis=2))
    return np.concatenate(found, axis=2)


def neighbour_products(planes: Floats, offsets: Iterable[tuple[int, ...]]) -> Doubles:
    """For each offset, the sum of products over all pairs of pixels so far apart."""
    pairs = (runs(planes.shape, offset) for offset in offsets)
    return np.array([np.einsum("...hw,...hw", planes[a], planes[b]).sum() for a, b in pairs], float)
