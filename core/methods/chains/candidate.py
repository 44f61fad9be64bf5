"""One way to explain an image: an estimate, and the scale and light under which it holds."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...numerics.sampling import Sampler
from ...numerics.scale import PowerScale
from ...numerics.surface import Surface
from .decoding import ChainClassifier, cutting_for
from .em import Estimate
from .lighting import evened
from .sample import Sample, scans_in_depth

_WORTHWHILE = 0.01  # the log-likelihood per pixel that a richer account must gain, beyond the BIC


@dataclass(frozen=True, eq=False)
class Candidate:
    """An estimate under way.

    Attributes:
        log_slope: The scale's mean log-Jacobian over the pixels that it ran on.
    """

    estimate: Estimate
    scale: PowerScale | None = None
    lighting: Surface | None = None
    log_slope: float = 0.0

    @property
    def light_parameters(self) -> int:
        """How many free parameters the light adds to the estimate's."""
        return 0 if self.lighting is None else self.lighting.coefficients[:, 1:].size

    @property
    def merit(self) -> float:
        """The estimate's, made comparable across scales and lights."""
        return self.estimate.merit(self.light_parameters) + self.log_slope

    def prepare(self, sample: Sample) -> Sample:
        """The sample as the estimate sees it."""
        if self.scale is not None:
            sample = sample.with_values(self.scale.apply(sample.values))
        return sample if self.lighting is None else evened(sample, self.lighting)

    def classifier(self, sampler: Sampler, scans: int) -> ChainClassifier:
        """With the classes numbered from dark to bright, or as painted."""
        chain, noise = self.estimate.chain, self.estimate.noise
        means = noise.means if self.scale is None else self.scale.invert(noise.means)
        order = self.estimate.limits.anchors.class_order(means @ sampler.units.brightness)
        return ChainClassifier(
            chain.renumbered(order),
            noise.renumbered(order),
            self.scale,
            self.lighting,
            scans,
            cutting_for(chain, noise, scans, scans_in_depth(sampler.grid)),
        )


def plainest_or_better(candidates: Sequence[Candidate]) -> Candidate:
    """The first, unless another is clearly worth its extra parameters."""
    return max(candidates, key=lambda each: each.merit + _WORTHWHILE * (each is candidates[0]))
