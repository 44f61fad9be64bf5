"""Context learned on the image itself, on top of a chain under white noise.

A scan sees two of a pixel's neighbours; two small networks learn what the others add.

1. The *blind* stage corrects the chain's prior for a pixel from the evidence around it. It never
   sees the pixel itself, so it can be fitted with no labels, by how well it predicts that pixel.
2. The *rehearsed* stage corrects the result from the results around it. It is fitted where the
   truth is known: on the first stage's labels, under fresh noise drawn from the fitted model.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Floats, Labels
from ..chains.backing import ChainBacked
from ..chains.chain import sticky
from ..chains.decoding import ChainClassifier
from ..chains.hmc import HiddenChain
from ..classifier import Classifier, Posterior
from ..probabilities import most_probable, softmax
from ..scene import Scene
from ..tiles import Tile, crop
from ..work import Work
from .referee import Referee, train
from .surroundings import NOISY_BANK, SMOOTH_BANK, Contests, filter_contests, find_contests

# Leads, in bits, beyond which a pixel is not in doubt and each stage leaves it alone.
_BLIND_DOUBT, _REHEARSED_DOUBT = 6.0, 4.0
_SETTLED = 7.0  # nor is a pixel whose own value brings its lead up to this
_REHEARSED_PIXELS, _MOST_REHEARSALS = 1 << 19, 4
_CERTAIN = np.float32(30)

_Examples = tuple[Floats, Floats, Floats]  # features, leads and evidence, as `train` takes them


class _Reading(NamedTuple):
    """A piece of image as the chain and the noise see it. Scores are log2, (K, H, W)."""

    scene: Scene
    prior: Floats  # of each class, given the other pixels
    evidence: Floats  # the likelihood of each class
    auxiliary: Floats


@dataclass(frozen=True, eq=False)
class LearnedContext(ChainBacked):
    """The chain's decision, corrected where it is in doubt."""

    blind: Referee
    rehearsed: Referee

    def decode(self, scene: Scene, work: Work) -> Posterior:
        scene = self.chain.prepare(scene, work.part(0, 0.1))
        probabilities = np.empty((len(self.chain.noise.means), *scene.valid.shape), np.float32)
        auxiliary = np.empty(scene.valid.shape, np.uint8)

        def fill(tile: Tile) -> None:
            reading = _read(self.chain, crop(scene, tile.window))
            scores = _blind_scores(self.blind, reading)
            contests, features = _rehearsed_features(reading, scores)
            contests.widen(scores, self.rehearsed.corrections(features))
            probabilities[:, *tile.core] = softmax(scores, 2)[:, *tile.inner]
            auxiliary[tile.core] = most_probable(reading.auxiliary[:, *tile.inner])

        work.part(0.1, 1).map(fill, self.chain.tiles(scene.valid.shape))
        return Posterior(probabilities, auxiliary)

    def describe(self) -> str:
        return f"{self.chain.describe()}, context learned from the image"


def learn_context(chain: ChainClassifier, prepared: Scene, seed: int, work: Work) -> Classifier:
    """Fit both stages to `prepared`, a part of the scene on the chain's scale and evenly lit."""
    pieces = [crop(prepared, tile.window) for tile in chain.tiles(prepared.valid.shape)]
    readings = work.part(0, 0.2).map(lambda piece: _read(chain, piece), pieces)
    rng = np.random.default_rng(seed)
    blind = _train_on(work.part(0.2, 0.3).map(_blind_examples, readings), rng)
    truths = work.part(0.5, 0.55).map(
        lambda each: most_probable(_blind_scores(blind, each)), readings
    )
    times = min(max(round(_REHEARSED_PIXELS / prepared.valid.size), 1), _MOST_REHEARSALS)
    streams = rng.spawn(times * len(pieces))
    stagings = list(zip(times * pieces, times * truths, streams, strict=True))
    examples = work.part(0.55, 0.8).map(lambda each: _rehearse(chain, blind, *each), stagings)
    return LearnedContext(chain, blind, _train_on(examples, rng))


def _train_on(examples: list[_Examples], rng: np.random.Generator) -> Referee:
    features, leads, evidence = (np.concatenate(each) for each in zip(*examples, strict=True))
    return train(features, leads, evidence, rng)


def _blind_examples(reading: _Reading) -> _Examples:
    contests = find_contests(reading.prior, reading.scene.valid, _BLIND_DOUBT)
    leads, evidence = contests.lead(reading.prior), contests.lead(reading.evidence)
    return _blind_features(reading, contests), leads, evidence


def _rehearse(
    chain: ChainClassifier, blind: Referee, scene: Scene, truth: Labels, rng: np.random.Generator
) -> _Examples:
    """Examples for the second stage, from a noisy image whose `truth` is known."""
    reading = _read(chain, replace(scene, values=chain.noise.draw(truth, rng), scribbles=None))
    scores = _blind_scores(blind, reading)
    contests, features = _rehearsed_features(reading, scores)
    right = truth.ravel()[contests.pixels]
    verdicts = _CERTAIN * (right == contests.leaders) - _CERTAIN * (right == contests.rivals)
    return features, contests.lead(scores), verdicts


def _read(chain: ChainClassifier, scene: Scene) -> _Reading:
    maps = chain.scan_maps(scene, Work(), blind=True)
    classes = len(maps.log_odds)
    # A chain with no memory has the likelihood for its posterior.
    forgetful = replace(chain, chain=HiddenChain(sticky(classes, 1 / classes)), scans=1)
    evidence = forgetful.scan_maps(scene, Work()).log_odds
    return _Reading(scene, maps.log_odds, evidence, maps.auxiliary)


def _blind_features(reading: _Reading, contests: Contests) -> Floats:
    # Square roots of the likelihoods keep one wild neighbour from deciding an average.
    shares = softmax(reading.evidence, 2**0.5)
    features = filter_contests(contests, shares, reading.scene.valid, NOISY_BANK, 3)
    _add_own(features, contests, contests.lead(reading.prior))
    return features


def _blind_scores(blind: Referee, reading: _Reading) -> Floats:
    scores = reading.prior + reading.evidence
    contests = find_contests(reading.prior, reading.scene.valid, _BLIND_DOUBT)
    contests = contests.where(contests.lead(scores) < _SETTLED)
    contests.widen(scores, blind.corrections(_blind_features(reading, contests)))
    return scores


def _rehearsed_features(reading: _Reading, scores: Floats) -> tuple[Contests, Floats]:
    contests = find_contests(scores, reading.scene.valid, _REHEARSED_DOUBT)
    features = filter_contests(contests, softmax(scores, 2), reading.scene.valid, SMOOTH_BANK, 4)
    features[:, -4] = contests.lead(reading.evidence).clip(-12, 12) / 4
    _add_own(features, contests, contests.lead(scores))
    return contests, features


def _add_own(features: Floats, contests: Contests, leads: Array) -> None:
    """The last three features: the lead so far, whether the leader is the brighter class, and 1."""
    features[:, -3] = leads / 4
    features[:, -2] = np.sign(contests.leaders - contests.rivals)
    features[:, -1] = 1
