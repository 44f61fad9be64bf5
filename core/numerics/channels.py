"""Small operations on images that are held with their channels first, (C, ...)."""

import numpy as np

from ..arrays import Array, Floats


def mix(weights: Array, planes: Array) -> Floats:
    """(M, ...) blends of `planes` (N, ...) by `weights` (M, N)."""
    blends: Floats = np.einsum("mn,n...->m...", weights.astype(np.float32), planes)
    return blends


def by_label(levels: Array, labels: Array) -> Floats:
    """(C, ...) the row of `levels` (K, C) that each of `labels` names."""
    return np.asarray(levels.T, np.float32).take(labels, axis=1)


def along_first(numbers: Array, planes: Array) -> Floats:
    """`numbers` (C,), shaped to broadcast against `planes` (C, ...)."""
    return numbers.astype(np.float32).reshape(-1, *[1] * (planes.ndim - 1))
