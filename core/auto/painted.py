"""Auto with strokes: the classes' looks or a model of the noise, judged on strokes left out."""

from dataclasses import replace

import numpy as np

from ..arrays import NO_LABEL, Array, Bools, Labels
from ..classifier import Classifier, Fit, FitRecord
from ..looks.appearance import Lesson
from ..probabilities import most_probable
from ..sampling import patchwork
from ..scene import Scene
from ..settings import Settings
from ..spatial.field_fitting import fit_field, fit_field_if_suited
from ..strokes import painted_sample
from ..work import Work
from .guessing import with_guessed_strokes

_FOLDS = 2
# To unseat the favourite, a candidate must get this share more of the painted pixels right...
_GAIN = 0.1
# ...and by this many standard errors, which come from how the stretches of stroke differ.
_CLEARLY = 1.5


def fit_painted(scene: Scene, settings: Settings, work: Work, model: Fit | None = None) -> Fit:
    """Choose between learning the classes' looks from the strokes and a model of the noise.

    Strokes lie well inside their classes, so they can show that a candidate finds the wrong
    classes, but hardly that it draws better edges. A favourite therefore stands until it is
    clearly beaten: a model whose assumptions the image bears out, or failing that the looks.

    `model` is such a model, if the caller has fitted one; otherwise the field is tried.
    """
    assert scene.scribbles is not None
    model = model or fit_field_if_suited(scene, settings, work.part(0, 0.3))
    if model is None:
        completed = with_guessed_strokes(scene, settings, work.part(0.3, 0.5))
        return _looks_unless_beaten(completed, settings, work.part(0.5, 1))
    if any(k not in scene.scribbles for k in range(settings.classes)):
        return model
    return _model_unless_beaten(model, scene, settings, work.part(0.3, 1))


def _model_unless_beaten(model: Fit, scene: Scene, settings: Settings, work: Work) -> Fit:
    assert scene.scribbles is not None
    found, places = _unaided(model.classifier, scene, work.part(0, 0.4)), painted_sample(scene)
    tried = found[places] != NO_LABEL
    missed = found[places] != scene.scribbles[places]
    if missed[tried].sum() <= _GAIN * tried.sum():
        return model
    lesson = Lesson(scene, settings.classes, work.part(0.4, 0.7))
    theirs = _missed_by_looks(lesson, settings.seed, work.part(0.7, 0.9))
    return _looks(lesson, settings) if _beats(theirs, missed, tried, lesson) else model


def _looks_unless_beaten(scene: Scene, settings: Settings, work: Work) -> Fit:
    lesson = Lesson(scene, settings.classes, work.part(0, 0.3))
    missed = _missed_by_looks(lesson, settings.seed, work.part(0.3, 0.5))
    if missed.mean() > _GAIN:
        field = fit_field(scene, settings, work.part(0.5, 0.8))
        found = _unaided(field.classifier, scene, work.part(0.8, 0.9))[lesson.rows, lesson.columns]
        if _beats(found != lesson.labels, missed, found != NO_LABEL, lesson):
            return field
    return _looks(lesson, settings)


def _looks(lesson: Lesson, settings: Settings) -> Fit:
    return Fit(lesson.learn(np.ones(len(lesson.labels), bool), settings.seed), FitRecord())


def _beats(challenger: Bools, favourite: Bools, tried: Bools, lesson: Lesson) -> bool:
    """Whether the challenger misses clearly fewer of the lesson's `tried` pixels."""
    gains = np.bincount(lesson.stretches, np.subtract(favourite, challenger, dtype=int) * tried)
    return bool(gains.sum() > max(_GAIN * tried.sum(), _CLEARLY * float(np.linalg.norm(gains))))


def _missed_by_looks(lesson: Lesson, seed: int, work: Work) -> Bools:
    """(N,) the pixels that are got wrong by learning from the other stretches."""
    folds = lesson.stretches % _FOLDS

    def missed(fold: int) -> Array:
        hidden = folds == fold
        # A class with a single stretch cannot be learned without it.
        used = ~hidden | ~np.isin(lesson.labels, lesson.labels[~hidden])
        scores = lesson.learn(used, seed).perceptron.scores(lesson.features)
        return np.asarray(hidden & (most_probable(scores) != lesson.labels))

    return np.asarray(np.any(work.map(missed, range(_FOLDS)), axis=0))


def _unaided(model: Classifier, scene: Scene, work: Work) -> Labels:
    """(H, W) what `model` finds when shown no strokes, in patches around them; elsewhere 255."""
    patches, rows, columns = patchwork(scene)
    places = rows[patches.valid], columns[patches.valid]
    tried, found = np.zeros_like(scene.valid), np.full(scene.valid.shape, NO_LABEL, np.uint8)
    tried[places] = True
    probabilities = model.decode(replace(scene, valid=tried, scribbles=None), work).probabilities
    found[places] = most_probable(probabilities[:, *places])
    return found
