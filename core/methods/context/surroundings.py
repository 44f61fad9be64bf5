"""Describing a pixel by its surroundings, as evidence between its two likeliest classes.

Only those two are compared, so the cost and the number of weights do not grow with K.
"""

from collections.abc import Iterable
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Bools, Floats, Indices
from ...runtime.kernels import kernel
from ...runtime.lanes import LANES, aligned, load, splat, store

_REACH = 10

Filter = dict[tuple[int, ...], float]


class Bank(NamedTuple):
    """Sparse linear filters. Filter f has the taps from `starts[f]` to `starts[f + 1]`."""

    starts: Indices
    offsets: Indices  # (taps, 2) down and across, or (taps, 3) with depth first
    weights: Floats


class Doubts(NamedTuple):
    """The pixels whose two likeliest classes are close, and those classes."""

    pixels: Indices  # (N,) flat and increasing
    firsts: Indices  # (N,)
    seconds: Indices  # (N,)

    def margin(self, planes: Floats) -> Floats:
        """The likeliest class's value less the second's, from `planes` (K, ...)."""
        difference: Floats = planes.take(self._places(self.firsts, planes))
        difference -= planes.take(self._places(self.seconds, planes))
        return difference

    def widen(self, scores: Floats, change: Floats) -> None:
        """Add `change` to each margin in `scores` (K, ...)."""
        _widen(self, change, scores.reshape(len(scores), -1))

    def where(self, chosen: Bools) -> "Doubts":
        """Some of the pixels."""
        places = np.flatnonzero(chosen)
        return Doubts(*(each.take(places) for each in self))

    def _places(self, classes: Indices, planes: Floats) -> Array:
        return classes * np.intp(planes[0].size) + self.pixels


def find_doubts(scores: Floats, valid: Bools, limit: float) -> Doubts:
    """The valid pixels at which the best of `scores` (K, ...) leads by less than `limit`."""
    found = np.empty((3, valid.size), np.int32)
    count = _find_doubts(scores.reshape(len(scores), -1), valid.ravel(), limit, found)
    return Doubts(*found[:, :count])


def filter_doubts(doubts: Doubts, shares: Floats, valid: Bools, bank: Bank, extra: int) -> Floats:
    """(F + `extra`, N): each filter's response to the first class's share less the second's.

    `shares` is (K, ...). Pixels without data count for neither. The extra rows are not filled.
    """
    reach, shape = np.abs(bank.offsets).max(axis=0), np.array(valid.shape)
    # One gap between rows serves both their ends. Before the first and after the last is room too.
    sides = shape + reach
    sides[0] += reach[0] + 2 + LANES // sides[1:].prod()
    strides = np.append(np.cumprod(sides[:0:-1])[::-1], 1).astype(np.int32)
    # Class 0 is subtracted from all, which leaves differences as they are and one plane fewer.
    padded = np.zeros((len(shares) - 1, *sides), np.float32)
    inside = padded[:, reach[0] + 1 :][:, *map(slice, shape)]
    np.subtract(shares[1:], shares[0], out=inside)
    inside *= valid
    places, outer = doubts.pixels + (reach[0] + 1) * strides[0], doubts.pixels
    for axis in range(len(shape) - 1, 0, -1):
        outer = outer // np.int32(shape[axis])
        places += outer * (reach[axis] * strides[axis])
    features = np.empty((len(bank.starts) - 1 + extra, len(places)), np.float32)
    flat_bank = bank._replace(offsets=bank.offsets @ strides)
    responses = aligned(len(shares), len(bank.starts) - 1, LANES)
    responses[0] = 0
    planes, filtered_at = padded.reshape(len(padded), -1), np.full(len(shares), -1)
    _respond(doubts._replace(pixels=places), planes, flat_bank, responses, filtered_at, features)
    return features


def _bank(filters: Iterable[Filter]) -> Bank:
    taps = [
        [(*place, weight / sum(each.values())) for place, weight in each.items()]
        for each in filters
    ]
    table = np.concatenate(taps)
    starts = np.cumsum([0, *map(len, taps)], dtype=np.int32)
    return Bank(starts, table[:, :-1].astype(np.int32), table[:, -1].astype(np.float32))


def _square(radius: int) -> list[tuple[int, ...]]:
    steps = range(-radius, radius + 1)
    return [(down, across) for down in steps for across in steps if down or across]


def _compass(directions: int, distances: Iterable[int]) -> list[list[tuple[int, ...]]]:
    angles: Array = 2 * np.pi * np.arange(directions) / directions
    return [[(round(r * np.sin(a)), round(r * np.cos(a))) for r in distances] for a in angles]


_NEIGHBOURS = [{place: 1.0} for place in _square(2)]
_RAYS = [dict.fromkeys(ray, 1.0) for ray in _compass(16, range(1, 7))]
_ROUND: list[Filter] = [
    {(i, j): np.exp(-(i * i + j * j) / (2 * width**2)) for i, j in _square(2 * width)}
    for width in (1, 2)
]
_FAR = [{place: 1.0} for ray in _compass(8, (3, 6, _REACH)) for place in ray]


class Banks(NamedTuple):
    """The filters of both stages. None sees the pixel itself.

    Attributes:
        noisy: For raw evidence, which needs averaging.
        smooth: For probabilities, which are smooth enough to be sampled.
    """

    noisy: Bank
    smooth: Bank


@cache
def banks_for(step: float | None) -> Banks:
    """For a picture, or for a volume whose planes are `step` pixels apart."""
    if step is None:
        return Banks(_bank(_NEIGHBOURS + _RAYS + _ROUND), _bank(_NEIGHBOURS + _FAR))
    cube = [place for place in product((-1, 0, 1), repeat=3) if any(place)]
    # What thick planes cannot tell is made up for by looking farther within the plane.
    length = 3 if step < 2 else 4
    rays: list[Filter] = [
        {(d * z, d * y, d * x): 1.0 for d in range(1, length + 1) if d * abs(z) * step <= length}
        for z, y, x in cube
    ]
    around = [place for place in product(range(-2, 3), repeat=3) if any(place)]
    weights = np.exp(-np.sum((np.array(around) * (step, 1, 1)) ** 2, axis=1) / 4)
    ball = {place: weight for place, weight in zip(around, weights, strict=True) if weight > 0.1}
    near = [{place: 1.0} for place in cube]
    steps = [(2 * z, 2 * y, 2 * x) for z, y, x in cube if abs(z) + abs(y) + abs(x) < 3]
    far: list[Filter] = [{place: 1.0} for place in steps if abs(place[0]) * step < 4]
    long = [ray for ray in rays if len(ray) > 1]
    return Banks(_bank([*near, *long, ball]), _bank([*near, *far, ball]))


@kernel
def _find_doubts(scores: Floats, valid: Bools, limit: float, found: Indices) -> int:
    """Written without branches, which the processor could not predict."""
    count = np.uint64(0)
    for pixel in range(len(valid)):
        best = np.int64(scores[1, pixel] > scores[0, pixel])
        next_best = 1 - best
        first = max(scores[0, pixel], scores[1, pixel])
        second = min(scores[0, pixel], scores[1, pixel])
        for k in range(2, len(scores)):
            score = scores[k, pixel]
            next_best += (score > second) * (k + (score > first) * (best - k) - next_best)
            best += (score > first) * (k - best)
            first, second = max(first, score), max(second, min(first, score))
        found[0, count], found[1, count], found[2, count] = pixel, best, next_best
        count += np.uint64((first - second < limit) & valid[pixel])
    return int(count)


@kernel
def _widen(doubts: Doubts, change: Floats, scores: Floats) -> None:
    for n in range(len(change)):
        scores[doubts.firsts[n], doubts.pixels[n]] += change[n] / 2
        scores[doubts.seconds[n], doubts.pixels[n]] -= change[n] / 2


@kernel
def _respond(
    doubts: Doubts,
    planes: Floats,
    bank: Bank,
    responses: Floats,
    filtered_at: Array,
    features: Floats,
) -> None:
    """Filter `LANES` pixels at once, from each doubtful one on, for the classes that are asked.

    `responses` (K, F, L) keeps each class's latest, and `filtered_at` (K,) where they start.
    """
    places, firsts, seconds = doubts
    filters = len(bank.starts) - 1
    start = -LANES
    for n in range(len(places)):
        if places[n] >= start + LANES:
            start = places[n]
        for k in (firsts[n], seconds[n]):
            if k > 0 and filtered_at[k] != start:
                filtered_at[k] = start
                for f in range(filters):
                    response = splat(0)
                    for tap in range(np.uint32(bank.starts[f]), np.uint32(bank.starts[f + 1])):
                        response += bank.weights[tap] * load(
                            planes, (k - 1, start + bank.offsets[tap])
                        )
                    store(responses, (k, f), response)
        lane, best, next_best = (
            np.uint32(places[n] - start),
            np.uint32(firsts[n]),
            np.uint32(seconds[n]),
        )
        for f in range(filters):
            features[f, n] = responses[best, f, lane] - responses[next_best, f, lane]
