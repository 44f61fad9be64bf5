"""Classes told apart by how they look: brightness, slope and texture, learned from the strokes."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Floats
from ..classifier import Classifier, Posterior
from ..planes import mix, spread_sample
from ..probabilities import softmax
from ..scene import Scene
from ..strokes import painted_sample, stretches
from ..tiles import Tile, decode_tiles, tiles
from ..work import Work
from .edges import with_edges
from .features import LEVELS, MARGIN, Components
from .network import Perceptron, train
from .shares import weigh_by_local_shares

_EXAMPLES = 8192
# Noise on each feature, in its deviations over the image, lest a wrong stroke be learned by heart.
_JITTER = 0.4


@dataclass(frozen=True, eq=False)
class Appearance(Classifier):
    """Judges each pixel by its surroundings, and by how common each class is nearby."""

    components: Components
    perceptron: Perceptron

    def decode(self, scene: Scene, work: Work) -> Posterior:
        def probabilities(tile: Tile) -> Floats:
            return softmax(self.perceptron.scores(self.components.features(scene, tile)))

        classes = len(self.perceptron.output)
        posterior = decode_tiles(scene, classes, MARGIN, probabilities, work.part(0, 0.85))
        weigh_by_local_shares(posterior.probabilities, scene.valid, work.part(0.85, 1))
        return posterior

    def describe(self) -> str:
        return "brightness and texture learned from the strokes"


class Lesson:
    """A sample of the painted pixels, measured once so that any part of it can be learned from.

    Attributes:
        rows, columns, labels: (N,) where the pixels are, and their classes.
        stretches: (N,) which stretch of stroke each is in.
        features: (F, N).
    """

    def __init__(self, scene: Scene, classes: int, work: Work) -> None:
        assert scene.scribbles is not None
        self.rows, self.columns = rows, columns = painted_sample(scene)
        self.classes, self.labels = classes, scene.scribbles[rows, columns]
        self.stretches = stretches(self.labels, rows, columns)
        self._components = Components.of(scene.values[:, rows, columns])
        wanted = [
            (tile, inside)
            for tile in tiles(scene.valid.shape, MARGIN)
            if len(inside := np.flatnonzero(tile.holds(rows, columns)))
        ]

        def measure(job: tuple[Tile, Array]) -> tuple[Floats, Floats]:
            tile, inside = job
            found, (top, left) = self._components.features(scene, tile), tile.corner
            ordinary = spread_sample(scene.valid[tile.core], 64 + 4096 // len(wanted))
            return found[:, rows[inside] - top, columns[inside] - left], found[:, *ordinary]

        painted, ordinary = map(np.hstack, zip(*work.map(measure, wanted), strict=True))
        self.features = painted.take(np.hstack([inside for _, inside in wanted]).argsort(), axis=1)
        # The network also sees the detail between one level and the next, all of unit spread.
        identity = np.eye(len(painted))
        basis = np.vstack([identity, np.diff(identity[LEVELS], axis=0)])
        spread = mix(basis, ordinary).std(axis=1)
        self._basis = basis / np.where(spread > 1e-5, spread, np.inf)[:, None]
        self._centre = ordinary.mean(axis=1)

    def learn(self, used: Array, seed: int) -> Appearance:
        """Learn from the pixels where `used` (N,) is True."""
        rng = np.random.default_rng(seed)
        examples, labels = with_edges(self.features[:, used], self.labels[used], _EXAMPLES, rng)
        inputs = mix(self._basis, examples - self._centre[:, None])
        inputs += _JITTER * rng.standard_normal(inputs.shape, np.float32)
        trained = train(inputs, labels, self.classes, rng)
        weights = trained.hidden[:, :-1] @ self._basis
        hidden = np.column_stack([weights, trained.hidden[:, -1] - weights @ self._centre])
        return Appearance(self._components, Perceptron(hidden.astype(np.float32), trained.output))
