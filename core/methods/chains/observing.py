"""The first step of the engine: how likely each site is under each density.

Axes are named as in `engine`.
"""

from typing import Any, NamedTuple

from ...arrays import NO_LABEL, Bools, Floats, Indices, Labels
from ...runtime.kernels import kernel
from ...runtime.lanes import (
    exp2,
    if_equal,
    if_less,
    load,
    maximum,
    splat,
    store,
)

PADDING = NO_LABEL - 1
"""The mark of a site past the end of the chain."""

# One pixel's evidence is capped at 2^44 to 1, which keeps every product inside float32.
_LEAST_LOG_DENSITY = -44.0
_LEAST_LOG_GAUSSIAN = -76.0  # so far under that, that a stray pixel cannot pull a class
_NEVER = -1e30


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


class Evidence(NamedTuple):
    """What one block's sites say for each density, up to a factor for each site."""

    density: Floats  # (T, J, L)
    gaussian: Floats  # (T, J, L): the same without the outlier law
    outlier: Floats  # (T, 1, L): that law
    best: Floats  # (1, 1, L): room for a site's highest score


@kernel
def observe(sites: Sites, b: int, densities: Densities, evidence: Evidence) -> Any:
    """Fill in a block's densities, up to a factor for each site; return log2 of their product."""
    marks, marked, highest = sites.marks[b], sites.marked[b], densities.log_outlier
    for peak in densities.log_peaks:
        highest = max(highest, peak)
    # Where the outlier law keeps every density in range, one factor serves all the sites.
    alike = not marked and densities.log_outlier - highest > _LEAST_LOG_DENSITY + 8
    _score(sites.observations[b], densities, highest if alike else 0.0, evidence.density)
    if marked:
        _rule_out(marks, densities.owners, evidence.density, _NEVER)
    if alike:
        store(evidence.outlier, (0, 0), exp2(densities.log_outlier - highest))
        log_factor = splat(highest * len(marks))
    else:
        log_factor = _rescale(marks, marked, densities.log_outlier, evidence)
    _exponentiate(evidence, alike, densities.farther)
    if marked:
        _rule_out(marks, densities.owners, evidence.density, 2**_LEAST_LOG_GAUSSIAN * 1024)
        _blank(marks, evidence.density, 1.0)
        _blank(marks, evidence.gaussian, 0.0)
    return log_factor


@kernel
def _score(observations: Floats, densities: Densities, less: float, scores: Floats) -> None:
    """The log2 of each Gaussian at each site, `less` a constant."""
    centres, whitening, log_peaks = densities[:3]
    for j in range(len(centres)):
        peak = log_peaks[j] - less
        if (
            centres.shape[1] == 1
        ):  # grey images, for which the loops below would be most of the work
            for t in range(len(observations)):
                white = whitening[j, 0, 0] * (load(observations, (t, 0)) - centres[j, 0])
                store(scores, (t, j), peak - white * white)
            continue
        for t in range(len(observations)):
            score = splat(peak)
            for r in range(whitening.shape[1]):
                white = splat(0)
                for d in range(whitening.shape[2]):
                    if whitening[j, r, d] != 0:
                        white += whitening[j, r, d] * (load(observations, (t, d)) - centres[j, d])
                score -= white * white
            store(scores, (t, j), score)


@kernel
def _rescale(marks: Labels, marked: bool, log_outlier: float, evidence: Evidence) -> Any:
    """Bring each site's best score to 0; return the sum of what was taken off."""
    scores, taken = evidence.density, splat(0)
    for t in range(len(scores)):
        top = splat(log_outlier)
        for j in range(scores.shape[1]):
            top = maximum(top, load(scores, (t, j)))
        for j in range(scores.shape[1]):
            store(scores, (t, j), load(scores, (t, j)) - top)
        store(evidence.outlier, (t, 0), exp2(maximum(log_outlier - top, _LEAST_LOG_DENSITY)))
        taken += if_equal(load(marks, (t,)), PADDING, 0, top) if marked else top
    return taken


@kernel
def _exponentiate(evidence: Evidence, alike: bool, farther: float) -> None:
    """Turn the scores into densities. If `alike`, the first outlier level serves every step."""
    density, gaussian, outlier, best = evidence
    for t in range(len(density)):
        step = 0 if alike else t
        if farther != 1:
            store(best, (0, 0), load(density, (t, 0)))
            for j in range(1, density.shape[1]):
                store(best, (0, 0), maximum(load(best, (0, 0)), load(density, (t, j))))
        for j in range(density.shape[1]):
            store(gaussian, (t, j), exp2(maximum(load(density, (t, j)), _LEAST_LOG_GAUSSIAN)))
        for j in range(density.shape[1]):
            if farther != 1:
                share = if_less(load(density, (t, j)), load(best, (0, 0)), farther, 1)
                store(density, (t, j), load(gaussian, (t, j)) + share * load(outlier, (step, 0)))
            else:
                store(density, (t, j), load(gaussian, (t, j)) + load(outlier, (step, 0)))


@kernel
def _rule_out(marks: Labels, owners: Indices, planes: Floats, value: float) -> None:
    """At painted sites, put `value` in the place of the other classes."""
    for t in range(len(marks)):
        mark = load(marks, (t,))
        for j in range(len(owners)):
            kept = load(planes, (t, j))
            store(
                planes, (t, j), if_less(mark, PADDING, if_equal(mark, owners[j], kept, value), kept)
            )


@kernel
def _blank(marks: Labels, planes: Floats, value: float) -> None:
    """Past the end of the chain, put `value` everywhere."""
    for t in range(len(marks)):
        for j in range(planes.shape[1]):
            store(planes, (t, j), if_equal(load(marks, (t,)), PADDING, value, load(planes, (t, j))))
