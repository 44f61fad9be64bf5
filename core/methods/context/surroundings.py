"""Describing a pixel by its surroundings, as evidence between its two likeliest classes.

Only those two are compared, so the cost and the number of weights do not grow with K.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Bools, Floats, Indices
from ...runtime.kernels import kernel
from ...runtime.lanes import LANES, load, splat, store

REACH = 10
"""No filter looks farther than this many pixels."""

Filter = dict[tuple[int, int], float]


class Bank(NamedTuple):
    """Sparse linear filters. Filter f has the taps from `starts[f]` to `starts[f + 1]`."""

    starts: Indices
    offsets: Indices  # (taps, 2): down and across
    weights: Floats


class Doubts(NamedTuple):
    """The pixels whose two likeliest classes are close, and those classes."""

    pixels: Indices  # (N,) flat and increasing
    firsts: Indices  # (N,)
    seconds: Indices  # (N,)

    def margin(self, planes: Floats) -> Floats:
        """The likeliest class's value less the second's, from `planes` (K, H, W)."""
        difference: Floats = planes.take(self._places(self.firsts, planes))
        difference -= planes.take(self._places(self.seconds, planes))
        return difference

    def widen(self, scores: Floats, change: Floats) -> None:
        """Add `change` to each margin in `scores` (K, H, W)."""
        _widen(self, change, scores.reshape(len(scores), -1))

    def where(self, chosen: Bools) -> "Doubts":
        """Some of the pixels."""
        places = np.flatnonzero(chosen)
        return Doubts(*(each.take(places) for each in self))

    def _places(self, classes: Indices, planes: Floats) -> Array:
        return classes * np.intp(planes[0].size) + self.pixels


def find_doubts(scores: Floats, valid: Bools, limit: float) -> Doubts:
    """The valid pixels at which the best of `scores` (K, H, W) leads by less than `limit`."""
    found = np.empty((3, valid.size), np.int32)
    count = _find_doubts(scores.reshape(len(scores), -1), valid.ravel(), limit, found)
    return Doubts(*found[:, :count])


def filter_doubts(doubts: Doubts, shares: Floats, valid: Bools, bank: Bank, extra: int) -> Floats:
    """(F + `extra`, N): each filter's response to the first class's share less the second's.

    `shares` is (K, H, W). Pixels without data count for neither. The extra rows are not filled.
    """
    classes, height, width = shares.shape
    stride = width + REACH
    # Class 0 is subtracted from all, which leaves differences as they are and one plane fewer.
    padded = np.zeros((classes - 1, height + 2 * REACH + 2 + LANES // stride, stride), np.float32)
    inside = padded[:, REACH + 1 : REACH + 1 + height, :width]
    np.subtract(shares[1:], shares[0], out=inside)
    inside *= valid
    places = doubts.pixels + doubts.pixels // width * REACH + (REACH + 1) * stride
    features = np.empty((len(bank.starts) - 1 + extra, len(places)), np.float32)
    flat_bank = bank._replace(offsets=bank.offsets @ np.array([stride, 1], np.int32))
    _respond(doubts._replace(pixels=places), padded.reshape(classes - 1, -1), flat_bank, features)
    return features


def _bank(filters: Iterable[Filter]) -> Bank:
    taps = [
        [(*place, weight / sum(each.values())) for place, weight in each.items()]
        for each in filters
    ]
    table = np.concatenate(taps)
    starts = np.cumsum([0, *map(len, taps)], dtype=np.int32)
    return Bank(starts, table[:, :2].astype(np.int32), table[:, 2].astype(np.float32))


def _square(radius: int) -> list[tuple[int, int]]:
    steps = range(-radius, radius + 1)
    return [(down, across) for down in steps for across in steps if down or across]


def _compass(directions: int, distances: Iterable[int]) -> list[list[tuple[int, int]]]:
    angles: Array = 2 * np.pi * np.arange(directions) / directions
    return [[(round(r * np.sin(a)), round(r * np.cos(a))) for r in distances] for a in angles]


_NEIGHBOURS = [{place: 1.0} for place in _square(2)]
_RAYS = [dict.fromkeys(ray, 1.0) for ray in _compass(16, range(1, 7))]
_ROUND = [
    {(i, j): np.exp(-(i * i + j * j) / (2 * width**2)) for i, j in _square(2 * width)}
    for width in (1, 2)
]
_FAR = [{place: 1.0} for ray in _compass(8, (3, 6, REACH)) for place in ray]

NOISY_BANK = _bank(_NEIGHBOURS + _RAYS + _ROUND)
"""For raw evidence, which needs averaging. No filter sees the pixel itself."""

SMOOTH_BANK = _bank(_NEIGHBOURS + _FAR)
"""For probabilities, which are smooth enough to be sampled."""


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
def _respond(doubts: Doubts, planes: Floats, bank: Bank, features: Floats) -> None:
    """Filter `LANES` pixels at once, from each doubtful one on, for the classes that are asked."""
    places, firsts, seconds = doubts
    filters = len(bank.starts) - 1
    responses = np.empty((len(planes) + 1, filters, LANES), np.float32)
    filtered_at = np.empty(len(planes) + 1, np.int64)
    for k in range(len(filtered_at)):
        filtered_at[k] = -1
    for f in range(filters):
        store(responses, (0, f), splat(0))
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
