"""Whole calls of `segment`, against peers and against the clock."""

from functools import partial

import numpy as np
from scipy.ndimage import gaussian_filter
from skimage.restoration import denoise_tv_chambolle

import peers
from images import blobs, noisy_drawing, paint, real_like
from peanoseg.core import add_noise, alternatives, draw_classes, error_rate, segment
from peanoseg.core.internal import MODELS
from timing import (
    TARGET_HEADER,
    THREADS,
    at_least,
    at_most,
    peak_rate,
    reported,
    side_of,
    steady,
    timed,
)


def against_graph_cut(options):
    """Auto on 4 Mpixels, two classes 2σ apart

    The graph cut is told the noise law. Of several smoothnesses, it is timed at its most accurate:
    building the graph and one cut, without working out the costs.
    """
    yield TARGET_HEADER
    side = side_of(2048, options)
    for name, truth in ("Drawing", draw_classes("fish", side)), ("Blobs", blobs(side)):
        yield from _race(name, truth, add_noise(truth, level=0.5), options)
        grain = gaussian_filter(np.random.default_rng(0).standard_normal(truth.shape), 1)
        soft = 1 + gaussian_filter(truth * 1.0, 1.5) + 0.5 * grain / grain.std()
        yield from _race(f"{name}, blurred and grainy", truth, soft, options)


def _race(name, truth, pixels, options):
    cut = partial(peers.graph_cut, peers.gaussian_costs(pixels, np.array([1, 2]), 0.5))
    best = min(peers.SMOOTHNESSES[3:], key=lambda each: error_rate(cut(each), truth))
    graph_cut = f"graph cut at {best}"
    runs = {
        "Auto": steady(lambda: segment(pixels, threads=THREADS).labels, options),
        graph_cut: steady(lambda: cut(best), options, 3),
        "TV and Otsu": timed(lambda: peers.otsu(denoise_tv_chambolle(pixels, weight=1.2))),
        "Otsu": timed(lambda: peers.otsu(pixels)),
    }
    errors = {method: 100 * error_rate(labels, truth) for method, (_, labels) in runs.items()}
    for method, (seconds, _) in runs.items():
        yield reported(f"{name}: {method}", seconds, f" s, {errors[method]:.3f}% wrong")
    yield at_least(2, f"{name}: speed over the cut's", runs[graph_cut][0] / runs["Auto"][0], "×")
    yield at_most(errors[graph_cut], f"{name}: Auto's errors", errors["Auto"], "%")


def small_images(options):
    """Small images"""
    yield TARGET_HEADER
    small, medium = side_of(256, options), noisy_drawing(side_of(1024, options))
    for what, pixels, model, limit in (
        ("Auto, 256×256", noisy_drawing(small), "auto", 0.5),
        ("Auto, 256×256, real-like", real_like(draw_classes("fish", small)), "auto", 0.5),
        *((f"{name.upper()}, 1 Mpixel", medium, name, 0.2) for name in ("hmc", "shmc", "hemc")),
        ("PMC, 1 Mpixel", medium, "pmc", 0.2),
    ):
        seconds, _ = steady(partial(segment, pixels, model=model, threads=THREADS), options)
        yield at_most(limit, what, seconds, " s")
    many = add_noise(blobs(side_of(1024, options), classes=16), level=0.3)
    seconds, _ = steady(partial(segment, many, 16, model="pmc", threads=THREADS), options, 3)
    yield at_most(4, "PMC, 1 Mpixel, K = 16", seconds, " s")
    pixels = real_like(draw_classes("fish", side_of(1024, options)))
    seconds, _ = steady(partial(alternatives, pixels, threads=THREADS), options)
    yield at_most(2, "Alternatives, 1 Mpixel, real-like", seconds, " s")


def against_forest(options):
    """Painted Auto on 1 Mpixel, against a random forest's features, fit and prediction"""
    yield TARGET_HEADER
    truth = blobs(side_of(1024, options))
    scribbles = paint(truth, 12)
    for name, pixels in (
        ("White noise", add_noise(truth)),
        ("Correlated noise", add_noise(truth, "correlated")),
        ("Real-like", real_like(truth)),
    ):
        auto = partial(segment, pixels, scribbles=scribbles, threads=THREADS)
        ours, result = steady(auto, options)
        theirs, guess = steady(partial(peers.forest, pixels, scribbles), options, 3)
        yield reported(f"{name}: Auto", ours, f" s, {np.mean(result.labels != truth):.2%} wrong")
        yield reported(f"{name}: forest", theirs, f" s, {np.mean(guess != truth):.2%} wrong")
        yield at_least(2, f"{name}: speed over the forest's", theirs / ours, "×")


def two_threads(options):
    """Two threads against one, on 64 Mpixels

    Virtual cores may share a real one. A matrix product in the same run shows what they can give.
    """
    yield TARGET_HEADER
    one, two = (peak_rate(count, options) for count in (1, 2))
    yield reported("A large matrix product", two / one, "×")
    truth = draw_classes("fish", side_of(8000, options))
    pixels, strokes = add_noise(truth), paint(truth)
    for name in options.models or MODELS:
        scribbles = strokes if MODELS[name].needs_strokes else None
        run = partial(segment, pixels, model=name, scribbles=scribbles)
        one, two = (steady(partial(run, threads=count), options, 3)[0] for count in (1, 2))
        yield at_least(1.7, f"{MODELS[name].title}: {one:.2f} s over {two:.2f} s", one / two, "×")
