"""Volumes, against a 3-D graph cut and ANTs Atropos."""

from functools import partial

import numpy as np
from scipy.ndimage import gaussian_filter

import peers
from peanoseg.core import compare, read_truth, read_volume, segment
from timing import TARGET_HEADER, THREADS, at_least, at_most, reported, side_of, steady, timed


def field(side, width, seed):
    noise = np.random.default_rng(seed).standard_normal((side,) * 3, np.float32)
    smooth = gaussian_filter(noise, width)
    return smooth / smooth.std()


def against_graph_cut(options):
    """Auto on 9 Mvoxels of pores, two classes 2σ apart

    The graph cut is told the noise law, and is timed at its most accurate smoothness.
    """
    yield TARGET_HEADER
    side = side_of(208, options)
    truth = (field(side, 4, 0) > -0.7).astype(np.uint8)
    for name, pixels in (
        ("White noise", 2 * truth + field(side, 0, 1)),
        ("Blurred and grainy", gaussian_filter(2.0 * truth, 1) + field(side, 0.6, 1)),
    ):
        costs, part = peers.gaussian_costs(pixels, np.array([0, 2]), 1), np.s_[:64, :64, :64]
        best = min(
            peers.SMOOTHNESSES,
            key=lambda each: np.mean(peers.graph_cut(costs[part], each) != truth[part]),
        )
        ours = steady(partial(_labels, pixels), options, 3)
        theirs = timed(partial(peers.graph_cut, costs, best))
        yield from _race(name, f"graph cut at {best}", 3, truth, ours, theirs)


def against_atropos(options):
    """Auto on a skull-stripped brain of three tissues

    `--brain` names the volume and its truth, in which 0 is outside. Without it, one is drawn.
    Atropos has the settings of its documentation's example.
    """
    import ants

    yield TARGET_HEADER
    if options.brain:
        pixels = read_volume(options.brain[0]).pixels.astype(np.float32)
        truth = read_truth(options.brain[1], pixels.shape)
    else:
        side = side_of(128, options)
        truth = 1 + np.digitize(field(side, 4, 0), (-1, 0.3)).astype(np.uint8)
        pixels = gaussian_filter(np.float32(truth), 0.6) + 0.25 * field(side, 0, 1) + 2
    mask = pixels > 0
    truth = np.where(mask & (truth > 0) & (truth < 255), truth - 1, 255).astype(np.uint8)
    image, inside = (ants.from_numpy(np.float32(each)) for each in (pixels, mask))

    def atropos():
        found = ants.atropos(a=image, x=inside, i="kmeans[3]", m="[0.2,1x1x1]", c="[5,0]")
        return found["segmentation"].numpy().astype(np.uint8) - np.uint8(1)

    ours = steady(partial(_labels, pixels, 3, mask=mask), options, 3)
    yield from _race("Brain", "Atropos", 10, truth, ours, timed(atropos))


def _labels(pixels, *classes, **given):
    return segment(pixels, *classes, axes="ZYX", threads=THREADS, **given).labels


def _race(name, peer, factor, truth, ours, theirs):
    errors = [100 * compare(np.uint8(labels), truth).error_rate for _, labels in (ours, theirs)]
    yield reported(f"{name}: Auto", ours[0], f" s, {errors[0]:.2f}% wrong")
    yield reported(f"{name}: {peer}", theirs[0], f" s, {errors[1]:.2f}% wrong")
    yield at_least(factor, f"{name}: speed over the peer's", theirs[0] / ours[0], "×")
    yield at_most(errors[1], f"{name}: Auto's errors", errors[0], "%")
