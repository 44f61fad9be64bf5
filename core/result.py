"""A fitted model, and the segmentation that it gives."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .arrays import NO_LABEL, Doubles, Floats, Labels
from .classifier import Classifier, FitRecord, Posterior, StopReason
from .image import Image
from .probabilities import most_probable
from .scene import Scene, Units, standardise
from .settings import Settings
from .source import check_source
from .work import ProgressCallback, Work, row_bands, working


@dataclass(frozen=True, eq=False)
class FittedModel:
    """An immutable value that segments any image with the same channels into the same classes."""

    settings: Settings
    units: Units
    classifier: Classifier
    record: FitRecord

    @property
    def description(self) -> str:
        """What was chosen, in plain words."""
        return self.classifier.describe()

    @property
    def auxiliary_names(self) -> tuple[str, ...]:
        """A name for each value of the U map."""
        return self.classifier.auxiliary_names()

    @property
    def transition_matrices(self) -> dict[str, Doubles]:
        """The chain's matrices by caption; empty for a model without a chain."""
        return self.classifier.transition_matrices()

    def class_densities(self, values: ArrayLike) -> Doubles | None:
        """(K, N) fitted densities at N grey values, or None if the model has no such law."""
        return self.classifier.class_densities(np.asarray(values, np.float64), self.units)

    def apply(
        self,
        image: Image | ArrayLike,
        *,
        mask: ArrayLike | None = None,
        scribbles: ArrayLike | None = None,
        progress: ProgressCallback | None = None,
        threads: int | None = None,
    ) -> "Segmentation":
        """Segment `image` without fitting again. The keywords are those of `segment`."""
        source = check_source(
            image, self.settings.classes, mask, scribbles, len(self.auxiliary_names)
        )
        with working(progress, threads) as work:
            scene = standardise(source, self.units, work.part(0, 0.03, "Decoding"))
            return decode(self, scene, source.shape, work.part(0.03, 1))


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The classes of an image's pixels.

    Attributes:
        labels: Shaped like the image; 0..K-1 from dark to bright unless painted; 255 for no data.
        probabilities: One more axis, of length K; uniform where there is no data.
        auxiliary: The estimated U map, 255 for no data; None for a model without one.
        weakening: The HEMC's coefficient P(u = Ω); None for other models.
        model: The fitted model, to apply to other images.
    """

    labels: Labels
    probabilities: Floats
    auxiliary: Labels | None
    weakening: Floats | None
    model: FittedModel

    @property
    def iterations(self) -> int:
        """EM iterations run."""
        return self.model.record.iterations

    @property
    def stop_reason(self) -> StopReason:
        """Why fitting ended."""
        return self.model.record.stop_reason

    @property
    def log_likelihood(self) -> float | None:
        """Of the pixels that the model was fitted to."""
        return self.model.record.log_likelihood

    @property
    def bic(self) -> float | None:
        """Lower is better; None for a model that cannot be compared this way."""
        return self.model.record.bic


def decode(model: FittedModel, scene: Scene, shape: tuple[int, ...], work: Work) -> Segmentation:
    """Give each pixel its most probable class (MPM), and mark those without data."""
    posterior = model.classifier.decode(scene, work.part(0, 0.95, "Decoding"))
    labels = np.empty(scene.valid.shape, np.uint8)
    work.part(0.95, 1, "Decoding").map(
        lambda rows: _label_rows(posterior, scene, labels, rows), row_bands(labels.shape)
    )
    probabilities, auxiliary, weakening = posterior
    return Segmentation(
        labels.reshape(shape),
        np.moveaxis(probabilities.reshape(-1, *shape), 0, -1),
        None if auxiliary is None else auxiliary.reshape(shape),
        None if weakening is None else weakening.reshape(shape),
        model,
    )


def _label_rows(posterior: Posterior, scene: Scene, labels: Labels, rows: slice) -> None:
    probabilities = posterior.probabilities[:, rows]
    if scene.scribbles is not None:
        painted = scene.scribbles[rows] != NO_LABEL
        classes = np.arange(len(probabilities))[:, None]
        probabilities[:, painted] = scene.scribbles[rows][painted] == classes
    labels[rows] = most_probable(probabilities)
    missing = ~scene.valid[rows]
    if missing.any():
        labels[rows][missing] = NO_LABEL
        probabilities[:, missing] = 1 / len(probabilities)
        if posterior.auxiliary is not None:
            posterior.auxiliary[rows][missing] = NO_LABEL
        if posterior.weakening is not None:
            posterior.weakening[rows][missing] = 0
