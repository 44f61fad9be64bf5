"""Tell a two-tone drawing that JPEG or smoothing has blended from a map of more classes."""

import numpy as np

from ...arrays import Array, Bools, Floats
from ...numerics.sampling import spread_pixels

# A flat square this wide is a class: blended edges slope, and JPEG's ripples are narrower.
_PLATEAU = 4
# Values this close to a tone, as a share of the contrast, are that tone.
_RIPPLE = 0.1


def is_blended(keys: Array, levels: Array) -> bool:
    """Whether some of a few `levels` are ripples or the slopes of edges, rather than classes."""
    inner = levels[1:-1]
    share = (inner - float(levels[0])) / (float(levels[-1]) - float(levels[0]))
    if (np.minimum(share, 1 - share) < _RIPPLE).all():
        return not _has_plateau(np.isin(keys, inner), keys.astype(np.float32), 0)
    sloping = np.zeros(keys.shape, bool)
    for marks, line in ((sloping, keys), (sloping.T, keys.T)):
        before, middle, after = line[:-2], line[1:-1], line[2:]
        marks[1:-1] |= (np.minimum(before, after) < middle) & (middle < np.maximum(before, after))
    fringes = sum(sloping[keys == level].mean() > 1 / 4 for level in inner)
    # One such level may be an outline that was drawn on purpose; in a scatter, any level slopes.
    return bool(fringes > 1 and np.mean(keys[:, 1:] == keys[:, :-1]) > 1 / 2)


def brighter_tone(samples: Array, valid: Bools) -> Bools | None:
    """Where the brighter of two tones is, if all other values are mere fringes of the two."""
    values = np.where(valid[..., None], samples, 0).astype(np.float32)
    brightness = values.sum(axis=2)
    bright = brightness > (brightness[valid].min() + brightness[valid].max()) / 2
    tones = []
    for side in (valid & ~bright, valid & bright):
        colours, counts = np.unique(values[spread_pixels(side, 4096)], axis=0, return_counts=True)
        if not counts.size or counts.max() < 0.1 * counts.sum():  # a photograph has no such tone
            return None
        tones.append(colours[counts.argmax()])
    contrast = np.abs(tones[1] - tones[0]).max()
    if samples.dtype.kind != "f" and contrast < 64:  # numbered objects, not tones
        return None
    bright = brightness > (tones[0].sum() + tones[1].sum()) / 2
    distance = np.abs(values - np.where(bright[..., None], tones[1], tones[0])).max(axis=2)
    other = valid & (distance > _RIPPLE * contrast)
    if other.mean() > 1 / 3 or _has_plateau(other, values.mean(axis=2), _RIPPLE * contrast):
        return None
    return np.asarray(bright)


def _has_plateau(marked: Bools, values: Floats, tolerance: float) -> bool:
    """Whether some square is all marked, with values no further apart than `tolerance`."""
    lowest, highest = np.where(marked, values, -np.inf), np.where(marked, values, np.inf)
    for _ in range(2 * (_PLATEAU - 1)):  # along rows and columns in turn
        lowest = np.minimum(lowest[1:], lowest[:-1]).T
        highest = np.maximum(highest[1:], highest[:-1]).T
    return bool((highest - lowest <= tolerance).any())
