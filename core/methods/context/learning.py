"""Context learned on the image itself, on top of a chain under white noise.

A scan sees two of a pixel's neighbours; two small networks learn what the others add.

1. The *blind-spot* stage corrects the chain's prior for a pixel from the evidence around it. It
   never sees the pixel itself, so it is fitted with no labels, by how well it predicts that pixel.
2. The *bootstrap* stage corrects the result from the results around it. It is fitted where the
   truth is known: on the first stage's labels, under fresh noise drawn from the fitted model.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

import numpy as np

from ...arrays import NO_LABEL, Array, Floats, Labels
from ...files.stored.tags import stored
from ...grid import Grid
from ...numerics.perceptron import Perceptron, Schedule, train
from ...numerics.probabilities import most_probable, softmax
from ...numerics.sampling import Sampler
from ...runtime.blocks import Cutting
from ...runtime.scene import Scene
from ...runtime.work import in_parallel
from ..chains.backing import ChainBacked
from ..chains.chain import sticky
from ..chains.decoding import ChainClassifier
from ..chains.hmc import HiddenChain
from ..classifier import Posterior
from .surroundings import Banks, Doubts, banks_for, filter_doubts, find_doubts

_WINDOW_SIDE, _SAMPLE_PIXELS = 96, 1 << 18  # many small windows meet more kinds of edge
_BOOTSTRAP_PIXELS, _MOST_DRAWS = 1 << 19, 4
_SCHEDULE = Schedule(units=64, rectified=False, steps=3000, passes=16, rate=0.01, decay=0)
_DEEP_SCHEDULE = _SCHEDULE._replace(steps=8000, rate=0.005)  # a volume has more kinds of edge
_THICK_BLOCKS = Cutting(96, 5, alike=True, axes=3)  # around a chain that goes plane by plane
_AT_ONCE = 1 << 15  # doubts whose features are held together
_CERTAIN = np.float32(30)

_Examples = tuple[Floats, Floats, Floats]  # features, the margin so far, and the evidence for it
_Features = Callable[[Doubts], Floats]


@stored("context margins")
@dataclass(frozen=True)
class Margins:
    """The margins, in bits, beyond which a pixel is not in doubt and a stage leaves it alone.

    Attributes:
        prior: Of the chain's prior, for the blind-spot stage.
        settled: Of that and the pixel's own value together, for the same stage.
        result: Of that stage's result, for the bootstrap stage.
    """

    prior: float = 6.0
    settled: float = 7.0
    result: float = 4.0


class _ChainScores(NamedTuple):
    """A block as the chain and the noise see it. Scores are log2, (K, ...)."""

    scene: Scene
    prior: Floats  # of each class, given the other pixels
    evidence: Floats  # the likelihood of each class
    auxiliary: Floats
    banks: Banks


@stored("learned context")
@dataclass(frozen=True, eq=False)
class LearnedContext(ChainBacked):
    """The chain's decision, corrected where it is in doubt.

    Attributes:
        step: The distance between planes, in pixels, if it looks at their neighbours in depth.
    """

    blind_spot: Perceptron
    bootstrap: Perceptron
    margins: Margins
    step: Annotated[float, "positive"] | None = None

    def __post_init__(self) -> None:
        self.blind_spot.require(len(banks_for(self.step).noisy.starts) + 1, 1)
        self.bootstrap.require(len(banks_for(self.step).smooth.starts) + 2, 1)
        if self.chain.noise.lagged:
            raise ValueError("learned context must have white noise")

    def cut(self, grid: Grid) -> Cutting:
        own = self.step is None or self.chain.cutting.axes == 3
        return self.chain.cutting if own else _THICK_BLOCKS

    def look(self, sampler: Sampler) -> "LearnedContext":
        return replace(self, chain=self.chain.look(sampler))

    def decode(self, scene: Scene, auxiliary: bool) -> Posterior:
        block = _chain_scores(self.chain, self.step, self.chain.prepare(scene), auxiliary)
        scores = _first_scores(self.blind_spot, self.margins, block)
        doubts = find_doubts(scores, scene.valid, self.margins.result)
        _correct(scores, doubts, self.bootstrap, _bootstrap_features(block, scores))
        return Posterior(scores, most_probable(block.auxiliary) if auxiliary else None)

    def describe(self) -> str:
        return f"{self.chain.describe()}, context learned from the image"


def learn_context(chain: ChainClassifier, sampler: Sampler, seed: int) -> LearnedContext:
    """Fit both stages to windows of the image."""
    step = max(1.0, sampler.grid.depth_step) if sampler.grid.is_volume else None
    more, schedule = (1, _SCHEDULE) if step is None else (2, _DEEP_SCHEDULE)
    windows, margins = chain.prepare(sampler.blocks(_WINDOW_SIDE, more * _SAMPLE_PIXELS)), Margins()
    if step is None:
        windows = _mosaic(windows)
        pieces = [windows.crop(each.window) for each in chain.cutting.blocks(windows.valid.shape)]
    else:
        pieces = windows.planes()
    blocks = in_parallel(lambda piece: _chain_scores(chain, step, piece), pieces)
    rng = np.random.default_rng(seed)

    def first_examples(block: _ChainScores) -> _Examples:
        doubts = find_doubts(block.prior, block.scene.valid, margins.prior)
        return (
            _blind_spot_features(block)(doubts),
            doubts.margin(block.prior),
            doubts.margin(block.evidence),
        )

    blind_spot = _train_on(in_parallel(first_examples, blocks), schedule, rng)
    truths = in_parallel(
        lambda each: most_probable(_first_scores(blind_spot, margins, each)), blocks
    )

    def second_examples(draw: tuple[Scene, Labels, np.random.Generator]) -> _Examples:
        scene, truth, stream = draw
        block = _chain_scores(
            chain, step, scene.unpainted().with_values(chain.noise.draw(truth, stream))
        )
        scores = _first_scores(blind_spot, margins, block)
        doubts = find_doubts(scores, block.scene.valid, margins.result)
        features = _bootstrap_features(block, scores)(doubts)
        right = truth.ravel()[doubts.pixels]
        verdicts = _CERTAIN * (right == doubts.firsts) - _CERTAIN * (right == doubts.seconds)
        return features, doubts.margin(scores), verdicts

    times = min(max(round(more * _BOOTSTRAP_PIXELS / windows.valid.size), 1), _MOST_DRAWS)
    draws = list(zip(times * pieces, times * truths, rng.spawn(times * len(pieces)), strict=True))
    return LearnedContext(
        chain,
        blind_spot,
        _train_on(in_parallel(second_examples, draws), schedule, rng),
        margins,
        step,
    )


def _mosaic(windows: Scene) -> Scene:
    """All in one plane, a pixel apart, which is quicker to decode than many small ones."""
    if (count := len(windows.valid)) == 1:
        return windows
    across = math.isqrt(count)

    def joined(planes: Array, fill: int) -> Array:
        widths = [(0, 0)] * (planes.ndim - 3) + [(0, -count % across), (0, 1), (0, 1)]
        *first, _, height, width = (padded := np.pad(planes, widths, constant_values=fill)).shape
        rows = padded.reshape(*first, -1, across, height, width).swapaxes(-3, -2)
        return rows.reshape(*first, 1, -1, across * width)

    strokes = None if windows.scribbles is None else joined(windows.scribbles, NO_LABEL)
    values, valid = joined(windows.values, 0), joined(windows.valid, 0)
    return Scene(values, valid, strokes, windows.grid, windows.corners[:1])


def _train_on(
    examples: list[_Examples], schedule: Schedule, rng: np.random.Generator
) -> Perceptron:
    features, priors, evidence = (np.hstack(each) for each in zip(*examples, strict=True))
    likelihoods = np.array([np.ones_like(evidence), np.exp2(evidence.clip(-_CERTAIN, _CERTAIN))])
    return train(features, priors[None], likelihoods, schedule, rng)


def _chain_scores(
    chain: ChainClassifier, step: float | None, scene: Scene, auxiliary: bool = False
) -> _ChainScores:
    maps = chain.scan_maps(scene, auxiliary, blind=True)
    classes = len(maps.log_odds)
    # A chain with no memory has the likelihood for its posterior.
    forgetful = replace(chain, chain=HiddenChain(sticky(classes, 1 / classes)), scans=1)
    return _ChainScores(
        scene, maps.log_odds, forgetful.scan_maps(scene).log_odds, maps.auxiliary, banks_for(step)
    )


def _blind_spot_features(block: _ChainScores) -> _Features:
    # Square roots of the likelihoods keep one wild neighbour from deciding an average.
    shares = softmax(block.evidence, 2**0.5)

    def features(doubts: Doubts) -> Floats:
        found = filter_doubts(doubts, shares, block.scene.valid, block.banks.noisy, 2)
        return _with_own(found, doubts, block.prior)

    return features


def _first_scores(blind_spot: Perceptron, margins: Margins, block: _ChainScores) -> Floats:
    scores = block.prior + block.evidence
    doubts = find_doubts(block.prior, block.scene.valid, margins.prior)
    doubts = doubts.where(doubts.margin(scores) < margins.settled)
    _correct(scores, doubts, blind_spot, _blind_spot_features(block))
    return scores


def _bootstrap_features(block: _ChainScores, scores: Floats) -> _Features:
    shares = softmax(scores, 2)

    def features(doubts: Doubts) -> Floats:
        found = filter_doubts(doubts, shares, block.scene.valid, block.banks.smooth, 3)
        found[-3] = doubts.margin(block.evidence).clip(-12, 12) / 4
        return _with_own(found, doubts, scores)

    return features


def _correct(scores: Floats, doubts: Doubts, stage: Perceptron, features: _Features) -> None:
    for first in range(0, len(doubts.pixels), _AT_ONCE):
        some = Doubts(*(each[first : first + _AT_ONCE] for each in doubts))
        some.widen(scores, stage.log_odds(features(some))[0])


def _with_own(features: Floats, doubts: Doubts, scores: Floats) -> Floats:
    """The last two features: the margin so far, and whether the likelier class is the brighter."""
    features[-2] = doubts.margin(scores) / 4
    features[-1] = np.sign(doubts.firsts - doubts.seconds)
    return features
