"""Noisy images with their truth and, where there is one, the law of their noise."""

from functools import partial
from typing import NamedTuple

import numpy as np

from images import blobs, grains, paint, real_like
from peanoseg.core import DRAWINGS, add_noise, draw_classes, read_image, read_truth
from peanoseg.core.internal import IMAGE_SUFFIXES, NO_LABEL
from peers import gaussian_costs


class Case(NamedTuple):
    pixels: np.ndarray
    truth: np.ndarray
    costs: np.ndarray  # (H, W, K): minus the log-density of each pixel in each class
    scribbles: np.ndarray | None = None

    @property
    def classes(self):
        return self.costs.shape[-1]

    @property
    def grey(self):
        return np.atleast_3d(self.pixels).mean(axis=-1)


def _means(truth):
    return np.arange(truth.max() + 1) + 1.0


def white(truth, level):
    pixels = add_noise(truth, level=level)
    return Case(pixels, truth, gaussian_costs(pixels, _means(truth), level))


def unequal(truth):
    deviations = 0.5 * _means(truth) - 0.1
    pixels = truth + 1 + deviations[truth] * np.random.default_rng(0).standard_normal(truth.shape)
    return Case(pixels, truth, gaussian_costs(pixels, _means(truth), deviations))


def speckle(truth, looks=4):
    pixels, means = add_noise(truth, "speckle", looks**-0.5), _means(truth)
    return Case(pixels, truth, looks * (pixels[..., None] / means + np.log(means)))


def hot_pixels(truth, share=0.03, hottest=20):
    random = np.random.default_rng(4)
    hot = random.random(truth.shape) < share
    pixels = np.where(hot, random.uniform(0, hottest, truth.shape), add_noise(truth))
    inliers = np.exp(-gaussian_costs(pixels, _means(truth), 0.5)) / np.sqrt(2 * np.pi)
    return Case(
        pixels, truth, -np.log((1 - share) * inliers + (pixels > 0)[..., None] * share / hottest)
    )


def uneven_light(truth):
    y, x = np.indices(truth.shape) / len(truth)
    light, even = x + 1.5 * np.exp(-((x - 0.4) ** 2 + (y - 0.7) ** 2) / 0.3), white(truth, 0.5)
    return even._replace(pixels=even.pixels + light)


def correlated(truth):
    return _without_law(add_noise(truth, "correlated"), truth)


def blurred(truth):
    return _without_law(real_like(truth), truth)


def painted(spoil, truth):
    return spoil(truth)._replace(scribbles=paint(truth))


def _without_law(pixels, truth):
    """The costs are Gaussian, with the true classes' means and their pooled variance."""
    case, known = Case(pixels, truth, None), truth != NO_LABEL
    grey, labels = case.grey, truth[known]
    means = np.array([grey[truth == label].mean() for label in range(labels.max() + 1)])
    return case._replace(costs=gaussian_costs(grey, means, (grey[known] - means[labels]).std()))


def drawn(side):
    """Each kind of noise, and its cases."""
    drawings = [draw_classes(name, side) for name in DRAWINGS]
    large_shapes = [blobs(side, radius=radius) for radius in (8, 12, 16)]
    for kind, spoil, truths in (
        ("White, 2σ apart", partial(white, level=0.5), drawings),
        ("White, 1σ apart", partial(white, level=1), drawings),
        ("White, 1σ, large blobs", partial(white, level=1), large_shapes),
        ("Unequal variances", unequal, drawings),
        ("Speckle", speckle, drawings),
        ("Hot pixels", hot_pixels, drawings),
        ("Uneven light", uneven_light, drawings),
        ("Correlated", correlated, drawings),
        ("Blurred, textured", blurred, drawings),
        ("Blurred, 6 to 16 bands", blurred, [blobs(side, classes=k) for k in (6, 10, 16)]),
        ("Blurred, 6 to 16 minerals", blurred, [grains(side, k) for k in (6, 10, 16)]),
        ("Painted, correlated", partial(painted, correlated), drawings),
        ("Painted, blurred", partial(painted, blurred), drawings),
    ):
        yield kind, [spoil(truth) for truth in truths]


def in_folder(folder):
    """Each image NAME.* that has a NAME-truth.* beside it, as a kind of its own."""
    files = {path.stem: path for path in folder.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES}
    names = sorted(name for name in files if f"{name}-truth" in files)
    if not names:
        raise SystemExit(f"{folder} holds no pair of files named NAME.* and NAME-truth.*")
    for name in names:
        image = read_image(files[name])
        truth = np.where(image.valid, read_truth(files[f"{name}-truth"], image.shape), NO_LABEL)
        pixels = image.pixels.astype(np.float32)
        pixels[~image.valid] = np.median(pixels[image.valid], axis=0)  # the peers take no mask
        yield name, [_without_law(pixels, truth)]
