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
    LANES,
    exp2,
    exponent,
    if_equal,
    if_less,
    load,
    log2,
    maximum,
    splat,
    store,
    total,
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
    moments: Doubles  # (G, J, D + 1, D + 1): lower triangle of Σ weight v v', v = (1, y - centre)


class Maps(NamedTuple):
    """Per-pixel outputs, which a sweep adds to. With K = 0 none are made."""

    log_classes: Floats  # (K, pixels): log2 P(class)
    auxiliary: Floats  # (U, pixels): P(u)
    blind: bool  # whether to leave each pixel's own value out of its probabilities


class _Sparse(NamedTuple):
    starts: Indices
    columns: Indices
    values: Floats


class _Trellis(NamedTuple):
    gaussian: Floats  # (T, J, L): each density without its outlier part
    density: Floats  # (T, J, L)
    emission: Floats  # (T, S, L)
    predicted: Floats  # (T + 1, S, L): given all before; after the backward pass, all others
    filtered: Floats  # (T, S, L): given all up to here
    future: Floats  # (T + 1, S, L): likelihood of this site and all after
    scales: Floats  # (T + 1, 1, L)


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
    trellis = _Trellis(
        _scratch(steps, density_count),
        _scratch(steps, density_count),
        _scratch(steps, state_count),
        _scratch(steps + 1, state_count),
        _scratch(steps, state_count),
        _scratch(steps + 1, state_count),
        _scratch(steps + 1, 1),
    )
    leaving, arriving = _sparse(states.transitions, False), _sparse(states.transitions, True)
    emitting, blaming = _sparse(states.weights, False), _sparse(states.weights, True)
    for b in blocks:
        for s in range(state_count):
            store(trellis.predicted, (0, s), load(incoming.forward, (b, s)))
            store(trellis.future, (steps, s), load(incoming.backward, (b, s)))
        log_likelihood = _weigh(sites, b, densities, trellis)
        log_likelihood += _forward(arriving, emitting, trellis)
        _backward(leaving, trellis)
        store(tally.log_likelihoods, (b,), log_likelihood)
        for s in range(state_count):
            store(outgoing.forward, (b, s), load(trellis.predicted, (steps, s)))
            store(outgoing.backward, (b, s), load(trellis.future, (0, s)))
        if len(tally.counts):
            group = b * len(tally.counts) // block_count
            _count(leaving, trellis, tally.counts[group])
            _gather_moments(
                sites.observations[b], densities, blaming, trellis, tally.moments[group]
            )
        if len(maps.log_classes):
            pixels = sites.pixels[b * steps * LANES :]
            _map_classes(pixels, densities.owners, blaming, trellis, maps)
            _map_auxiliary(pixels, states.auxiliary, trellis, maps)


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
def _weigh(sites: Sites, b: int, densities: Densities, trellis: _Trellis) -> Any:
    """Fill in the densities, each site's divided by its largest; return log2 of the divisors."""
    centres, whitening, log_peaks, owners, log_outlier = densities
    observations, marks, marked = sites.observations[b], sites.marks[b], sites.marked[b]
    gaussian, density = trellis.gaussian, trellis.density
    log_scale = splat(0)
    for t in range(len(observations)):
        best = splat(_NEVER)
        for j in range(len(centres)):
            score = splat(log_peaks[j])
            for r in range(whitening.shape[1]):
                white = splat(0)
                for d in range(whitening.shape[2]):
                    if whitening[j, r, d] != 0:
                        white += whitening[j, r, d] * (load(observations, (t, d)) - centres[j, d])
                score -= white * white
            if marked:
                mark = load(marks, (t,))
                score = if_less(mark, PADDING, if_equal(mark, owners[j], score, _NEVER), score)
            store(gaussian, (t, j), score)
            best = maximum(best, score)
        top = maximum(best, log_outlier)
        outlier = exp2(maximum(log_outlier - top, _LEAST_LOG_DENSITY))
        for j in range(len(centres)):
            score = load(gaussian, (t, j))
            share = if_less(score, best, FARTHER_OUTLIER, 1)
            inlier = exp2(maximum(score - top, _LEAST_LOG_DENSITY))
            mixed = inlier + share * outlier
            # A capped density must not pull its class towards a far pixel.
            inlier = if_less(score - top, _LEAST_LOG_DENSITY, 0, inlier)
            if marked:
                mark = load(marks, (t,))
                mixed = if_equal(score, _NEVER, 2**_LEAST_LOG_DENSITY, mixed)
                mixed = if_equal(mark, PADDING, 1, mixed)
                inlier = if_equal(mark, PADDING, 0, inlier)
            store(gaussian, (t, j), inlier)
            store(density, (t, j), mixed)
        log_scale += if_equal(load(marks, (t,)), PADDING, 0, top) if marked else top
    return log_scale


@kernel
def _forward(arriving: _Sparse, emitting: _Sparse, trellis: _Trellis) -> Any:
    """Filter along the pieces, rescaling by powers of two; return the log2-likelihood."""
    _, density, emission, predicted, filtered, _, scales = trellis
    steps, state_count = filtered.shape[:2]
    exponents, mass = splat(0), splat(1)
    store(scales, (0, 0), mass)
    for t in range(steps):
        mass = splat(0)
        for s in range(state_count):
            emitted = _mix(emitting, s, density, t)
            store(emission, (t, s), emitted)
            joint = emitted * load(predicted, (t, s))
            store(filtered, (t, s), joint)
            mass += joint
        exponents += exponent(mass)
        store(scales, (t + 1, 0), unscale(mass))
        for s in range(state_count):
            store(predicted, (t + 1, s), _mix(arriving, s, filtered, t) * load(scales, (t + 1, 0)))
    return exponents + log2(mass * unscale(mass))


@kernel
def _backward(leaving: _Sparse, trellis: _Trellis) -> None:
    """Smooth with the forward pass's scales, so that every site's posterior sums to one."""
    _, _, emission, predicted, filtered, future, scales = trellis
    steps, state_count = filtered.shape[:2]
    mass = splat(0)
    for s in range(state_count):
        mass += load(predicted, (steps, s)) * load(future, (steps, s))
    for s in range(state_count):
        store(future, (steps, s), load(future, (steps, s)) * load(scales, (steps, 0)) / mass)
    for t in range(steps - 1, -1, -1):
        for s in range(state_count):
            after = _mix(leaving, s, future, t + 1)
            store(predicted, (t, s), load(predicted, (t, s)) * after)
            store(future, (t, s), after * load(emission, (t, s)) * load(scales, (t, 0)))


@kernel
def _count(leaving: _Sparse, trellis: _Trellis, counts: Doubles) -> None:
    filtered, future = trellis.filtered, trellis.future
    for s in range(len(counts)):
        for entry in range(leaving.starts[s], leaving.starts[s + 1]):
            target, pairs = leaving.columns[entry], splat(0)
            for t in range(len(filtered)):
                pairs += load(filtered, (t, s)) * load(future, (t + 1, target))
            counts[s, target] += total(pairs * leaving.values[entry])


@kernel
def _gather_moments(
    observations: Floats,
    densities: Densities,
    blaming: _Sparse,
    trellis: _Trellis,
    moments: Doubles,
) -> None:
    """Moments are taken about each density's centre, so a narrow class loses no precision."""
    steps, channels = observations.shape[:2]
    centres, predicted, gaussian = densities.centres, trellis.predicted, trellis.gaussian
    weights = _scratch(steps, 2)
    for j in range(len(centres)):
        added = splat(0)
        for t in range(steps):
            weight = _mix(blaming, j, predicted, t) * load(gaussian, (t, j))
            store(weights, (t, 0), weight)
            added += weight
        moments[j, 0, 0] += total(added)
        for d in range(channels):
            added = splat(0)
            for t in range(steps):
                weight = load(weights, (t, 0)) * (load(observations, (t, d)) - centres[j, d])
                store(weights, (t, 1), weight)
                added += weight
            moments[j, d + 1, 0] += total(added)
            for e in range(d + 1):
                added = splat(0)
                for t in range(steps):
                    added += load(weights, (t, 1)) * (load(observations, (t, e)) - centres[j, e])
                moments[j, d + 1, e + 1] += total(added)


@kernel
def _map_classes(
    pixels: Indices, owners: Indices, blaming: _Sparse, trellis: _Trellis, maps: Maps
) -> None:
    steps, classes = len(trellis.filtered), len(maps.log_classes)
    predicted, density = trellis.predicted, trellis.density
    shares = _scratch(steps, classes)
    for t in range(steps):
        mass = splat(0)
        for k in range(classes):
            store(shares, (t, k), mass)
        for j in range(len(owners)):
            share = _mix(blaming, j, predicted, t)
            if not maps.blind:
                share *= load(density, (t, j))
            store(shares, (t, owners[j]), load(shares, (t, owners[j])) + share)
            mass += share
        for k in range(classes):
            store(shares, (t, k), log2(maximum(load(shares, (t, k)) / mass, 1e-30)))
    _scatter(shares, pixels, maps.log_classes)


@kernel
def _map_auxiliary(pixels: Indices, auxiliary: Indices, trellis: _Trellis, maps: Maps) -> None:
    steps, values = len(trellis.filtered), len(maps.auxiliary)
    if values == 0:
        return
    predicted, emission = trellis.predicted, trellis.emission
    shares = _scratch(steps, values)
    for t in range(steps):
        for u in range(values):
            store(shares, (t, u), splat(0))
        for s in range(len(auxiliary)):
            share = load(predicted, (t, s)) * load(emission, (t, s))
            store(shares, (t, auxiliary[s]), load(shares, (t, auxiliary[s])) + share)
    _scatter(shares, pixels, maps.auxiliary)


@kernel
def _scatter(shares: Floats, pixels: Indices, planes: Floats) -> None:
    """Add each site's values to its pixel, a few steps at a time to stay in the cache."""
    steps = len(shares)
    for row in range(len(planes)):
        plane = planes[row]
        for first in range(0, steps, 64):
            for lane in range(LANES):
                start = lane * steps
                last = max(first, min(first + 64, steps, len(pixels) - start))
                for t in range(np.uint64(first), np.uint64(last)):
                    plane[np.uint32(pixels[np.uint64(start) + t])] += shares[t, row, lane]
