"""Auto with strokes: learned appearance or a model of the noise, judged on strokes left out."""

import numpy as np

from ..arrays import Array, Bools
from ..methods.anchors import stroke_groups
from ..methods.classifier import Fit, FitRecord
from ..methods.spatial.field_fitting import fit_field, fit_field_if_suited
from ..methods.strokes.appearance import TrainingSet
from ..numerics.sampling import Sampler
from ..runtime.work import in_parallel
from ..settings import Settings
from .guessing import unaided, with_guessed_strokes

_FOLDS = 2
# To unseat the favourite, a candidate must get this share more of the painted pixels right...
_GAIN = 0.1
# ...and by this many standard errors, which come from how the groups of strokes differ.
_CLEARLY = 1.5


def fit_painted(sampler: Sampler, settings: Settings, model: Fit | None = None) -> Fit:
    """Choose between learning the classes' appearance from the strokes and a model of the noise.

    Strokes lie well inside their classes, so they can show that a candidate finds the wrong
    classes, but hardly that it draws better edges. A favourite therefore stands until it is
    clearly beaten: a model whose assumptions the image bears out, or failing that the appearance.

    `model` is such a model, if the caller has fitted one; otherwise the field is tried.
    """
    painted, model = sampler.painted(), model or fit_field_if_suited(sampler, settings)
    assert painted is not None
    if model is None:
        painted = with_guessed_strokes(sampler, painted, settings)
    else:
        missed = unaided(model.classifier, sampler, painted.places) != painted.marks
        if len(np.unique(painted.marks)) < settings.classes or missed.mean() <= _GAIN:
            return model
    training, groups = TrainingSet(sampler, painted, settings.classes), stroke_groups(painted)
    held_out = _missed_when_held_out(training, groups, settings.seed)
    if model is not None:
        if not _beats(held_out, missed, groups):
            return model
    elif held_out.mean() > _GAIN:
        field = fit_field(sampler, settings)
        if _beats(
            unaided(field.classifier, sampler, painted.places) != painted.marks, held_out, groups
        ):
            return field
    return Fit(training.learn(np.ones(len(groups), bool), settings.seed), FitRecord())


def _beats(challenger: Bools, favourite: Bools, groups: Array) -> bool:
    """Whether the challenger misses clearly fewer of the pixels."""
    gains = np.bincount(groups, np.subtract(favourite, challenger, dtype=int))
    return bool(gains.sum() > max(_GAIN * len(groups), _CLEARLY * float(np.linalg.norm(gains))))


def _missed_when_held_out(training: TrainingSet, groups: Array, seed: int) -> Bools:
    """(N,) the pixels that are got wrong by learning from the other groups."""

    def missed(fold: int) -> Array:
        hidden = groups % _FOLDS == fold
        # A class with a single group cannot be learned without it.
        used = ~hidden | ~np.isin(training.labels, training.labels[~hidden])
        return np.asarray(
            hidden & (training.predict(training.learn(used, seed)) != training.labels)
        )

    return np.asarray(np.any(in_parallel(missed, range(_FOLDS)), axis=0))
