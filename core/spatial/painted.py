"""Auto with strokes: the classes' looks or a model of the noise, judged on strokes left out."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, Bools
from ..classifier import Classifier, Fit, FitRecord, most_probable
from ..scene import Scene
from ..settings import Settings
from ..tiles import patchwork
from ..work import Work
from .appearance import Lesson
from .field_fitting import fit_field, fit_field_if_suited

_STRETCH = 32
_FOLDS = 2
# How many standard errors fewer mistakes it takes to unseat the favourite.
_CLEARLY = 1.5
# Looks that get more of the left-out pixels wrong than this are worth a challenge.
_POOR = 0.1


def fit_painted(scene: Scene, settings: Settings, work: Work, model: Fit | None = None) -> Fit:
    """Choose between learning the classes' looks from the strokes and a model of the noise.

    Strokes lie well inside their classes, so they can show that a candidate finds the wrong
    classes, but hardly that it draws better edges. A favourite therefore stands until it is
    clearly beaten: a model whose assumptions the image bears out, or failing that the looks.

    `model` is such a model, if the caller has fitted one; otherwise the field is tried. It is
    also the answer when a class is unpainted, since nothing then shows how that class looks.
    """
    if not paints_every_class(scene, settings.classes):
        return model or fit_field(scene, settings, work)
    model = model or fit_field_if_suited(scene, settings, work.part(0, 0.3))
    lesson = Lesson(scene, settings.classes, work.part(0.3, 0.5))
    stretches = _stretches(lesson)
    missed = _missed_by_looks(lesson, stretches, settings.seed, work.part(0.5, 0.7))
    favoured = model is not None
    if model is None and missed.mean() > _POOR:
        model = fit_field(scene, settings, work.part(0.7, 0.85))
    if model is not None:
        theirs, tried = _missed_by(model.classifier, scene, lesson, work.part(0.85, 0.95))
        gains = np.bincount(stretches, missed & tried) - np.bincount(stretches, theirs & tried)
        margin = _CLEARLY * np.linalg.norm(gains)
        if gains.sum() >= -margin if favoured else gains.sum() > margin:
            return model
    return Fit(lesson.learn(np.ones(len(stretches), bool), settings.seed), FitRecord())


def paints_every_class(scene: Scene, classes: int) -> bool:
    """Whether there are strokes to learn each class's looks from."""
    return scene.scribbles is not None and all(k in scene.scribbles for k in range(classes))


def _stretches(lesson: Lesson) -> Array:
    """(N,) a number for each class's strokes within each square of a grid, class by class."""
    keys = np.array([lesson.labels, lesson.rows // _STRETCH, lesson.columns // _STRETCH])
    return np.unique(np.ravel_multi_index(tuple(keys), keys.max(axis=1) + 1), return_inverse=True)[
        1
    ]


def _missed_by_looks(lesson: Lesson, stretches: Array, seed: int, work: Work) -> Bools:
    """(N,) the pixels that are got wrong by learning from the other stretches."""

    def missed(fold: int) -> Array:
        hidden = stretches % _FOLDS == fold
        # A class with a single stretch cannot be learned without it.
        used = ~hidden | ~np.isin(lesson.labels, lesson.labels[~hidden])
        scores = lesson.learn(used, seed).perceptron.scores(lesson.features)
        return np.asarray(hidden & (most_probable(scores) != lesson.labels))

    return np.asarray(np.any(work.map(missed, range(_FOLDS)), axis=0))


def _missed_by(model: Classifier, scene: Scene, lesson: Lesson, work: Work) -> tuple[Bools, Bools]:
    """(N,) the pixels that `model` gets wrong when shown no strokes, and those it was tried on."""
    patches, rows, columns = patchwork(scene)
    tried = np.zeros_like(scene.valid)
    tried[rows[patches.valid], columns[patches.valid]] = True
    probabilities = model.decode(replace(scene, valid=tried, scribbles=None), work).probabilities
    places = lesson.rows, lesson.columns
    return most_probable(probabilities[:, *places]) != lesson.labels, tried[places]
