"""The forward-backward engine. It knows no model: only states, weights and Gaussian densities.

The recursion is serial along a chain, so the chain is cut into pieces, and a block of `LANES`
pieces advances at once in float32. Each piece takes a message at either end and hands one back;
`inference` carries them across the cuts.

Axes: B blocks, T steps in a piece, S states, J densities, D observed channels, L lanes.
"""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import NO_LABEL, Bools, Doubles, Floats, Indices, Labels
from ..jit import inlined, kernel
from ..lanes import (
    FOLDED,
    LANES,
    add_products,
    exp2,
    exponent,
    if_equal,
    if_less,
    load,
    log2,
    maximum,
    minimum,
    splat,
    store,
    unscale,
)

PADDING = NO_LABEL - 1
"""The mark of a site past the end of the chain."""

FARTHER_OUTLIER = 0.25
"""How much less a class is to blame for an outlier than the nearest class is.

A lone stray pixel then follows its neighbours, but a whole region beyond the brightest class
still joins that class.
"""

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


class States(NamedTuple):
    """The hidden chain."""

    transitions: Floats  # (S, S)
    weights: Floats  # (S, J): how much each density counts in each state
    auxiliary: Indices  # (S,): the value of U in each state


class Messages(NamedTuple):
    """What crosses the cuts, for each piece, up to a factor."""

    forward: Floats  # (B, S, L): P(state of the first site after the cut | all before)
    backward: Floats  # (B, S, L): P(all after the cut | state of the first site after it)


class Tally(NamedTuple):
    """What a sweep adds up. Block b adds to group `b * G // B`; with G = 0 nothing is counted."""

    log_likelihoods: Floats  # (B, L): log2, of each piece given its forward message
    counts: Doubles  # (G, S, S): expected transitions
    moments: Doubles  # (G, J, D + 1, D + 1): Σ weight v v', v = (1, y - centre)


class Maps(NamedTuple):
    """Per-pixel outputs, which a sweep adds to. With K = 0 none are made.

    Row 0 of each follows from the others, so it is not written.
    """

    log_odds: Floats  # (K, pixels): log2 of the odds of each class against class 0
    auxiliary: Floats  # (U, pixels): P(u)
    blind: bool  # whether to leave each pixel's own value out of its probabilities


class _Sparse(NamedTuple):
    starts: Indices
    columns: Indices
    values: Floats


class _Links(NamedTuple):
    leaving: _Sparse  # the transitions from each state
    arriving: _Sparse  # and into each
    emitting: _Sparse  # the densities of each state
    blaming: _Sparse  # the states of each density
    auxiliary: Indices


class _Trellis(NamedTuple):
    """One block's working arrays. Little is kept for every step, as the cache sets the pace."""

    gaussian: Floats  # (T, J, L): each density without its outlier part
    density: Floats  # (T, J, L)
    tops: Floats  # (T, 1, L): log2 of what the densities were divided by
    predicted: Floats  # (T + 1, S, L): P(state | all before)
    scales: Floats  # (T + 1, 1, L)
    blind: Floats  # (T, J, L): the weight of each density, given all the other sites
    auxiliary: Floats  # (T, U, L)
    future: Floats  # (2, S, L): the likelihood of a site and all after it, by the step's parity
    current: Floats  # (1, S, L)


@kernel
def sweep(
    sites: Sites,
    densities: Densities,
    states: States,
    blocks: Indices,
    incoming: Messages,
    outgoing: Messages,
    tally: Tally,
    maps: Maps,
) -> None:
    """Run forward-backward on `blocks`, filling their part of `outgoing`, `tally` and `maps`."""
    block_count, steps = sites.observations.shape[:2]
    state_count, density_count = states.weights.shape
    links = _Links(
        _sparse(states.transitions, False),
        _sparse(states.transitions, True),
        _sparse(states.weights, False),
        _sparse(states.weights, True),
        states.auxiliary,
    )
    trellis = _Trellis(
        _scratch(steps, density_count),
        _scratch(steps, density_count),
        _scratch(steps, 1),
        _scratch(steps + 1, state_count),
        _scratch(steps + 1, 1),
        _scratch(steps, density_count),
        _scratch(steps, len(maps.auxiliary)),
        _scratch(2, state_count),
        _scratch(1, state_count),
    )
    for b in blocks:
        for s in range(state_count):
            store(trellis.predicted, (0, s), load(incoming.forward, (b, s)))
            store(trellis.future, (steps % 2, s), load(incoming.backward, (b, s)))
        _observe(sites, b, densities, trellis)
        store(tally.log_likelihoods, (b,), _forward(links, trellis))
        pairs = _sums(int(links.leaving.starts[state_count]) if len(tally.counts) else 0)
        _backward(links, trellis, pairs)
        for s in range(state_count):
            store(outgoing.forward, (b, s), load(trellis.predicted, (steps, s)))
            store(outgoing.backward, (b, s), load(trellis.future, (0, s)))
        if len(tally.counts):
            group = b * len(tally.counts) // block_count
            _add_counts(links.leaving, pairs, tally.counts[group])
            _add_moments(sites.observations[b], densities.centres, trellis, tally.moments[group])
        if len(maps.log_odds):
            _add_maps(sites.pixels[b * steps * LANES :], densities.owners, trellis, maps)


@kernel
def _sums(count: int) -> Floats:
    return np.zeros((count, FOLDED), np.float32)


@kernel
def _summed(sums: Floats, row: int) -> float:
    added = 0.0
    for lane in range(FOLDED):
        added += sums[row, lane]
    return added


@kernel
def _scratch(steps: int, rows: int) -> Floats:
    return np.empty((steps, rows, LANES), np.float32)


@kernel
def _sparse(matrix: Floats, transposed: bool) -> _Sparse:
    """The entries that are not zero, row by row."""
    rows, columns = matrix.shape[::-1] if transposed else matrix.shape
    starts = np.empty(rows + 1, np.int32)
    kept = _Sparse(starts, np.empty(matrix.size, np.int32), np.empty(matrix.size, np.float32))
    starts[0] = filled = 0
    for row in range(rows):
        for column in range(columns):
            value = matrix[column, row] if transposed else matrix[row, column]
            if value != 0:
                kept.columns[filled], kept.values[filled] = column, value
                filled += 1
        starts[row + 1] = filled
    return kept


@inlined
def _mix(matrix: _Sparse, row: int, vectors: Floats, t: int) -> Any:
    """One row of `matrix` times `vectors[t]`."""
    # Unsigned indices spare numba's check for negative ones.
    first, last = np.uint32(matrix.starts[row]), np.uint32(matrix.starts[row + 1])
    mixed = splat(0)
    for entry in range(first, last):
        mixed += matrix.values[entry] * load(vectors, (t, matrix.columns[entry]))
    return mixed


@kernel
def _score(observations: Floats, densities: Densities, scores: Floats) -> None:
    """The log2 of each Gaussian at each site."""
    centres, whitening, log_peaks, _, _ = densities
    for j in range(len(centres)):
        if (
            centres.shape[1] == 1
        ):  # grey images, for which the loops below would be most of the work
            for t in range(len(observations)):
                white = whitening[j, 0, 0] * (load(observations, (t, 0)) - centres[j, 0])
                store(scores, (t, j), log_peaks[j] - white * white)
            continue
        for t in range(len(observations)):
            score = splat(log_peaks[j])
            for r in range(whitening.shape[1]):
                white = splat(0)
                for d in range(whitening.shape[2]):
                    if whitening[j, r, d] != 0:
                        white += whitening[j, r, d] * (load(observations, (t, d)) - centres[j, d])
                score -= white * white
            store(scores, (t, j), score)


@kernel
def _weigh(densities: Densities, trellis: _Trellis) -> None:
    """Turn the scores into densities, each site's divided by 2^`tops`."""
    gaussian, density, tops = trellis.gaussian, trellis.density, trellis.tops
    highest = densities.log_outlier
    for peak in densities.log_peaks:
        highest = max(highest, peak)
    # Where the outlier law keeps every density in range, one divisor serves all the sites.
    bounded = densities.log_outlier - highest > _LEAST_LOG_DENSITY + 8
    level = np.exp2(densities.log_outlier - highest)
    for t in range(len(gaussian)):
        best = load(gaussian, (t, 0))
        for j in range(1, gaussian.shape[1]):
            best = maximum(best, load(gaussian, (t, j)))
        top, outlier = splat(highest), splat(level)
        if not bounded:
            top = maximum(best, densities.log_outlier)
            outlier = exp2(maximum(densities.log_outlier - top, _LEAST_LOG_DENSITY))
        store(tops, (t, 0), top)
        for j in range(gaussian.shape[1]):
            score = load(gaussian, (t, j))
            store(density, (t, j), outlier * if_less(score, best, FARTHER_OUTLIER, 1))
            store(gaussian, (t, j), maximum(score - top, _LEAST_LOG_GAUSSIAN))
    for t in range(len(gaussian)):
        for j in range(gaussian.shape[1]):
            inlier = exp2(load(gaussian, (t, j)))
            store(gaussian, (t, j), inlier)
            store(density, (t, j), inlier + load(density, (t, j)))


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


@kernel
def _observe(sites: Sites, b: int, densities: Densities, trellis: _Trellis) -> None:
    marks, marked = sites.marks[b], sites.marked[b]
    _score(sites.observations[b], densities, trellis.gaussian)
    if marked:
        _rule_out(marks, densities.owners, trellis.gaussian, _NEVER)
    _weigh(densities, trellis)
    if marked:
        _rule_out(marks, densities.owners, trellis.density, 2**_LEAST_LOG_GAUSSIAN * 1024)
        _blank(marks, trellis.density, 1.0)
        _blank(marks, trellis.gaussian, 0.0)
        _blank(marks, trellis.tops, 0.0)


@kernel
def _forward(links: _Links, trellis: _Trellis) -> Any:
    """Filter along the pieces, rescaling by powers of two; return the log2-likelihood."""
    arriving, emitting = links.arriving, links.emitting
    _, density, tops, predicted, scales, _, _, _, filtered = trellis
    state_count = predicted.shape[1]
    exponents, mass = splat(0), splat(1)
    store(scales, (0, 0), mass)
    for t in range(len(density)):
        mass = splat(0)
        for s in range(state_count):
            joint = _mix(emitting, s, density, t) * load(predicted, (t, s))
            store(filtered, (0, s), joint)
            mass += joint
        exponents += exponent(mass) + load(tops, (t, 0))
        store(scales, (t + 1, 0), unscale(mass))
        for s in range(state_count):
            store(predicted, (t + 1, s), _mix(arriving, s, filtered, 0) * load(scales, (t + 1, 0)))
    return exponents + log2(load(scales, (len(density), 0)) * mass)


@kernel
def _backward(links: _Links, trellis: _Trellis, pairs: Floats) -> None:
    """Smooth with the forward pass's scales, so that every site's posterior sums to one.

    Unless it is empty, `pairs` gets each transition's expected count, less its probability.
    """
    leaving, _, emitting, blaming, values = links
    _, density, _, predicted, scales, blind, auxiliary, future, others = trellis
    steps, state_count = len(density), predicted.shape[1]
    mass, last = splat(0), steps % 2
    for s in range(state_count):
        mass += load(predicted, (steps, s)) * load(future, (last, s))
    for s in range(state_count):
        store(future, (last, s), load(future, (last, s)) * load(scales, (steps, 0)) / mass)
    for t in range(steps - 1, -1, -1):
        here = t & 1
        for u in range(auxiliary.shape[1]):
            store(auxiliary, (t, u), splat(0))
        for s in range(state_count):
            emitted = _mix(emitting, s, density, t)
            store(future, (here, s), emitted)
            if len(pairs):
                filtered = emitted * load(predicted, (t, s))
                for entry in range(np.uint32(leaving.starts[s]), np.uint32(leaving.starts[s + 1])):
                    ahead = load(future, (1 - here, leaving.columns[entry]))
                    add_products(pairs, (entry,), filtered, ahead)
            after = _mix(leaving, s, future, 1 - here)
            store(others, (0, s), after * load(predicted, (t, s)))
            after *= load(future, (here, s))
            store(future, (here, s), after * load(scales, (t, 0)))
            if auxiliary.shape[1]:
                share = after * load(predicted, (t, s))
                store(auxiliary, (t, values[s]), load(auxiliary, (t, values[s])) + share)
        for j in range(blind.shape[1]):
            store(blind, (t, j), _mix(blaming, j, others, 0))


@kernel
def _add_counts(leaving: _Sparse, pairs: Floats, counts: Doubles) -> None:
    for s in range(len(counts)):
        for entry in range(leaving.starts[s], leaving.starts[s + 1]):
            counts[s, leaving.columns[entry]] += leaving.values[entry] * _summed(pairs, entry)


@kernel
def _add_moments(
    observations: Floats, centres: Floats, trellis: _Trellis, moments: Doubles
) -> None:
    """Moments are taken about each density's centre, so a narrow class loses no precision."""
    steps, channels = observations.shape[:2]
    blind, gaussian, size = trellis.blind, trellis.gaussian, channels + 1
    for j in range(len(centres)):
        sums = _sums(size * size)
        for t in range(steps):
            weight = load(blind, (t, j)) * load(gaussian, (t, j))
            add_products(sums, (0,), weight, 1)
            for d in range(channels):
                weighted = weight * (load(observations, (t, d)) - centres[j, d])
                add_products(sums, ((d + 1) * size,), weighted, 1)
                for e in range(d + 1):
                    deviation = load(observations, (t, e)) - centres[j, e]
                    add_products(sums, ((d + 1) * size + e + 1,), weighted, deviation)
        for row in range(size):
            for column in range(row + 1):
                moments[j, row, column] += _summed(sums, row * size + column)
                moments[j, column, row] = moments[j, row, column]


@kernel
def _add_maps(pixels: Indices, owners: Indices, trellis: _Trellis, maps: Maps) -> None:
    blind, density, classes = trellis.blind, trellis.density, len(maps.log_odds)
    shares = _scratch(len(blind), classes)
    for t in range(len(blind)):
        for k in range(classes):
            store(shares, (t, k), splat(1e-30))
        for j in range(len(owners)):
            share = load(blind, (t, j))
            if not maps.blind:
                share *= load(density, (t, j))
            store(shares, (t, owners[j]), load(shares, (t, owners[j])) + share)
        for k in range(1, classes):
            odds = minimum(maximum(load(shares, (t, k)) / load(shares, (t, 0)), 1e-36), 1e36)
            store(shares, (t, k), log2(odds))
    _scatter(shares, pixels, maps.log_odds)
    _scatter(trellis.auxiliary, pixels, maps.auxiliary)


@kernel
def _scatter(shares: Floats, pixels: Indices, planes: Floats) -> None:
    """Add each site's values to its pixel, a few steps at a time to stay in the cache."""
    steps = len(shares)
    for row in range(1, len(planes)):
        plane = planes[row]
        for first in range(0, steps, 64):
            for lane in range(LANES):
                start = lane * steps
                last = max(first, min(first + 64, steps, len(pixels) - start))
                for t in range(np.uint64(first), np.uint64(last)):
                    plane[np.uint32(pixels[np.uint64(start) + t])] += shares[t, row, lane]
