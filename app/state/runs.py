"""One model's result, with what it was made from."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from peanoseg.core import (
    Agreement,
    FittedModel,
    Objects,
    Segmentation,
    Settings,
    Steps,
    class_counts,
    compare,
)
from peanoseg.core.internal import MODELS, NO_LABEL, Array, Doubles, Labels, class_sums

from .document import Document
from .edits import Edits
from .painting import Histories


@dataclass(frozen=True, eq=False)
class Measures:
    """A run's figures. `agreement` is with `truth`, where the two have pixels in common."""

    by_slice: Array  # (Z, K) pixels
    means: Doubles
    truth: Labels | None
    agreement: Agreement | None

    @property
    def counts(self) -> Array:
        """(K,) the pixels in each class."""
        return np.asarray(self.by_slice.sum(axis=0))


@dataclass(eq=False)
class Request:
    """A run that has not finished: a fit with `settings`, or else `model` applied as it is.

    An `adopted` model was fitted to this very image. The worker adds to `likelihoods` at each
    EM iteration.
    """

    settings: Settings
    model: FittedModel | None = None
    model_path: Path | None = None
    adopted: bool = False
    likelihoods: list[float] = field(default_factory=list)


@dataclass(eq=False)
class Run:
    """A segmentation on show.

    Attributes:
        result: What the library returned, after `edits`.
        document: The image that was segmented.
        strokes: What was painted on its file at the time.
        seconds: How long it took.
        applied: Whether the model was fitted earlier, to some other image.
        files: Where its "image", "strokes" or "model" was saved, or loaded from.
        kept: Whether it outlasts the next run of its model.
        shown: Whether it has panes.
        measures: None until they have been taken.
        refusals: Why its model cannot read some other parts of the file.
        counted: The objects of `result`, and the pixel size that they were measured in.
        guesses: The class that was taken for the objects, under each list of merged classes.
    """

    result: Segmentation
    document: Document
    strokes: Histories
    seconds: float
    applied: bool = False
    files: dict[str, Path] = field(default_factory=dict)
    kept: bool = False
    shown: bool = True
    measures: Measures | None = None
    refusals: dict[int, str] = field(default_factory=dict)
    edits: Edits = field(default_factory=Edits)
    counted: tuple[Objects, str] | None = None
    saved_touch_ups: tuple[Histories, Path] | None = None
    guesses: dict[object, int | None] = field(default_factory=dict)

    @property
    def objects(self) -> Objects | None:
        """Those of `result`, if they have been measured in the pixel size that it now has."""
        found, size = self.counted or (None, "")
        return found if size == self.document.size_text else None

    @property
    def awaits_counting(self) -> bool:
        """Whether its objects can be counted, but are not yet."""
        return self.objects is None and not self.document.out_of_core

    @property
    def awaits_measuring(self) -> bool:
        """Likewise for `measures`. Out of core, only an export sees every label."""
        return self.measures is None and not self.document.out_of_core

    def decoded_counts(self) -> tuple[int, ...]:
        """The pixels in each class before any edits, which is slow; empty out of core."""
        if self.document.out_of_core:
            return ()
        return tuple(class_counts(self.result.decoded.labels, self.settings.classes).tolist())

    def settled(self, steps: Steps) -> Steps:
        """With a class for the objects. It is guessed once, so that all parts count the same."""
        if self.document.out_of_core:
            return steps
        if steps.of_class is None and self.guesses.get(steps.merged) is None:
            self.guesses[steps.merged] = self.result.edited(Steps(steps.merged)).object_class
        return self.with_guess(steps)

    def with_guess(self, steps: Steps) -> Steps:
        """Likewise, but only if the guess is made already, and so at once."""
        return steps.holding(self.guesses.get(steps.merged))

    def edited(self, edits: Edits, counting: bool) -> Segmentation:
        """The result after these `edits`, which is slow unless they are its own."""
        if self.document.out_of_core:
            return self.result
        steps = self.settled(edits.steps) if counting or edits.steps.cleans else edits.steps
        if (edits, steps) == (self.edits, self.result.steps):
            return self.result
        part, classes, shape = self.document.part, self.settings.classes, self.document.shape
        marks = edits.marks(part, classes, shape).marks if part in edits.touch_ups else None
        return self.result.edited(steps, marks)

    @property
    def settings(self) -> Settings:
        """What was asked of the fit."""
        return self.result.model.settings

    @property
    def agreement(self) -> Agreement | None:
        """With the truth, once measured."""
        return self.measures.agreement if self.measures else None

    @property
    def truth(self) -> Labels | None:
        """What `agreement` is with."""
        return self.measures.truth if self.measures and self.agreement else None

    @property
    def bic(self) -> float | None:
        """Of the fit to this run's image, where the model has one."""
        return None if self.applied else self.result.bic


def settings_for(model: str, settings: Settings) -> Settings:
    """The user's `settings` for one model, without the options that only others have."""
    specific = {name for each in MODELS.values() for name in each.own_settings}
    unused = specific - set(MODELS[model].own_settings)
    return replace(settings, model=model, **{name: getattr(Settings, name) for name in unused})


def measure(run: Run, truth: Labels | None) -> Measures:
    """Take a run's figures, which is slow on a large image."""
    labels, classes = run.result.labels, run.settings.classes
    comparable = truth is not None and bool((np.maximum(truth, labels) != NO_LABEL).any())
    sums = class_sums(labels, classes, run.document.image)
    return Measures(
        sums.counts,
        sums.means,
        truth,
        compare(labels, truth, classes) if truth is not None and comparable else None,
    )
