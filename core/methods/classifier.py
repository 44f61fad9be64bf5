"""What a model hands back: a classifier from fitting, and a posterior from decoding."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ..arrays import Doubles, Floats, Labels
from ..files.stored.tags import stored
from ..grid import Grid
from ..numerics.sampling import Sampler
from ..runtime.blocks import Cutting
from ..runtime.scene import Scene
from ..runtime.units import Units
from ..runtime.work import in_parallel

StopReason = Literal["converged", "iteration limit", "closed form"]


class Posterior(NamedTuple):
    """What decoding found in one block. Pixels that are not valid may hold anything.

    Attributes:
        scores: (K, ...) the log2 of each class's probability, plus any constant for each pixel.
        auxiliary: The most probable value of U.
        weakening: The HEMC's P(u = Ω).
    """

    scores: Floats
    auxiliary: Labels | None = None
    weakening: Floats | None = None


class Classifier(ABC):
    """Fitted parameters that can decode any image in the same units, a block at a time.

    Subclasses are frozen dataclasses, stored under a tag, that hold all that decoding depends on.
    """

    @property
    def turned(self) -> bool:
        """Whether it takes each image in its natural pose."""
        return False

    @abstractmethod
    def cut(self, grid: Grid) -> Cutting:
        """The blocks that `decode` wants, with their halo."""

    def uses_depth(self, grid: Grid) -> bool:
        """Whether it takes a volume as such, and not plane by plane."""
        return self.cut(grid).axes == 3

    def look(self, sampler: Sampler) -> "Classifier":
        """The classifier that suits a new image, which it may sample once before any decoding."""
        return self

    @abstractmethod
    def decode(self, scene: Scene, auxiliary: bool) -> Posterior:
        """One block with its halo, given any strokes on it; with U only if `auxiliary`."""

    def maker_of(self, name: str) -> "Classifier | None":
        """The classifier whose `decode` gives the map `name`; None if the model has no such map."""
        return (
            self
            if name in ("labels", "probabilities")
            or (name == "auxiliary" and self.auxiliary_names())
            else None
        )

    @abstractmethod
    def describe(self) -> str:
        """What was chosen, in a user's words: "3 regimes, speckle, lighting corrected"."""

    def auxiliary_names(self) -> tuple[str, ...]:
        """A name for each value of U."""
        return ()

    def transition_matrices(self) -> dict[str, Doubles]:
        """The chain's matrices, by caption."""
        return {}

    def class_densities(self, brightness: Doubles, units: Units) -> Doubles | None:
        """(K, N) densities at stored pixel values, if the model has such a law of one pixel."""
        return None


def window_scores(classifier: Classifier, windows: Scene) -> Floats:
    """(K, N, ...) the scores in each of N sampled windows."""
    scores = in_parallel(lambda window: classifier.decode(window, False).scores, windows.planes())
    return np.stack(scores, axis=1)


class Wrapper(Classifier):
    """A classifier that shows the parameters of the one that it stands on."""

    @property
    @abstractmethod
    def wrapped(self) -> Classifier:
        """The classifier that it stands on."""

    def auxiliary_names(self) -> tuple[str, ...]:
        return self.wrapped.auxiliary_names()

    def transition_matrices(self) -> dict[str, Doubles]:
        return self.wrapped.transition_matrices()

    def class_densities(self, brightness: Doubles, units: Units) -> Doubles | None:
        return self.wrapped.class_densities(brightness, units)


@stored("record")
@dataclass(frozen=True)
class FitRecord:
    """How fitting went.

    Attributes:
        iterations: EM iterations run from the winning start.
        stop_reason: Why they ended.
        log_likelihood: Of the fitted pixels in their stored units, where the model has one.
        bic: Lower is better. Comparable between fits of the same pixels; None where it is not.
        history: The log-likelihood per pixel at each iteration.
    """

    iterations: int = 0
    stop_reason: StopReason = "closed form"
    log_likelihood: float | None = None
    bic: float | None = None
    history: tuple[float, ...] = ()


class Fit(NamedTuple):
    """What every model's `fit(sampler, settings)` returns."""

    classifier: Classifier
    record: FitRecord
