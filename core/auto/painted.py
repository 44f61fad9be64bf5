"""Auto with strokes. A few correct its result; many, or plainly other ones, define classes."""

import numpy as np

from ..arrays import Array, Bools
from ..errors import InputError
from ..methods.anchors import groups_by_class, matching_classes, separate_strokes, stroke_groups
from ..methods.classifier import Classifier, Fit, FitRecord
from ..methods.network.regression import fit_regression
from ..methods.spatial.field_fitting import fit_field
from ..methods.strokes.appearance import TrainingSet
from ..methods.strokes.correction import Comparison
from ..methods.strokes.pooling import Pooled
from ..numerics.probabilities import most_probable
from ..numerics.sampling import Painted, Sampler, spread
from ..runtime.work import in_parallel
from ..settings import Settings
from . import thresholds as limits
from .alternatives import alternative_classifiers
from .choosing import ModelSelection

_FOLDS = 2
_BORROWED_PIXELS = 128


def fit_auto(sampler: Sampler, settings: Settings) -> Fit:
    """Choose and fit whatever suits the image, and its strokes if it has any."""
    selection = ModelSelection(sampler.unpainted(), settings)
    first = selection.fit()
    if settings.alternative:
        others = alternative_classifiers(first.classifier, selection.search, settings)
        if settings.alternative > len(others):
            raise InputError(
                f"alternative must be at most {len(others)} for this image, "
                f"got {settings.alternative}"
            )
        first = Fit(others[settings.alternative - 1], FitRecord())
    posed = sampler.in_natural_pose() if first.classifier.turned else sampler
    if (painted := posed.painted()) is None:
        return first
    seen = Comparison(first.classifier, posed, painted, settings.classes)
    found, groups = most_probable(seen.at_strokes), stroke_groups(painted)
    counts = groups_by_class(painted, settings.classes)
    agreement = np.mean(found == painted.marks)
    defining = counts.min() >= limits.DEFINING_GROUPS and agreement >= limits.CORRECTING
    if defining or _renames_classes(seen):
        return _from_strokes(selection, first, sampler, settings)
    if agreement == 1:
        return first
    share = min(
        limits.SHARE_A_GROUP * len(np.unique(groups[found != painted.marks])), limits.MOST_SHARE
    )
    return Fit(seen.corrected(share, settings.seed), first.record)


def _renames_classes(seen: Comparison) -> bool:
    """Whether strokes in the plain middle of classes call them by other numbers.

    A correction also contradicts the result, but where that is less sure than it usually is.
    """
    marks, strokes = seen.painted.marks, separate_strokes(seen.painted)
    (found, sureness), (usual, usual_sureness) = (
        (most_probable(scores), -np.sort(scores, axis=0)[-2])
        for scores in (seen.at_strokes, seen.elsewhere)
    )
    bars = [
        np.quantile(np.append(usual_sureness[usual == k], 0), limits.TYPICAL)
        for k in range(len(seen.at_strokes))
    ]
    contradicts = (found != marks) & (sureness >= np.take(bars, found))
    plain = np.bincount(strokes, contradicts) >= np.maximum(
        np.bincount(strokes) / 2, limits.PLAIN_PIXELS
    )
    return bool(plain.sum() >= limits.RENAMING_STROKES or len(np.unique(marks[plain[strokes]])) > 1)


def _from_strokes(
    selection: ModelSelection, first: Fit, sampler: Sampler, settings: Settings
) -> Fit:
    """Choose between a model of the noise and learning the classes' appearance.

    Strokes lie well inside their classes, so they can show that a candidate finds the wrong
    classes, but hardly that it draws better edges. A favourite therefore stands until it is
    clearly beaten: a model whose assumptions the image bears out, or failing that the appearance.
    """
    painted, classes = sampler.painted(), settings.classes
    assert painted is not None
    model = None
    if selection.noise_model:
        if _missed(first, sampler, painted).mean() <= limits.GAIN:
            return first
        model = ModelSelection(sampler, settings).noise_model
    if model is not None:
        missed = _missed(model, sampler, painted)
        if len(np.unique(painted.marks)) < classes or missed.mean() <= limits.GAIN:
            return model
    guessed, agreed = _pseudo_labels(first.classifier, sampler, painted, classes)
    if model is None:
        painted = _with_borrowed_pixels(painted, guessed, agreed, classes)
    training, groups = TrainingSet(sampler, painted, classes), stroke_groups(painted)
    held_out = _missed_when_held_out(training, groups, settings.seed)
    if model is not None and not _beats(held_out, missed, groups):
        return model
    if model is None and held_out.mean() > limits.GAIN:
        field = fit_field(sampler, settings)
        if _beats(_missed(field, sampler, painted), held_out, groups):
            return field
    # Strokes leave out whole kinds of place, such as narrow gaps. The result without strokes fills
    # those in, as far as it predicts the strokes as well as other strokes do.
    ratio = (held_out.mean() + limits.SLIPS) / (np.mean(~agreed) + limits.SLIPS)
    trust = min(1.0, float(ratio)) ** 2
    appearance = training.learn(np.ones(len(groups), bool), settings.seed)
    regression = fit_regression(selection.search, sampler, painted, guessed, trust / 2, settings)
    return Fit(Pooled(appearance, regression, 0.5 + trust / 4), FitRecord())


def _missed(fit: Fit, sampler: Sampler, painted: Painted) -> Bools:
    """(N,) the painted pixels that `fit` gets wrong when it is shown no strokes."""
    found = _labels_without_strokes(fit.classifier, sampler, painted.places)
    return np.asarray(found != painted.marks)


def _labels_without_strokes(model: Classifier, sampler: Sampler, places: Array) -> Array:
    """(N,) the classes that `model` finds at `places` when it is shown no strokes."""
    seeing = model.look(sampler)
    return sampler.evaluate(
        lambda scene, at: most_probable(seeing.decode(scene.unpainted(), False).scores)[at],
        places,
        model.cut(sampler.grid),
    )


def _pseudo_labels(
    guess: Classifier, sampler: Sampler, painted: Painted, classes: int
) -> tuple[Painted, Bools]:
    """Scattered pixels as `guess` labels them, and (N,) which painted pixels it gets right.

    Its classes are first numbered as the strokes number them.
    """
    places = sampler.scattered(16_384)
    at_strokes, elsewhere = np.split(
        _labels_without_strokes(guess, sampler, np.hstack([painted.places, places])),
        [len(painted.marks)],
    )
    numbers = matching_classes(painted.marks, at_strokes, classes).argsort().astype(np.uint8)
    guessed = Painted(places, numbers[elsewhere], sampler.values_at(places))
    return guessed, numbers[at_strokes] == painted.marks


def _with_borrowed_pixels(
    painted: Painted, guessed: Painted, agreed: Bools, classes: int
) -> Painted:
    """Adds `guessed` pixels to each class that has few strokes or none.

    A painted class is added to only if the strokes of every class bear the guess out.
    """
    borne_out = np.bincount(painted.marks, agreed) >= limits.AGREEMENT * np.bincount(painted.marks)
    enough = limits.ENOUGH_GROUPS if borne_out.all() else 1
    borrowed = [
        guessed.take(spread(np.flatnonzero(guessed.marks == k), _BORROWED_PIXELS))
        for k in np.flatnonzero(groups_by_class(painted, classes) < enough)
    ]
    return Painted(*(np.hstack(each) for each in zip(painted, *borrowed, strict=True)))


def _beats(challenger: Bools, favourite: Bools, groups: Array) -> bool:
    """Whether the challenger misses clearly fewer of the pixels."""
    gains = np.bincount(groups, np.subtract(favourite, challenger, dtype=int))
    return bool(
        gains.sum() > max(limits.GAIN * len(groups), limits.CLEARLY * float(np.linalg.norm(gains)))
    )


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
