"""The sampled sets A and B of Boudaren et al. (ICEIS 2017), whose every hidden value is known."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Doubles, Floats, Labels
from ..methods.chains.scan import scan_order
from ..settings import require_choice, require_whole

SIDE = 64
SITES = SIDE * SIDE

_REGIME_STAYS = 0.998
_REGIME_DELTAS = np.array([0.99, 0.5, 0.01])


class ChainSet(NamedTuple):
    """How one set is sampled.

    Attributes:
        description: The set in a user's words.
        classes: K.
        delta: δ at sites n = 1..N, or None where hidden regimes decide it.
    """

    description: str
    classes: int
    delta: Callable[[Doubles], Doubles] | None


def _rising(sites: Doubles) -> Doubles:
    return sites / SITES


def _waving(sites: Doubles) -> Doubles:
    return 0.75 + np.sin(sites / 5) / 4


SETS = {
    "A": ChainSet("Two classes; δ switches between three regimes", 2, None),
    "B.1": ChainSet("Two classes; δ rises from 0 to 1", 2, _rising),
    "B.2": ChainSet("Two classes; δ swings between 1/2 and 1", 2, _waving),
    "B.3": ChainSet("Three classes; δ rises from 0 to 1", 3, _rising),
    "B.4": ChainSet("Three classes; δ swings between 1/2 and 1", 3, _waving),
}


@dataclass(frozen=True, eq=False)
class SampledSet:
    """One draw of a set. The arrays are all (4096,), or all (64, 64).

    Attributes:
        pixels: What is observed: class k is N(2k, 1).
        truth: The classes.
        delta: δ, the probability that a site keeps the class of the one before it.
        regimes: The hidden regimes of set A; None for the others.
        classes: K.
    """

    pixels: Floats
    truth: Labels
    delta: Floats
    regimes: Labels | None
    classes: int


def sample_set(name: str, seed: int = 0, *, as_image: bool = False) -> SampledSet:
    """Draw one of `SETS` as a signal or, with `as_image`, laid along the Hilbert-Peano scan."""
    require_choice("name", name, SETS)
    random = np.random.default_rng(require_whole("seed", seed, 0))
    _, classes, rule = SETS[name]
    regimes = None
    if rule is None:
        regimes = _walk(np.full(SITES, _REGIME_STAYS), len(_REGIME_DELTAS), random)
        delta = _REGIME_DELTAS[regimes]
    else:
        delta = rule(np.arange(1.0, SITES + 1))
    truth = _walk(delta, classes, random)
    pixels = random.normal(2.0 * truth)
    arrange = _along_scan if as_image else np.asarray
    return SampledSet(
        arrange(pixels.astype(np.float32)),
        arrange(truth),
        arrange(delta.astype(np.float32)),
        None if regimes is None else arrange(regimes),
        classes,
    )


def _walk(stays: Doubles, states: int, random: np.random.Generator) -> Labels:
    """A chain that starts anywhere, stays with probability `stays`, or else moves uniformly."""
    steps = random.integers(1, states, len(stays)) * (random.random(len(stays)) >= stays)
    steps[0] = random.integers(states)
    return (np.cumsum(steps) % states).astype(np.uint8)


def _along_scan(signal: Array) -> Array:
    image = np.empty_like(signal)
    image[scan_order(SIDE, SIDE)] = signal
    return image.reshape(SIDE, SIDE)
