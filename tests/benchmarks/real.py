"""Auto on kinds of real image, against the best classical recipe for each kind."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from scipy.stats import gmean
from skimage import color, filters, restoration

import peers
from images import paint
from peanoseg.core import alternatives, read_image, read_mask, read_truth, segment
from peanoseg.core.internal import NO_LABEL


class Example(NamedTuple):
    pixels: np.ndarray
    truth: np.ndarray
    mask: np.ndarray
    classes: int


def against_recipes(options):
    """Real images: 100 less the mean Dice coefficient, in %

    `--kinds` has a folder for each kind of image, with NAME.image.*, NAME.truth.* and perhaps
    NAME.mask.*. The recipe is the one channel, denoiser and threshold that does best on the whole
    kind, with the truth in hand. Auto and the forest get the same strokes, drawn from the truth by
    a program. The last rows are geometric means of Auto's error over the peer's.
    """
    yield "Images", "Auto", "Best alternative", "Recipe", "Auto, painted", "Forest", "Which recipe"
    if options.kinds is None:
        yield ("Not run, for want of `--kinds`",)
    ratios = {}
    folders = sorted(options.kinds.iterdir()) if options.kinds else []
    for folder in folders:
        if not (options.cases in folder.name and (examples := _examples(folder))):
            continue
        first, best, painted, forest = np.mean([_learned(each) for each in examples], axis=0)
        peer, recipe = _best_recipe(examples)
        ratios[folder.name] = first / peer, best / peer, painted / forest
        errors = (f"{each:.1f}" for each in (first, best, peer, painted, forest))
        yield f"{folder.name} ({len(examples)})", *errors, recipe
    for title, held_out in ("Ratio, held out", True), ("Ratio, the others", False):
        if some := [
            each for kind, each in ratios.items() if (kind in options.held_out) == held_out
        ]:
            first, best, painted = (f"{each:.2f}" for each in gmean(some))
            yield title, first, best, "", painted, "", ""


def _examples(folder):
    found = []
    for path in sorted(folder.glob("*.image.*")):
        name, image = path.name.partition(".image.")[0], read_image(path)
        truth = read_truth(next(folder.glob(f"{name}.truth.*")), image.shape)
        masks = [read_mask(each, image.shape) for each in folder.glob(f"{name}.mask.*")]
        found.append(
            (image.pixels.astype(np.float32), truth, np.all([image.valid, *masks], axis=0))
        )
    classes = 1 + max((int(truth[truth != NO_LABEL].max()) for _, truth, _ in found), default=0)
    return [Example(x, np.where(mask, truth, NO_LABEL), mask, classes) for x, truth, mask in found]


def _error(labels, example, scribbles=None):
    """Classes are paired at their best, unless strokes have named them. Strokes do not count."""
    counted = example.truth != NO_LABEL
    if scribbles is not None:
        counted &= scribbles == NO_LABEL
    size = example.classes + 1  # the last is for pixels left without a label
    pairs = size * example.truth[counted].astype(int) + np.minimum(labels[counted], size - 1)
    counts = np.bincount(pairs, minlength=size**2).reshape(size, size)
    dice = (2 * counts / np.add.outer(counts.sum(axis=1), counts.sum(axis=0)).clip(1))[:-1, :-1]
    paired = dice[linear_sum_assignment(-dice)] if scribbles is None else dice.diagonal()
    return 100 * (1 - paired.mean())


def _learned(example):
    """The errors of Auto, of its best alternative, and of Auto and the forest with strokes."""
    pixels, truth, mask, classes = example
    errors = [_error(each.labels, example) for each in alternatives(pixels, classes, mask=mask)]
    scribbles = paint(_interior(truth))
    painted = segment(pixels, classes, mask=mask, scribbles=scribbles).labels
    forest = peers.forest(pixels, scribbles)
    return errors[0], min(errors), *(_error(each, example, scribbles) for each in (painted, forest))


def _interior(truth):
    """Where a user would paint: clear of the edges, unless a class is too thin for that."""
    clear = ndimage.minimum_filter(truth, 3) == ndimage.maximum_filter(truth, 3)
    return np.where(clear | ~np.isin(truth, truth[clear]), truth, NO_LABEL)


def _best_recipe(examples):
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        errors = list(pool.map(_recipe_errors, examples))
    shared = set.intersection(*map(set, errors))
    return min((np.mean([each[recipe] for each in errors]), recipe) for recipe in shared)


def _recipe_errors(example):
    return {recipe: _error(labels, example) for recipe, labels in _recipes(example)}


def _recipes(example):
    for channel, plane in _channels(example.pixels).items():
        inside = plane[example.mask]
        standard = (plane - inside.mean()) / (inside.std() or 1)
        for denoiser, smooth in _denoised(standard, thorough=channel in ("grey", "log")):
            for threshold, labels in _thresholded(smooth, example):
                yield f"{channel}, {denoiser}, {threshold}", labels


def _channels(pixels):
    grey = np.atleast_3d(pixels).mean(axis=-1)
    channels = {"grey": grey, "log": np.log(grey - min(grey.min(), 0) + np.ptp(grey) / 1000)}
    if pixels.shape[2:] == (3,):
        planes = np.dstack([pixels, color.rgb2lab(pixels / pixels.max())[..., 1:]])
        names = "red", "green", "blue", "Lab a", "Lab b"
        channels |= dict(zip(names, np.moveaxis(planes, -1, 0), strict=True))
    return channels


def _denoised(plane, thorough):
    for radius in 0, 0.7, 1.4, 3, 6:
        yield f"blur {radius}" if radius else "raw", ndimage.gaussian_filter(plane, radius)
    if thorough:
        for weight in 0.1, 0.3, 0.8, 1.2, 2:
            yield f"TV {weight}", restoration.denoise_tv_chambolle(plane, weight=weight)
        yield "NL-means", restoration.denoise_nl_means(plane, 5, 6, h=0.3)


def _thresholded(plane, example):
    inside = plane[example.mask]
    if example.classes > 2:
        yield "Otsu", np.digitize(plane, filters.threshold_multiotsu(inside, example.classes, 128))
        return
    yield "Otsu", plane > filters.threshold_otsu(inside)
    yield "Li", plane > filters.threshold_li(inside, tolerance=1e-3)
    unit = (plane - inside.min()) / np.ptp(inside)
    for window in 25, 51, 101:
        for k in 0.05, 0.1, 0.2:
            yield f"Sauvola {window} {k}", unit > filters.threshold_sauvola(unit, window, k, 0.5)
