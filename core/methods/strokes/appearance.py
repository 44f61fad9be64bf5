"""Classes told apart by brightness, gradient and texture, as learned from the strokes."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ...arrays import Array, Bools, Floats
from ...files.stored.tags import stored
from ...grid import Grid
from ...numerics.channels import mix
from ...numerics.perceptron import Perceptron, Schedule, train
from ...numerics.probabilities import against_first, softmax
from ...numerics.resampling import block_sums, enlarge
from ...numerics.sampling import Painted, Sampler, spread_pixels
from ...runtime.blocks import Block, Cutting, Window
from ...runtime.scene import Scene
from ...runtime.work import in_parallel
from ..classifier import Classifier, Posterior
from .edges import with_edges
from .features import HALO, LEVELS, Components, step_of

_EXAMPLES = 8192
_SCHEDULE = Schedule(units=32, rectified=True, steps=512, passes=4, rate=0.03, decay=3e-3)
# Noise on each feature, in its deviations over the image, lest a wrong stroke be learned by heart.
_JITTER = 0.4
FEATURE_BLOCKS = Cutting(352, HALO)  # whose features stay in the cache
_DEEP_BLOCKS = Cutting(64, 32, axes=3)


@stored("appearance")
@dataclass(frozen=True, eq=False)
class Appearance(Classifier):
    """Judges each pixel by its surroundings, and by how common each class is nearby.

    Strokes show what a class looks like but not how common it is, so each probability is multiplied
    by the class's share of the pixels around.

    Attributes:
        cell: The side of the squares in which those shares are counted.
        width: Of the Gaussian over which they are averaged, in cells.
        least_share: What is added to each.
    """

    components: Components
    perceptron: Perceptron
    cell: Annotated[int, range(1, 257)] = 16
    width: Annotated[int, range(1, 33)] = 4
    least_share: Annotated[float, "positive"] = 0.01

    def __post_init__(self) -> None:
        self.perceptron.require(self.components.feature_count, self.perceptron.output.shape[-1])

    @property
    def classes(self) -> int:
        """K."""
        return len(self.perceptron.output.T) + 1

    def cut(self, grid: Grid) -> Cutting:
        return Cutting(3072, HALO + 3 * self.width * self.cell, multiple=self.cell)

    def decode(self, scene: Scene, auxiliary: bool) -> Posterior:
        from scipy.ndimage import gaussian_filter

        scores = np.zeros((self.classes, *scene.valid.shape), np.float32)
        shares = np.empty_like(scores)

        def judge(block: Block) -> None:
            scores[1:, *block.core] = self.perceptron.log_odds(
                self.components.features(scene, block.window, block.inner)
            )
            shares[:, *block.core] = softmax(scores[:, *block.core], 2) * scene.valid[block.core]

        in_parallel(judge, FEATURE_BLOCKS.blocks(scene.valid.shape))
        widths = [0.0, self.width, self.width]
        if step := self.components.step:
            widths.insert(1, self.width * self.cell / step)
        nearby = gaussian_filter(block_sums(shares, self.cell), widths)
        nearby = nearby / (nearby.sum(axis=0) + 1e-6) + self.least_share
        shares = enlarge(nearby, self.cell, scene.valid.shape)
        scores += np.log2(shares, out=shares)
        return Posterior(scores)

    def describe(self) -> str:
        return "brightness and texture learned from the strokes"


class TrainingSet:
    """The features (F, N) of some painted pixels, measured once for any number of trainings."""

    def __init__(self, sampler: Sampler, painted: Painted, classes: int) -> None:
        self.classes, self.labels = classes, painted.marks
        self._components = Components.of(painted.values, step_of(sampler.grid))
        ordinary: dict[bytes, Floats] = {}

        def measure(scene: Scene, at: Window) -> Floats:
            plane = at[0][:1] if len(at) == 3 else ()
            others = spread_pixels(scene.valid[*plane], 512)
            others = (np.resize(plane, len(others[0])), *others) if len(at) == 3 else others
            found = self._components.features_at(scene, tuple(np.hstack([at, others])))
            key = scene.corners.tobytes() + found[:, 0].tobytes()
            found, ordinary[key] = np.split(found, [len(at[0])], axis=1)
            return found

        blocks = _DEEP_BLOCKS if self._components.step else FEATURE_BLOCKS
        self.features = sampler.evaluate(measure, painted.places, blocks)
        usual = np.hstack([ordinary[key] for key in sorted(ordinary)])
        # The network also sees the detail between one level and the next, all of unit spread.
        identity = np.eye(len(usual))
        basis = np.vstack([identity, np.diff(identity[LEVELS], axis=0)])
        spread = mix(basis, usual).std(axis=1)
        self._basis = basis / np.where(spread > 1e-5, spread, np.inf)[:, None]
        self._centre = usual.mean(axis=1)

    def learn(self, used: Bools, seed: int) -> Appearance:
        """Learn from the pixels where `used` (N,) is True."""
        rng = np.random.default_rng(seed)
        examples, labels = with_edges(self.features[:, used], self.labels[used], _EXAMPLES, rng)
        inputs = mix(self._basis, examples - self._centre[:, None])
        inputs += _JITTER * rng.standard_normal(inputs.shape, np.float32)
        # A label may be a slip, so one that the network firmly contradicts counts for little.
        told = (labels == np.arange(self.classes)[:, None]) + np.float32(1 / self.classes)
        net = train(inputs, np.zeros_like(told[1:]), told, _SCHEDULE, rng)
        # A box holds as many pixels within a few as a plane does within many.
        nearby = (4, 3) if self._components.step else ()
        return Appearance(self._components, net.after(self._basis, self._centre), *nearby)

    def predict(self, learned: Appearance) -> Array:
        """(N,) the class that `learned` gives each pixel, leaving the local shares aside."""
        return np.asarray(against_first(learned.perceptron.log_odds(self.features)).argmax(axis=0))
