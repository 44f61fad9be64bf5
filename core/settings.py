"""What the user asks of a fit."""

from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral, Real
from typing import NamedTuple

from .errors import InputError
from .files.stored.tags import stored

MAX_CLASSES = 16
MAX_REGIMES = 8
MAX_SCANS = 32
MAX_ALTERNATIVE = 5

FEWEST_PIXELS = 1024
"""With fewer, neither light nor texture nor context can be told from chance."""


class Law(NamedTuple):
    """A law of white noise: a Gaussian for each class, on some scale.

    Attributes:
        summary: What it assumes, in a user's words.
        words: How a fitted model mentions it.
        power: The values are raised to this, from their true zero; None leaves them as they are.
        per_class: Whether each class has a covariance of its own.
        proportional: Whether deviations are in proportion to the class means.
    """

    summary: str
    words: str
    power: float | None = None
    per_class: bool = False
    proportional: bool = False


LAWS = {
    "shared": Law("Every class is equally noisy", "one noise level"),
    "per-class": Law(
        "Each class has a noise level of its own", "a noise level per class", per_class=True
    ),
    # The cube root of a gamma variable is very nearly Gaussian (Wilson and Hilferty).
    "speckle": Law(
        "Noise grows with brightness, as in radar and ultrasound",
        "speckle",
        1 / 3,
        proportional=True,
    ),
}
NOISES = {"auto": "Choose the noise law that suits the image"} | {
    name: law.summary for name, law in LAWS.items()
}
ESTIMATORS = {"ml": "Maximum likelihood", "bayes": "Bayesian, with a Normal-Inverse-Gamma prior"}
FITTINGS = {
    "em": "Expectation-maximisation",
    "sem": "Stochastic EM: each step refits to one path drawn from the posterior",
    "ice": "Iterative conditional estimation: expected transitions, and noise from a drawn path",
}
DECODINGS = {
    "mpm": "Each pixel gets its most probable class, which makes the fewest errors",
    "map": "The most probable path along the scan, by Viterbi's algorithm",
}


@stored("settings")
@dataclass(frozen=True)
class Settings:
    """The keywords of `segment` that decide its result. A model ignores those it has no use for.

    Attributes:
        classes: K, the number of classes.
        model: A name from `MODELS`.
        regimes: M of the SHMC and SHEMC; None chooses it.
        noise: A name from `NOISES`; None is "auto" for Auto and "shared" for a named model.
        lighting: Whether to correct smooth uneven lighting; None leaves it to the model. A
            chain then corrects only when its noise is "auto".
        outliers: Whether to allow for stray pixels that belong to no class.
        scans: How many scans to decode over; None leaves it to the model.
        estimator: A name from `ESTIMATORS`, for the spatial rules.
        max_iterations: A fit stops after this many iterations.
        tolerance: A fit stops when the log-likelihood per pixel gains less; 0 never stops it.
        fit_pixels: The most pixels that a fit looks at; None for all.
        seed: Seeds every random choice.
        alternative: Which of Auto's `alternatives` to take; 0 is its own first answer.
        keep_margins: Whether frames, padding and data bars count as part of the image.
        auto_classes: Whether K is chosen from the image. A fitted model's `classes` is the choice.
        fitting: A name from `FITTINGS`, for the chain models.
        decoding: A name from `DECODINGS`, for the chain models.
    """

    classes: int = 2
    model: str = "auto"
    regimes: int | None = None
    noise: str | None = None
    lighting: bool | None = None
    outliers: bool = True
    scans: int | None = None
    estimator: str = "ml"
    max_iterations: int = 100
    tolerance: float = 1e-5
    fit_pixels: int | None = 131_072
    seed: int = 0
    alternative: int = 0
    keep_margins: bool = False
    auto_classes: bool = False
    fitting: str = "em"
    decoding: str = "mpm"

    def __post_init__(self) -> None:
        self._whole("classes", 2, MAX_CLASSES)
        self._whole("max_iterations", 1)
        self._whole("seed", 0)
        self._whole("alternative", 0, MAX_ALTERNATIVE)
        if self.alternative and self.model != "auto":
            raise InputError(f"only Auto has alternatives, not {self.model!r}")
        for name, least, most in (
            ("regimes", 1, MAX_REGIMES),
            ("scans", 1, MAX_SCANS),
            ("fit_pixels", FEWEST_PIXELS, None),
        ):
            if getattr(self, name) is not None:
                self._whole(name, least, most)
        if self.noise is not None:
            require_choice("noise", self.noise, NOISES)
        require_choice("estimator", self.estimator, ESTIMATORS)
        require_choice("fitting", self.fitting, FITTINGS)
        require_choice("decoding", self.decoding, DECODINGS)
        for name in ("outliers", "keep_margins", "auto_classes"):
            self._truth(name)
        if self.lighting is not None:
            self._truth("lighting")
        if not (isinstance(self.tolerance, Real) and 0 <= self.tolerance < float("inf")):
            raise InputError(f"tolerance must be a number of 0 or more, got {self.tolerance!r}")

    def _truth(self, name: str) -> None:
        value = getattr(self, name)
        if value not in (True, False):
            raise InputError(f"{name} must be True or False, got {value!r}")
        object.__setattr__(self, name, bool(value))

    def _whole(self, name: str, least: int, most: int | None = None) -> None:
        object.__setattr__(self, name, require_whole(name, getattr(self, name), least, most))


def require_whole(name: str, value: object, least: int, most: int | None = None) -> int:
    """Return `value` as a plain int, or say which rule the argument `name` breaks."""
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    number = int(value) if whole and isinstance(value, Integral) else None
    if number is None or number < least or (most is not None and number > most):
        rule = f"of {least} or more" if most is None else f"from {least} to {most}"
        raise InputError(f"{name} must be a whole number {rule}, got {value!r}")
    return number


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Say so if the argument `name` is not one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, got {value!r}")
