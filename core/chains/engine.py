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


class States(NamedTuple):
    """The hidden chain."""

    transitions: Floats  # (S, S)
    weights: Floats  # (S, J): how much each density counts in each state
    auxiliary: Indices  # (S,): the value of U in each state


class Messages(NamedTuple):
    """What crosses the cuts, for each piece, scaled to sum to one."""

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
    outlier: Floats  # (T, 1, L): the outlier law, on the scale of the densities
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
        log_factor = _observe(sites, b, densities, trellis)
        store(tally.log_likelihoods, (b,), log_factor + _forward(links, trellis))
        pairs = _sums(int(links.leaving.starts[state_count]) if len(tally.counts) else 0)
        _backward(links, trellis, pairs)
        _hand_back(trellis.predicted[steps], outgoing.forward[b])
        _hand_back(trellis.future[0], outgoing.backward[b])
        if len(tally.counts):
            group = b * len(tally.counts) // block_count
            _add_counts(links.leaving, pairs, tally.counts[group])
            _add_moments(sites.observations[b], densities.centres, trellis, tally.moments[group])
        if len(maps.log_odds):
            _add_maps(sites.pixels[b * steps * LANES :], densities.owners, trellis, maps)


@kernel
def _hand_back(message: Floats, outgoing: Floats) -> None:
    mass = splat(0)
    for s in range(len(message)):
        mass += load(message, (s,))
    for s in range(len(message)):
        store(outgoing, (s,), load(message, (s,)) / mass)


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
    """One row of `matrix`, which must not be empty, times `vectors[t]`."""
    # Unsigned indices spare numba's check for negative ones.
    first, last = np.uint32(matrix.starts[row]), np.uint32(matrix.starts[row + 1])
    mixed = matrix.values[first] * load(vectors, (t, matrix.columns[first]))
    for entry in range(np.uint32(first + 1), last):
        mixed += matrix.values[entry] * load(vectors, (t, matrix.columns[entry]))
    return mixed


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
def _rescale(marks: Labels, marked: bool, log_outlier: float, trellis: _Trellis) -> Any:
    """Bring each site's best score to 0; return the sum of what was taken off."""
    scores, taken = trellis.density, splat(0)
    for t in range(len(scores)):
        top = splat(log_outlier)
        for j in range(scores.shape[1]):
            top = maximum(top, load(scores, (t, j)))
        for j in range(scores.shape[1]):
            store(scores, (t, j), load(scores, (t, j)) - top)
        store(trellis.outlier, (t, 0), exp2(maximum(log_outlier - top, _LEAST_LOG_DENSITY)))
        taken += if_equal(load(marks, (t,)), PADDING, 0, top) if marked else top
    return taken


@kernel
def _exponentiate(trellis: _Trellis, alike: bool, farther: float) -> None:
    """Turn the scores into densities. If `alike`, the first outlier level serves every step."""
    gaussian, density, outlier, best = (
        trellis.gaussian,
        trellis.density,
        trellis.outlier,
        trellis.current,
    )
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


@kernel
def _observe(sites: Sites, b: int, densities: Densities, trellis: _Trellis) -> Any:
    """Fill in a block's densities, up to a factor for each site; return log2 of their product."""
    marks, marked, highest = sites.marks[b], sites.marked[b], densities.log_outlier
    for peak in densities.log_peaks:
        highest = max(highest, peak)
    # Where the outlier law keeps every density in range, one factor serves all the sites.
    alike = not marked and densities.log_outlier - highest > _LEAST_LOG_DENSITY + 8
    _score(sites.observations[b], densities, highest if alike else 0.0, trellis.density)
    if marked:
        _rule_out(marks, densities.owners, trellis.density, _NEVER)
    if alike:
        store(trellis.outlier, (0, 0), exp2(densities.log_outlier - highest))
        log_factor = splat(highest * len(marks))
    else:
        log_factor = _rescale(marks, marked, densities.log_outlier, trellis)
    _exponentiate(trellis, alike, densities.farther)
    if marked:
        _rule_out(marks, densities.owners, trellis.density, 2**_LEAST_LOG_GAUSSIAN * 1024)
        _blank(marks, trellis.density, 1.0)
        _blank(marks, trellis.gaussian, 0.0)
    return log_factor


@kernel
def _forward(links: _Links, trellis: _Trellis) -> Any:
    """Filter along the pieces, rescaling by powers of two; return the log2-likelihood."""
    arriving, emitting = links.arriving, links.emitting
    _, density, _, predicted, scales, _, _, _, filtered = trellis
    state_count = predicted.shape[1]
    exponents, mass = splat(0), splat(1)
    store(scales, (0, 0), mass)
    for t in range(len(density)):
        mass = splat(0)
        for s in range(state_count):
            joint = _mix(emitting, s, density, t) * load(predicted, (t, s))
            store(filtered, (0, s), joint)
            mass += joint
        exponents += exponent(mass)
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
            if len(pairs):
                filtered = _mix(emitting, s, density, t) * load(predicted, (t, s))
                for entry in range(np.uint32(leaving.starts[s]), np.uint32(leaving.starts[s + 1])):
                    ahead = load(future, (1 - here, leaving.columns[entry]))
                    add_products(pairs, (entry,), filtered, ahead)
            after = _mix(leaving, s, future, 1 - here)
            store(others, (0, s), after * load(predicted, (t, s)))
            after *= _mix(emitting, s, density, t)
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
    sums = _sums(len(centres) * size * size)
    for t in range(steps):
        for j in range(len(centres)):
            weight, first = load(blind, (t, j)) * load(gaussian, (t, j)), j * size * size
            add_products(sums, (first,), weight, 1)
            if channels == 1:
                deviation = load(observations, (t, 0)) - centres[j, 0]
                add_products(sums, (first + 2,), weight, deviation)
                add_products(sums, (first + 3,), weight * deviation, deviation)
                continue
            for d in range(channels):
                row = first + (d + 1) * size
                weighted = weight * (load(observations, (t, d)) - centres[j, d])
                add_products(sums, (row,), weighted, 1)
                for e in range(d + 1):
                    deviation = load(observations, (t, e)) - centres[j, e]
                    add_products(sums, (row + e + 1,), weighted, deviation)
    for j in range(len(centres)):
        for row in range(size):
            for column in range(row + 1):
                moments[j, row, column] += _summed(sums, (j * size + row) * size + column)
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
