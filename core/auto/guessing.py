"""Making up for too few strokes with what Auto finds by itself."""

import numpy as np

from ..arrays import NO_LABEL, Array
from ..methods.anchors import matching_classes, stroke_groups
from ..methods.classifier import Classifier
from ..methods.smoothing.route import fit_smoothed
from ..numerics.probabilities import most_probable
from ..numerics.sampling import Painted, Sampler, spread_pixels
from ..settings import Settings

_ENOUGH_GROUPS = 8
_AGREEMENT = 0.8
_GUESSED_PIXELS = 128


def unaided(model: Classifier, sampler: Sampler, places: Array) -> Array:
    """(N,) the classes that `model` finds at `places` when it is shown no strokes."""
    seeing = model.look(sampler)
    return sampler.evaluate(
        lambda scene: most_probable(seeing.decode(scene.unpainted(), False).scores),
        places,
        model.cut(sampler.grid),
    )


def with_guessed_strokes(sampler: Sampler, painted: Painted, settings: Settings) -> Painted:
    """More pixels in each class that has few strokes or none.

    A painted class is added to only if the strokes of every class bear the guess out.
    """
    marks, classes = painted.marks, settings.classes
    counts = np.bincount(
        marks[np.unique(stroke_groups(painted), return_index=True)[1]], minlength=classes
    )
    if counts.min() >= _ENOUGH_GROUPS:
        return painted
    from scipy.ndimage import binary_erosion

    guess, scene = (
        fit_smoothed(sampler, settings),
        Sampler(sampler.sources[:1], sampler.units).windows(512, 1 << 20),
    )
    planes = [scene.crop((at, slice(None), slice(None))) for at in range(len(scene.valid))]
    found = np.array([most_probable(guess.decode(plane, False).scores) for plane in planes])
    theirs = unaided(guess, sampler, painted.places)
    matches = matching_classes(marks, theirs, classes)
    agreed = np.bincount(marks, theirs == matches[marks]) >= _AGREEMENT * np.bincount(marks)
    parts = [painted]
    for k in np.flatnonzero(counts < (_ENOUGH_GROUPS if agreed.all() else 1)):
        region = (found == matches[k]) & scene.valid & (scene.scribbles == NO_LABEL)
        inside = binary_erosion(region, axes=(1, 2))
        at, rows, columns = spread_pixels(inside if inside.any() else region, _GUESSED_PIXELS)
        places = scene.corners[at].T + np.array([0 * at, rows, columns])
        parts.append(
            Painted(places, np.full(len(at), k, np.uint8), scene.values[:, at, rows, columns])
        )
    return Painted(*(np.concatenate(each, axis=-1) for each in zip(*parts, strict=True)))
