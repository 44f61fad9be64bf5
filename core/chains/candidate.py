"""One way to explain an image: an estimate, and the scale and light under which it holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..arrays import Doubles
from ..sampling import Patchwork
from ..scene import Scene
from .decoding import ChainClassifier
from .em import Estimate
from .lighting import TERM_COUNT, evened, surface_at
from .sample import Sample
from .scale import PowerScale

_WORTHWHILE = 0.01  # the log-likelihood per pixel that a richer account must gain, beyond the BIC


@dataclass(frozen=True, eq=False)
class Candidate:
    """An estimate under way.

    Attributes:
        log_slope: The scale's mean log-Jacobian over the pixels that it ran on.
    """

    estimate: Estimate
    scale: PowerScale | None = None
    lighting: Doubles | None = None
    log_slope: float = 0.0

    @property
    def light_parameters(self) -> int:
        """How many free parameters the light adds to the estimate's."""
        return 0 if self.lighting is None else len(self.lighting) * (TERM_COUNT - 1)

    @property
    def merit(self) -> float:
        """The estimate's, made comparable across scales and lights."""
        return self.estimate.merit(self.light_parameters) + self.log_slope

    def prepare(self, sample: Sample) -> Sample:
        """The sample as the estimate sees it."""
        if self.scale is not None:
            sample = sample.with_values(self.scale.apply(sample.values))
        return sample if self.lighting is None else evened(sample, self.lighting)

    def prepare_patches(self, patches: Patchwork, shape: tuple[int, ...]) -> Scene:
        """Likewise, for patches of an image of `shape`."""
        values = patches.scene.values
        if self.scale is not None:
            values = self.scale.apply(values)
        if self.lighting is not None:
            values = values - surface_at(self.lighting, patches.rows, patches.columns, shape)
        return replace(patches.scene, values=values)

    def classifier(self, scene: Scene, scans: int) -> ChainClassifier:
        """With the classes numbered from dark to bright, or as painted."""
        chain, noise = self.estimate.chain, self.estimate.noise
        means = noise.means if self.scale is None else self.scale.invert(noise.means)
        order = self.estimate.limits.anchors.class_order(means @ scene.units.brightness)
        return ChainClassifier(
            chain.renumbered(order), noise.renumbered(order), self.scale, self.lighting, scans
        )


def plainest_or_better(candidates: Sequence[Candidate]) -> Candidate:
    """The first, unless another is clearly worth its extra parameters."""
    return max(candidates, key=lambda each: each.merit + _WORTHWHILE * (each is candidates[0]))
