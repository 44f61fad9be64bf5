"""Small operations on images that are held as planes, (C, H, W)."""

import numpy as np

from .arrays import Array, Bools, Floats


def mix(weights: Array, planes: Array) -> Floats:
    """(M, ...) blends of `planes` (N, ...) by `weights` (M, N)."""
    blends: Floats = np.einsum("mn,n...->m...", weights.astype(np.float32), planes)
    return blends


def by_label(levels: Array, labels: Array) -> Floats:
    """(C, ...) the row of `levels` (K, C) that each of `labels` names."""
    return np.asarray(levels.T, np.float32).take(labels, axis=1)


def spread_sample(valid: Bools, size: int) -> tuple[Array, Array]:
    """Rows and columns of about `size` valid pixels, drawn evenly and always alike."""
    count = int(np.count_nonzero(valid))
    if count <= size:
        chosen = np.flatnonzero(valid)
    else:
        # One pixel from each stratum, at a random place so that no pattern can alias.
        draws = min(valid.size, size * valid.size // count)
        places = (np.arange(draws) + np.random.default_rng(0).random(draws)) * (valid.size / draws)
        chosen = np.minimum(places.astype(np.intp), valid.size - 1)
        chosen = chosen[valid.ravel()[chosen]]
    return np.divmod(chosen, valid.shape[1])
