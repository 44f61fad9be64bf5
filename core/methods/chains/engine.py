"""The forward-backward engine. It knows no model: only states, moves and Gaussian densities.

The recursion is serial along a chain, so the chain is cut into pieces, and a block of `LANES`
pieces advances at once in float32. Each piece takes a message at either end and hands one back;
`inference` carries them across the cuts.

Axes: B blocks, T steps in a piece, S states, R rows of the transition matrix, J densities,
D observed channels, L lanes.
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
from .observing import Densities, Sites, observe

_NOTHING = 1e-36  # starts a sum: LLVM would turn a short loop of zeros into a call to memset


class States(NamedTuple):
    """The hidden chain. States that have the same future share a row, which saves most products."""

    transitions: Floats  # (R, S)
    rows: Indices  # (S,): the row of each state
    densities: Indices  # (S,): the density that it emits
    auxiliary: Indices  # (S,): its value of U


class Spans(NamedTuple):
    """From where to where the transitions are not zero."""

    leaving: Indices  # (R, 2): the states that follow a row
    arriving: Indices  # (S, 2): the rows that lead to a state


class Messages(NamedTuple):
    """What crosses the cuts, for each piece, scaled to sum to one."""

    forward: Floats  # (B, S, L): P(state of the first site after the cut | all before)
    backward: Floats  # (B, S, L): P(all after the cut | state of the first site after it)


class Maps(NamedTuple):
    """Per-pixel outputs, which a sweep adds to. With K = 0 none are made.

    Row 0 of each follows from the others, so it is not written.
    """

    log_odds: Floats  # (K, pixels): log2 of the odds of each class against class 0
    auxiliary: Floats  # (U, pixels): P(u)
    blind: bool  # whether to leave each pixel's own value out of its probabilities


class Trellis(NamedTuple):
    """One block's working arrays."""

    density: Floats  # (T, J, L): of each site's value, up to a factor for each site
    outlier: Floats  # (T, L): the outlier law's part in each of those
    predicted: Floats  # (T + 1, S, L): P(state | all before)
    filtered: Floats  # (T, R, L): P(row | all up to here)
    scales: Floats  # (T + 1, L)
    blind: Floats  # (J, L): the weight of each density at one site, given all the other sites
    shares: Floats  # (T, K + U, L): those of each class and each value of U
    future: Floats  # (S, L): the likelihood of the next site and all after it
    after: Floats  # (R, L): the same, given the row of this site
    sums: Floats  # (R × S + J × (D + 1)², FOLDED): moves less their probabilities, then moments


@kernel
def sweep(
    sites: Sites,
    densities: Densities,
    states: States,
    spans: Spans,
    trellis: Trellis,
    blocks: Indices,
    incoming: Messages,
    outgoing: Messages,
    log_likelihoods: Floats,
    totals: Doubles,
    maps: Maps,
) -> None:
    """Run forward-backward on `blocks`, filling their part of each argument from `outgoing` on.

    `log_likelihoods` (B, L) gets the log2 of each piece's, given its forward message. Block b adds
    its `sums` to row `b * G // B` of `totals`; with G = 0 rows, nothing is counted.
    """
    predicted, future, sums = trellis.predicted, trellis.future, trellis.sums
    for b in blocks:
        for s in range(len(future)):
            store(predicted, (0, s), load(incoming.forward, (b, s)))
            store(future, (s,), load(incoming.backward, (b, s)))
        log_factor = observe(sites, b, densities, trellis.density, trellis.outlier)
        store(log_likelihoods, (b,), log_factor + forward(states, spans.arriving, trellis))
        _start_backward(trellis)
        for t in range(len(trellis.density) - 1, -1, -1):
            _step_backward(t, states, spans.leaving, trellis, len(totals) > 0, len(maps.log_odds))
            if len(totals):
                add_moments(sites.observations, b, t, densities, states, trellis)
            if len(maps.log_odds):
                _find_log_odds(t, densities.owners, trellis, len(maps.log_odds), maps.blind)
        ahead, behind = splat(0), splat(0)
        for s in range(len(future)):
            ahead += load(predicted, (len(predicted) - 1, s))
            behind += load(future, (s,))
        for s in range(len(future)):
            store(outgoing.forward, (b, s), load(predicted, (len(predicted) - 1, s)) / ahead)
            store(outgoing.backward, (b, s), load(future, (s,)) / behind)
        if len(totals):
            hand_in(sums, totals, b * len(totals) // len(sites.observations))
        if len(maps.log_odds):
            _scatter(trellis.shares, sites.pixels, b, maps)


@inlined
def forward(states: States, arriving: Indices, trellis: Trellis) -> Any:
    """Filter along the pieces, rescaling by powers of two; return the log2-likelihood."""
    transitions, rows, emitted, _ = states
    density, _, predicted, filtered, scales = trellis[:5]
    exponents, mass = splat(0), splat(1)
    store(scales, (0,), mass)
    for t in range(len(density)):
        mass = splat(0)
        for r in range(len(transitions)):
            store(filtered, (t, r), splat(_NOTHING))
        for s in range(len(rows)):
            joint = load(density, (t, emitted[s])) * load(predicted, (t, s))
            store(filtered, (t, rows[s]), load(filtered, (t, rows[s])) + joint)
            mass += joint
        exponents += exponent(mass)
        scale = unscale(mass)
        store(scales, (t + 1,), scale)
        for s in range(len(rows)):
            mixed = splat(0)
            # Unsigned indices spare numba's check for negative ones.
            for r in range(np.uint32(arriving[s, 0]), np.uint32(arriving[s, 1])):
                mixed += transitions[r, s] * load(filtered, (t, r))
            store(predicted, (t + 1, s), mixed * scale)
    return exponents + log2(unscale(mass) * mass)


@inlined
def _start_backward(trellis: Trellis) -> None:
    """Scale the backward message so that, with the forward scales, every posterior sums to one."""
    predicted, future, last = trellis.predicted, trellis.future, len(trellis.density)
    mass = splat(0)
    for s in range(len(future)):
        mass += load(predicted, (last, s)) * load(future, (s,))
    for s in range(len(future)):
        store(future, (s,), load(future, (s,)) * load(trellis.scales, (last,)) / mass)


@inlined
def _step_backward(
    t: int, states: States, leaving: Indices, trellis: Trellis, counting: bool, classes: int
) -> None:
    """Bring `future` back to step t, and fill in `blind` and the shares of U there."""
    transitions, rows, emitted, values = states
    density, _, predicted, filtered, scales, blind, shares, future, after, sums = trellis
    for r in range(len(transitions)):
        here, mixed = load(filtered, (t, r)), splat(0)
        for s in range(np.uint32(leaving[r, 0]), np.uint32(leaving[r, 1])):
            ahead = load(future, (s,))
            mixed += transitions[r, s] * ahead
            if counting:
                add_products(sums, (r * len(rows) + s,), here, ahead)
        store(after, (r,), mixed)
    for j in range(len(blind)):
        store(blind, (j,), splat(_NOTHING))
    for u in range(classes, shares.shape[1]):
        store(shares, (t, u), splat(_NOTHING))
    scale = load(scales, (t,))
    for s in range(len(rows)):
        later, own = load(after, (rows[s],)), load(density, (t, emitted[s]))
        others = later * load(predicted, (t, s))
        store(blind, (emitted[s],), load(blind, (emitted[s],)) + others)
        store(future, (s,), later * own * scale)
        if shares.shape[1] > classes:
            at = (t, classes + values[s])
            store(shares, at, load(shares, at) + others * own)


@inlined
def add_moments(
    observations: Floats, b: int, t: int, densities: Densities, states: States, trellis: Trellis
) -> None:
    """Add to each density's sums the lower triangle of weight × v v', with v = (1, y − centre).

    Moments are taken about each density's centre, so a narrow class loses no precision.
    """
    centres, sums = densities.centres, trellis.sums
    size = centres.shape[1] + 1
    for j in range(len(centres)):
        gaussian = maximum(load(trellis.density, (t, j)) - load(trellis.outlier, (t,)), 0)
        weight = load(trellis.blind, (j,)) * gaussian
        corner = states.transitions.size + j * size * size
        add_products(sums, (corner,), weight, 1)
        for d in range(size - 1):
            deviation = load(observations, (b, t, d)) - centres[j, d]
            row, weighted = corner + (d + 1) * size, weight * deviation
            add_products(sums, (row,), weight, deviation)
            add_products(sums, (row + d + 1,), weighted, deviation)
            for e in range(d):
                other = load(observations, (b, t, e)) - centres[j, e]
                add_products(sums, (row + e + 1,), weighted, other)


@inlined
def hand_in(sums: Floats, totals: Doubles, group: int) -> None:
    """Move the block's sums into one row of `totals`."""
    for entry in range(len(sums)):
        added = 0.0
        for lane in range(FOLDED):
            added += sums[entry, lane]
            sums[entry, lane] = 0
        totals[group, entry] += added


@inlined
def _find_log_odds(t: int, owners: Indices, trellis: Trellis, classes: int, blind: bool) -> None:
    shares = trellis.shares
    for k in range(classes):
        store(shares, (t, k), splat(1e-30))
    for j in range(len(owners)):
        share = load(trellis.blind, (j,))
        if not blind:
            share *= load(trellis.density, (t, j))
        store(shares, (t, owners[j]), load(shares, (t, owners[j])) + share)
    for k in range(1, classes):
        odds = minimum(maximum(load(shares, (t, k)) / load(shares, (t, 0)), 1e-36), 1e36)
        store(shares, (t, k), log2(odds))


@inlined
def _scatter(shares: Floats, pixels: Indices, b: int, maps: Maps) -> None:
    """Add each site's shares to its pixel, a few steps at a time to stay in the cache."""
    steps, classes = len(shares), len(maps.log_odds)
    for row in range(1, shares.shape[1]):
        if row == classes:
            continue
        plane = maps.log_odds[row] if row < classes else maps.auxiliary[row - classes]
        for first in range(0, steps, 128):
            for lane in range(LANES):
                start = (b * LANES + lane) * steps
                last = max(first, min(first + 128, min(steps, len(pixels) - start)))
                for t in range(np.uint64(first), np.uint64(last)):
                    plane[np.uint32(pixels[np.uint64(start) + t])] += shares[t, row, lane]
