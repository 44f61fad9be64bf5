"""The forward-backward engine. It knows no model: only states, weights and Gaussian densities.

The recursion is serial along a chain, so the chain is cut into pieces, and a block of `LANES`
pieces advances at once in float32. Each piece takes a message at either end and hands one back;
`inference` carries them across the cuts.

Axes: B blocks, T steps in a piece, S states, J densities, D observed channels, L lanes.
"""

from typing import Any, NamedTuple

import numpy as np

from ...arrays import Doubles, Floats, Indices
from ...runtime.kernels import inlined, kernel
from ...runtime.lanes import (
    FOLDED,
    LANES,
    add_products,
    exponent,
    load,
    log2,
    maximum,
    minimum,
    splat,
    store,
    unscale,
)
from .observing import Densities, Evidence, Sites, observe


class States(NamedTuple):
    """The hidden chain."""

    transitions: Floats  # (S, S)
    weights: Floats  # (S, J): how much each density counts in each state
    auxiliary: Indices  # (S,): the value of U in each state


class Messages(NamedTuple):
    """What crosses the cuts, for each piece, scaled to sum to one."""

    forward: Floats  # (B, S, L): P(state of the first site after the cut | all before)
    backward: Floats  # (B, S, L): P(all after the cut | state of the first site after it)


class Totals(NamedTuple):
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
    emitted_by: _Sparse  # the states of each density
    auxiliary: Indices


class _Trellis(NamedTuple):
    """One block's working arrays. Little is kept for every step, as the cache sets the pace."""

    evidence: Evidence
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
    totals: Totals,
    maps: Maps,
) -> None:
    """Run forward-backward on `blocks`, filling their part of `outgoing`, `totals` and `maps`."""
    block_count, steps = sites.observations.shape[:2]
    state_count, density_count = states.weights.shape
    links = _Links(
        _sparse(states.transitions, False),
        _sparse(states.transitions, True),
        _sparse(states.weights, False),
        _sparse(states.weights, True),
        states.auxiliary,
    )
    evidence = Evidence(
        _scratch(steps, density_count),
        _scratch(steps, density_count),
        _scratch(steps, 1),
        _scratch(1, 1),
    )
    trellis = _Trellis(
        evidence,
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
        log_factor = observe(sites, b, densities, evidence)
        store(totals.log_likelihoods, (b,), log_factor + _forward(links, trellis))
        pairs = _sums(int(links.leaving.starts[state_count]) if len(totals.counts) else 0)
        _backward(links, trellis, pairs)
        _hand_back(trellis.predicted[steps], outgoing.forward[b])
        _hand_back(trellis.future[0], outgoing.backward[b])
        if len(totals.counts):
            group = b * len(totals.counts) // block_count
            _add_counts(links.leaving, pairs, totals.counts[group])
            _add_moments(sites.observations[b], densities.centres, trellis, totals.moments[group])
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
def _forward(links: _Links, trellis: _Trellis) -> Any:
    """Filter along the pieces, rescaling by powers of two; return the log2-likelihood."""
    arriving, emitting = links.arriving, links.emitting
    density, predicted = trellis.evidence.density, trellis.predicted
    scales, filtered = trellis.scales, trellis.current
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
    leaving, _, emitting, emitted_by, values = links
    evidence, predicted, scales, blind, auxiliary, future, others = trellis
    density = evidence.density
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
            store(blind, (t, j), _mix(emitted_by, j, others, 0))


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
    blind, gaussian, size = trellis.blind, trellis.evidence.gaussian, channels + 1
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
    blind, density, classes = trellis.blind, trellis.evidence.density, len(maps.log_odds)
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
