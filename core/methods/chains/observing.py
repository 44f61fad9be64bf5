"""The first step of the engine: how likely each site is under each density.

Axes are named as in `engine`.
"""

from typing import Any, NamedTuple

from ...arrays import NO_LABEL, Bools, Floats, Indices, Labels
from ...runtime.kernels import inlined
from ...runtime.lanes import exp2, if_equal, if_less, load, maximum, splat, store

PADDING = NO_LABEL - 1
"""The mark of a site past the end of the chain."""

# One pixel's evidence is capped at 2^44 to 1, which keeps every product inside float32.
_LEAST_LOG_DENSITY = -44.0
_LEAST_LOG_GAUSSIAN = -76.0  # so far under that, that a stray pixel cannot pull a class
_NEVER = -1e30
_RULED_OUT = 2.0**-66  # the density of the other classes at a painted site


class Sites(NamedTuple):
    """A chain's observations, laid out for the lanes. Piece `b * L + l` is `[b, :, ..., l]`."""

    observations: Floats  # (B, T, D, L)
    marks: Labels  # (B, T, L): a painted class, NO_LABEL or PADDING
    marked: Bools  # (B,): whether the block has any mark but NO_LABEL
    pixels: Indices  # (N,): the flat index of each site, along the chain


class Densities(NamedTuple):
    """log2 f_j(y) = log_peaks[j] - |whitening[j] (y - centres[j])|², beside a flat outlier law."""

    centres: Floats  # (J, D)
    whitening: Floats  # (J, R, D)
    log_peaks: Floats  # (J,)
    owners: Indices  # (J,): the class of each density
    log_outlier: float
    farther: float = 1.0  # the share of the outlier law that all but the nearest density get


@inlined
def observe(sites: Sites, b: int, densities: Densities, density: Floats, outlier: Floats) -> Any:
    """Fill in a block's `density` (T, J, L), up to a factor for each site.

    `outlier` (T, L) gets the outlier law's part in it. Returns log2 of the factors' product.
    """
    observations, marks, marked = sites.observations, sites.marks, sites.marked[b]
    centres, whitening, log_peaks, owners, log_outlier, farther = densities
    highest = log_outlier
    for peak in log_peaks:
        highest = peak if peak > highest else highest
    # Where the outlier law keeps every density in range, one factor serves all the sites.
    alike = not marked and log_outlier - highest > _LEAST_LOG_DENSITY + 8
    top, taken = splat(highest), splat(0)
    flat = exp2(maximum(log_outlier - top, _LEAST_LOG_DENSITY))
    for t in range(len(density)):
        best = splat(_NEVER)
        for j in range(len(centres)):
            score = splat(log_peaks[j])
            if centres.shape[1] == 1:  # grey images, on which the loops would be most of the work
                white = whitening[j, 0, 0] * (load(observations, (b, t, 0)) - centres[j, 0])
                score -= white * white
            else:
                for r in range(whitening.shape[1]):
                    white = splat(0)
                    for d in range(whitening.shape[2]):
                        if whitening[j, r, d] != 0:
                            deviation = load(observations, (b, t, d)) - centres[j, d]
                            white += whitening[j, r, d] * deviation
                    score -= white * white
            if marked:
                mark = load(marks, (b, t))
                score = if_less(mark, PADDING, if_equal(mark, owners[j], score, _NEVER), score)
            store(density, (t, j), score)
            best = maximum(best, score)
        if not alike:
            top = maximum(best, log_outlier)
            flat = exp2(maximum(log_outlier - top, _LEAST_LOG_DENSITY))
            taken += if_equal(load(marks, (b, t)), PADDING, 0, top) if marked else top
        store(outlier, (t,), flat)
        for j in range(len(centres)):
            score = load(density, (t, j))
            found = exp2(maximum(score - top, _LEAST_LOG_GAUSSIAN))
            stray = flat if farther == 1 else flat * if_less(score, best, farther, 1)
            store(density, (t, j), found + stray)
        if marked:
            mark = load(marks, (b, t))
            store(outlier, (t,), if_equal(mark, PADDING, 1, flat))
            for j in range(len(centres)):
                found = load(density, (t, j))
                painted = if_equal(mark, owners[j], found, _RULED_OUT)
                store(
                    density,
                    (t, j),
                    if_equal(mark, PADDING, 1, if_less(mark, PADDING, painted, found)),
                )
    return top * len(density) if alike else taken
