"""Mending a result where a few strokes contradict it, and wherever the image looks the same."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Array, Floats
from ...files.stored.tags import stored
from ...grid import Grid
from ...numerics.perceptron import Perceptron, Schedule, train
from ...numerics.probabilities import softmax
from ...numerics.sampling import Painted, Sampler
from ...runtime.blocks import Block, Cutting, Window, map_blocks
from ...runtime.scene import Scene
from ..classifier import Classifier, Posterior, Wrapper
from .appearance import FEATURE_BLOCKS
from .features import ENERGIES, HALO, LEVELS, Components, step_of

_EXAMPLES = 16_384
_SCHEDULE = Schedule(units=32, rectified=True, steps=1000, passes=4, rate=0.02, decay=1e-4)
_FINE_LEVELS = np.arange(1, 4)  # the levels by which pixels are alike: the three finest blurs
# In each feature's deviations over the image: how far "alike" reaches, and the noise added to it.
_REACH, _JITTER = 0.3, 0.25
_STEEPNESS, _FLAT = ENERGIES.start + 3, 0.5  # a feature, and the most of it away from edges
_SURER = 1.25  # where the base is so much surer than at the strokes, it is left alone
_LARGEST_KIND = 0.5  # of the class that it was mistaken for


@stored("corrected")
@dataclass(frozen=True, eq=False)
class Corrected(Wrapper):
    """Adds a learned correction to the log-odds of `base`.

    Attributes:
        surest: No class starts more bits than this behind the best, so strokes can overrule it.
    """

    base: Classifier
    components: Components
    perceptron: Perceptron
    surest: float = 8.0

    def __post_init__(self) -> None:
        self.perceptron.require(self.components.feature_count + self.classes, self.classes - 1)

    @property
    def classes(self) -> int:
        """K."""
        return len(self.perceptron.output.T) + 1

    @property
    def wrapped(self) -> Classifier:
        return self.base

    @property
    def turned(self) -> bool:
        return self.base.turned

    def cut(self, grid: Grid) -> Cutting:
        return self.base.cut(grid).reaching(HALO)

    def uses_depth(self, grid: Grid) -> bool:
        return self.base.uses_depth(grid)

    def look(self, sampler: Sampler) -> "Corrected":
        return replace(self, base=self.base.look(sampler))

    def maker_of(self, name: str) -> Classifier | None:
        return self.base.maker_of(name) if name in ("auxiliary", "weakening") else self

    def decode(self, scene: Scene, auxiliary: bool) -> Posterior:
        scores = _first_scores(self.base, scene, self.surest)

        def correct(block: Block) -> list[Floats]:
            inputs = np.concatenate(
                [self.components.features(scene, block.window), scores[:, *block.window]]
            )
            return [self.perceptron.log_odds(inputs)]

        map_blocks(
            correct,
            FEATURE_BLOCKS.blocks(scene.valid.shape),
            [changes := np.empty_like(scores[1:])],
        )
        scores[1:] += changes
        return Posterior(scores)

    def describe(self) -> str:
        return f"{self.base.describe()}, corrected by the strokes"


class Comparison:
    """What a classifier makes of the painted pixels, and of ordinary ones, when shown no strokes.

    The sampler must hold the image in the pose that the classifier takes.

    Attributes:
        at_strokes, elsewhere: (K, N) each class's score, up to 0 for the best.
    """

    def __init__(self, base: Classifier, sampler: Sampler, painted: Painted, classes: int) -> None:
        self._base, self.painted = base, painted
        ordinary, seeing = sampler.scattered(_EXAMPLES), base.look(sampler)
        cutting = base.cut(sampler.grid)
        step = step_of(sampler.grid) if cutting.axes == 3 else None
        self._components = Components.of(sampler.pixels(4096), step)
        places = np.hstack([painted.places, ordinary])

        def measure(scene: Scene, at: Window) -> Floats:
            scores = _first_scores(seeing, scene, np.inf)[:, *at]
            return np.concatenate([self._components.features_at(scene, at), scores])

        cutting = cutting.reaching(HALO) if step else cutting
        found = sampler.evaluate(measure, places, replace(cutting, side=min(cutting.side, 1024)))
        self._features, self._scores = found[:-classes], found[-classes:]
        self.at_strokes, self.elsewhere = np.split(self._scores, [len(painted.marks)], axis=1)

    def corrected(self, share: float, seed: int) -> Corrected:
        """Learn from the strokes as this `share` of the examples, from their like, and the base."""
        rng, marks, classes = np.random.default_rng(seed), self.painted.marks, len(self._scores)
        scores = self._scores.clip(-Corrected.surest)
        inputs = np.vstack([self._features, scores])
        usual = inputs[:, len(marks) :]
        centre, scale = usual.mean(axis=1), usual.std(axis=1) + 1e-3
        inputs = (inputs - centre[:, None]) / scale[:, None]
        labels = (softmax(scores, 2).cumsum(axis=0) < rng.random(scores.shape[1])).sum(axis=0)
        labels[: len(marks)] = marks
        for right, alike in self._like_the_strokes(inputs):
            labels[alike] = right
        # Pixels that the base gets wrong are why the user painted.
        chances = 0.1 + (self.at_strokes.argmax(axis=0) != marks)
        stroked = rng.choice(len(marks), round(share * _EXAMPLES), p=chances / chances.sum())
        chosen = np.append(stroked, rng.integers(len(marks), len(labels), _EXAMPLES))
        inputs = inputs[:, chosen]
        inputs += _JITTER * rng.standard_normal(inputs.shape, np.float32)
        targets: Array = np.equal.outer(range(classes), labels[chosen].clip(max=classes - 1))
        learned = train(inputs, (scores[1:] - scores[0])[:, chosen], targets, _SCHEDULE, rng)
        return Corrected(self._base, self._components, learned.after(np.diag(1 / scale), centre))

    def _like_the_strokes(self, inputs: Floats) -> Iterator[tuple[int, Array]]:
        """For each kind of mistake that is painted over: the right class, and its other pixels.

        They look like the painted ones, or lie between those and the right class, as their rims
        do. Strokes on edges show no kind, nor do strokes that look like most of the wrong class.
        """
        marks, found = self.painted.marks, self._scores.argmax(axis=0)
        firsts = np.append(0, np.arange(ENERGIES.stop, len(self._features), LEVELS.stop))
        painted, ordinary = np.split(
            inputs[(firsts[:, None] + _FINE_LEVELS).ravel()].T, [len(marks)]
        )
        at_strokes, elsewhere = np.split(found, [len(marks)])
        flat = inputs[_STEEPNESS, : len(marks)] < _FLAT
        for wrong, right in np.unique([at_strokes, marks], axis=1).T:
            shown = (at_strokes == wrong) & (marks == right)
            if wrong == right or flat[shown].mean() < 0.5 or not (elsewhere == right).any():
                continue
            start, pixels = (
                np.median(painted[shown & flat], axis=0),
                np.flatnonzero(elsewhere == wrong),
            )
            way, offsets = (
                ordinary[elsewhere == right].mean(axis=0) - start,
                ordinary[pixels] - start,
            )
            offsets -= np.outer((offsets @ way / (way @ way + 1e-6)).clip(0, 1), way)
            # A rare class hardly adds to the deviations, so they understate its contrast.
            contrast = ordinary[pixels].mean(axis=0) - way - start
            reach = _REACH**2 * max(1, np.mean(contrast**2) / 4)
            alike = pixels[np.mean(offsets**2, axis=1) < reach] + len(marks)
            surest = _SURER * np.quantile(self.at_strokes[right, shown], 0.1)
            if len(alike) < _LARGEST_KIND * len(pixels):
                yield right, alike[self._scores[right, alike] >= surest]


def _first_scores(base: Classifier, scene: Scene, surest: float) -> Floats:
    scores = base.decode(scene.unpainted(), False).scores
    return np.asarray((scores - scores.max(axis=0)).clip(-surest))
