"""What a model hands back: a classifier from fitting, and a posterior from decoding."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal, NamedTuple

from .arrays import Doubles, Floats, Labels
from .scene import Scene, Units
from .work import Work

StopReason = Literal["converged", "iteration limit", "closed form"]


class Posterior(NamedTuple):
    """What decoding found. Pixels that are not valid may hold anything.

    Attributes:
        probabilities: (K, H, W), summing to one over the classes.
        auxiliary: (H, W), the most probable value of U.
        weakening: (H, W), the HEMC's P(u = Ω).
    """

    probabilities: Floats
    auxiliary: Labels | None = None
    weakening: Floats | None = None


class Classifier(ABC):
    """Fitted parameters that can decode any scene in the same units.

    Subclasses are frozen dataclasses of numbers, strings, arrays, tuples and other such
    dataclasses. Their names and fields are the saved model's format.
    """

    @abstractmethod
    def decode(self, scene: Scene, work: Work) -> Posterior:
        """Class probabilities of every pixel, given the scene's strokes if it has any."""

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
    """What every model's `fit(scene, settings, work)` returns."""

    classifier: Classifier
    record: FitRecord
