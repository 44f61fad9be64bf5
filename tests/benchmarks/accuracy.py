"""Our models, which are told K alone, against peers that are tuned with the truth."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from skimage.restoration import denoise_nl_means, denoise_tv_chambolle

import cases
import peers
from peanoseg.core import compare, segment
from peanoseg.core.internal import MODELS, NO_LABEL
from peanoseg.core.methods.network.classifiers import ClassLevels, TwoClasses
from peanoseg.resources.training.simulator import simulate
from picture import draw_picture
from timing import side_of

_MODELS = [name for name, model in MODELS.items() if model.compared]
_PEERS = ["Blur", "TV", "NL-means", "Graph cut", "Forest"]


class Attempt(NamedTuple):
    method: str
    error: float
    wrong: np.ndarray  # (H, W) bool
    labels: np.ndarray


def errors(options):
    """Wrong pixels, in %

    Each row is the mean over its drawings of 256×256, or one image of `--folder`. Our models run
    with their defaults. For each image, a peer takes its best strength, scale (raw or log) and
    threshold (Otsu's, or midway between the true classes), and the graph cut is told the noise
    law. The ratio is Auto's error over that of each image's best peer; below 1, Auto wins.
    """
    yield "Images", *(MODELS[name].title for name in _MODELS), *_PEERS, "Ratio", "Auto wins"
    shown = []
    for kind, group in kinds(options):
        ours = [[_ours(case, name) for case in group] for name in _MODELS]
        tuned = [_tuned_peers(case) for case in group]
        theirs = [[each[peer] for each in tuned if peer in each] for peer in _PEERS]
        best = [min(each.values(), key=lambda attempt: attempt.error) for each in tuned]
        auto = ours[_MODELS.index("auto")]
        wins = sum(a.error <= b.error for a, b in zip(auto, best, strict=True))
        cells = [f"{_mean(column):.2f}" if column else "" for column in ours + theirs]
        ratio = f"{_mean(auto) / _mean(best):.2f}" if _mean(best) else ""
        yield kind, *cells, ratio, f"{wins} of {len(group)}"
        shown.append((kind, list(zip(group, best, auto, strict=True))))
    if options.picture:
        draw_picture(shown, options.picture)


def calibration(options):
    """How often Auto is right, by the probability that it gives: the mean given, then that right

    The simulated images have two classes, and a seed that no training uses. A few of them hold
    most of the confident mistakes, so it takes many for the figures to settle.
    """
    rows = {
        kind: [_predict(case.pixels, case.truth) for case in group]
        for kind, group in kinds(options)
        if options.folder or kind.startswith("White")
    }
    if not options.folder:
        simulated = [_predict(*pair) for pair in _simulated(3 if options.quick else 1000)]
        rows = {
            "White noise": [each for group in rows.values() for each in group],
            "Simulated": simulated,
            "Those given to the network": [each for each in simulated if each.by_network],
            "Those given to a chain or the field": [e for e in simulated if not e.by_network],
        }
    edges = [0, 60, 70, 80, 90, 95, 99, 100]
    yield "Images", *(f"{low} to {high}%" for low, high in pairwise(edges))
    for kind, images in rows.items():
        given, right = np.hstack([np.empty((2, 0)), *(each.pixels for each in images)])
        bins = np.digitize(100 * given, edges[1:-1])
        counts = np.bincount(bins, minlength=len(edges) - 1).clip(1)
        means = (100 * np.bincount(bins, each, len(counts)) / counts for each in (given, right))
        yield kind, *(f"{a:.1f}, {b:.1f}" if a else "" for a, b in zip(*means, strict=True))


class Predictions(NamedTuple):
    pixels: np.ndarray  # (2, N): the probability of each label, and whether it is right
    by_network: bool


def _simulated(count):
    rng = np.random.default_rng(2**40)
    for values, truth in (simulate(rng, 128, 2) for _ in range(count)):
        if len(values) == 1 and (truth == 1).any() and np.ptp(values[0][truth != NO_LABEL]):
            yield values[0], truth


def _predict(pixels, truth):
    valid = truth != NO_LABEL
    result = segment(pixels, max(2, truth[valid].max() + 1), mask=valid, keep_margins=True)
    labels, classes = result.labels[valid], result.model.settings.classes
    counts = np.histogram2d(labels, truth[valid], [range(classes + 1)] * 2)[0]
    right = linear_sum_assignment(-counts)[1][labels] == truth[valid]
    found = np.array([result.probabilities.max(axis=-1)[valid], right])
    blank = "one class only" in result.remarks
    by_network = isinstance(result.model.classifier, TwoClasses | ClassLevels)
    return Predictions(found[:, :0] if blank else found, by_network)


def kinds(options):
    every = (
        cases.in_folder(options.folder) if options.folder else cases.drawn(side_of(256, options))
    )
    for kind, group in every:
        if options.cases in kind:
            yield kind, group[:1] if options.quick else group


def _mean(attempts):
    return np.mean([attempt.error for attempt in attempts])


def _ours(case, model):
    labels = segment(case.pixels, case.classes, model=model, scribbles=case.scribbles).labels
    return _scored(MODELS[model].title, labels, case)


def _scored(method, labels, case):
    """Painted pixels are left out, since they were given."""
    labels, truth = labels.astype(np.uint8), case.truth
    if case.scribbles is not None:
        truth = np.where(case.scribbles == NO_LABEL, truth, NO_LABEL)
    agreement = compare(labels, truth, case.classes)
    wrong = (agreement.pairing[truth] != labels) & (truth != NO_LABEL)
    return Attempt(method, 100 * agreement.error_rate, wrong, labels)


def _tuned_peers(case):
    best = {}
    for method, labels in _guesses(case):
        attempt = _scored(method, labels, case)
        if method not in best or attempt.error < best[method].error:
            best[method] = attempt
    return best


def _guesses(case):
    grey = case.grey
    for scaled in [grey, np.log(grey)] if grey.min() > 0 else [grey]:
        for method, smooth in _denoised((scaled - scaled.mean()) / scaled.std()):
            levels = np.sort(ndimage.median(smooth, case.truth, np.arange(case.classes)))
            yield method, np.digitize(smooth, (levels[1:] + levels[:-1]) / 2)
            if case.classes <= 4:  # beyond that, Otsu's search takes too long
                yield method, peers.otsu(smooth, case.classes)
    for smoothness in peers.SMOOTHNESSES:
        yield "Graph cut", peers.graph_cut(case.costs, smoothness)
    if case.scribbles is not None:
        yield "Forest", peers.forest(grey, case.scribbles)


def _denoised(pixels):
    """`pixels` have unit variance."""
    for radius in 0, 0.5, 0.7, 1, 1.4, 2, 3, 4.5:
        yield "Blur", ndimage.gaussian_filter(pixels, radius)
    for weight in 0.15, 0.3, 0.5, 0.8, 1.2, 2:
        yield "TV", denoise_tv_chambolle(pixels, weight=weight)
    noise = 1.48 * np.median(np.abs(np.diff(pixels))) / 2**0.5 + 1e-3
    for strength in 0.4, 0.6, 0.9:
        yield "NL-means", denoise_nl_means(pixels, 5, 7, strength * noise, sigma=noise)
