"""Making up for too few strokes with what Auto finds by itself."""

from dataclasses import replace

import numpy as np

from ..arrays import NO_LABEL
from ..planes import spread_sample
from ..probabilities import most_probable
from ..scene import Scene
from ..settings import Settings
from ..smoothing.route import fit_smoothed
from ..strokes import matching_classes, painted_sample, stretches
from ..work import Work

_ENOUGH_STRETCHES = 8
_AGREEMENT = 0.8
_GUESSED_PIXELS = 128


def with_guessed_strokes(scene: Scene, settings: Settings, work: Work) -> Scene:
    """The scene with more pixels painted in each class that has few strokes or none.

    A painted class is added to only if the strokes of every class bear the guess out.
    """
    assert scene.scribbles is not None
    places = painted_sample(scene)
    marks, classes = scene.scribbles[places], settings.classes
    firsts = np.unique(stretches(marks, *places), return_index=True)[1]
    counts = np.bincount(marks[firsts], minlength=classes)
    if counts.min() >= _ENOUGH_STRETCHES:
        return scene
    from scipy.ndimage import binary_erosion

    guess = fit_smoothed(scene, settings, work.part(0, 0.6))
    posterior = guess.decode(replace(scene, scribbles=None), work.part(0.6, 0.9))
    found = most_probable(posterior.probabilities)
    matches = matching_classes(marks, found[places], classes)
    agreed = np.bincount(marks, found[places] == matches[marks]) >= _AGREEMENT * np.bincount(marks)
    scribbles = scene.scribbles.copy()
    for k in np.flatnonzero(counts < (_ENOUGH_STRETCHES if agreed.all() else 1)):
        work.report(0.9 + 0.1 * k / classes)
        region = (found == matches[k]) & scene.valid & (scribbles == NO_LABEL)
        inside = binary_erosion(region)
        scribbles[spread_sample(inside if inside.any() else region, _GUESSED_PIXELS)] = k
    return replace(scene, scribbles=scribbles)
