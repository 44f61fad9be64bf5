"""What is in front of the instrument: classes laid over each other, and how each one varies."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from peanoseg.core.arrays import Doubles, Floats, Labels

from .canvas import Canvas, quantile, standardised
from .shapes import Shape, above, any_shape, mosaic

_FEWEST_PIXELS = 10


class Phantom(NamedTuple):
    """Brightness, with neighbouring classes about 1 apart, and the classes from dark to bright.

    Attributes:
        width: That of the finest class's features.
    """

    values: Floats
    labels: Labels
    width: float


def draw_phantom(canvas: Canvas, classes: int) -> Phantom:
    """A ground, with a layer on it for each further class."""
    rng = canvas.rng
    if classes == 1:
        return Phantom(np.zeros(canvas.shape, np.float32), np.zeros(canvas.shape, np.uint8), 4.0)
    ordered = classes == 2 or canvas.chance(0.45)
    layers, owners = _layers(canvas, classes, ordered)
    ranks = np.arange(classes) if ordered else rng.permutation(classes)
    ranks = ranks if canvas.chance(0.55) else classes - 1 - ranks
    gaps = np.exp(rng.normal(0, canvas.uniform(0, 0.6), classes - 1))
    gaps /= np.exp(np.log(gaps).mean())
    levels = np.append(0, np.cumsum(gaps))[ranks].tolist()
    room = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps))[ranks].tolist()
    width = min(layer.width for layer in layers)
    flat = canvas.chance(0.2 if classes == 2 else 0.3 if classes < 6 else 0.7)
    soft = canvas.log_uniform(1.5, width / 4) if width > 8 and canvas.chance(0.3) else 0
    values = np.zeros(canvas.shape, np.float32)
    for index, layer in enumerate([None, *layers]):
        # The direction in which this class moves away from all the others, if it has one.
        outwards = int(ranks[index] == classes - 1) - int(ranks[index] == 0)
        variation = np.zeros(canvas.shape, np.float32)
        if not flat:
            variation += _texture(canvas, width) + _clutter(canvas, width, outwards)
            if outwards and canvas.chance(0.15 if layer is None else 0.27):
                variation += outwards * _excess(canvas, width)
            if layer is not None:
                side = float(np.sign(levels[index] - levels[0]))
                variation += side * _unevenness(canvas, layer, bool(outwards))
        painted = levels[index] + variation * room[index] * (1 if classes == 2 else 0.6)
        if layer is None:
            values = painted
        else:
            values += (painted - values) * (canvas.blur(layer.cover, soft) if soft else layer.cover)
    return Phantom(values, ranks.astype(np.uint8)[owners], width)


def _layers(canvas: Canvas, classes: int, ordered: bool) -> tuple[list[Shape], Labels]:
    """The layers, and which one is on top at each pixel. Every one of them shows."""
    while True:
        if classes > 5 or (classes > 2 and canvas.chance(0.3)):
            banded = canvas.chance(0.75 if ordered else 0.15)
            layers = _bands(canvas, classes, ordered) if banded else _patches(canvas, classes)
        else:
            layers = [any_shape(canvas)]
            while len(layers) < classes - 1:
                layers.append(
                    _core(canvas, layers[-1]) if canvas.chance(0.2) else any_shape(canvas)
                )
        owners = np.zeros(canvas.shape, np.uint8)
        for index, layer in enumerate(layers, 1):
            owners[layer.inside] = index
        counts = np.bincount(owners[canvas.depth // 2].ravel(), minlength=classes)
        if counts.min() >= max(_FEWEST_PIXELS, 0.001 * counts.sum()):
            return layers, owners


def _bands(canvas: Canvas, classes: int, ordered: bool) -> list[Shape]:
    """Classes between the contours of one surface, like strata.

    If their levels are `ordered`, blur leaves a band at its level, so it may be a pixel thin.
    """
    finest = 1 + classes * (0.25 if ordered else 1)
    scale = canvas.log_uniform(min(finest, canvas.side / 5), canvas.side / 4)
    field = canvas.field(scale, canvas.log_uniform(3, 8))
    width = max(4 * scale / classes, 3 * ordered)
    shares = np.cumsum(_shares(canvas, classes))[:-1]
    return [above(canvas, field - quantile(field, share), width) for share in shares]


def _patches(canvas: Canvas, classes: int) -> list[Shape]:
    """Grains or fields, of which each class has at least one."""
    rng, size = canvas.rng, canvas.log_uniform(4, max(4, canvas.side / np.sqrt(2 * classes)))
    names, cells = np.unique(mosaic(canvas, size), return_inverse=True)
    drawn = rng.choice(classes, max(0, len(names) - classes), p=_shares(canvas, classes))
    owners = rng.permutation(np.append(np.arange(classes), drawn))[cells]
    return [Shape(owners == k, (owners == k).astype(np.float32), size) for k in range(1, classes)]


def _shares(canvas: Canvas, classes: int) -> Doubles:
    """From nearly equal to very unequal."""
    return canvas.rng.dirichlet(np.full(classes, canvas.log_uniform(1.5, 30)))


def _core(canvas: Canvas, outer: Shape) -> Shape:
    """The inner part of another layer, which is left as a coat."""
    coat = canvas.log_uniform(1.5, 6)
    return above(canvas, canvas.blur(outer.inside, coat) - 0.85, coat)


def _texture(canvas: Canvas, width: float) -> Floats | float:
    """Fine texture may be stronger than the contrast, for large shapes still show through it."""
    if canvas.chance(0.12):
        return 0.0
    scale = canvas.log_uniform(0.6, canvas.side / 6)
    stretch = canvas.log_uniform(1, 6) if canvas.chance(0.2) else 1
    field = canvas.field(scale, canvas.log_uniform(1.2, 5), stretch)
    if canvas.chance(0.4):
        field = standardised(np.exp(canvas.uniform(-0.7, 0.7) * field))
    if canvas.chance(0.25):
        field *= np.exp(0.4 * canvas.field(canvas.side / 8))
    most = float(np.clip(0.2 * (width / scale) ** 0.5, 0.28, 0.7))
    return field * (
        canvas.log_uniform(0.02, most) if canvas.chance(0.5) else canvas.uniform(0.08, most)
    )


def _clutter(canvas: Canvas, width: float, outwards: int) -> Floats | float:
    """Things that are not a class: faint ones, and far finer ones."""
    if canvas.chance(0.58):
        return 0.0
    shape = any_shape(canvas)
    cover = canvas.blur(shape.cover, canvas.log_uniform(0.4, 3))
    share = float(cover.mean())
    finer = width > 3 * shape.width and share < 0.2
    strength = canvas.uniform(0.08, 1.0 if finer else 0.5 if share < 0.2 else 0.35)
    return (cover - share) * strength * (-outwards or int(canvas.rng.choice([-1, 1])))


def _excess(canvas: Canvas, width: float) -> Floats:
    """Parts of the brightest or darkest class that go far beyond it, and still belong to it."""
    if canvas.chance(0.5):
        scale = canvas.log_uniform(0.8, max(2, min(width, canvas.side / 8)))
        field = canvas.field(scale, canvas.log_uniform(1.3, 6), canvas.log_uniform(1, 3))
        return np.asarray(np.expm1(canvas.uniform(0.2, 0.8) * field.clip(-1, 3)))
    cover = canvas.blur(any_shape(canvas).cover, canvas.log_uniform(0.4, 2))
    return cover * canvas.log_uniform(
        0.4, 1 if cover.mean() > 0.15 else 2.5 if cover.mean() > 0.05 else 8
    )


def _unevenness(canvas: Canvas, layer: Shape, extreme: bool) -> Floats:
    """How a layer's contrast differs from object to object, and from its rim to its middle."""
    contrast = np.ones(canvas.shape, np.float32)
    if canvas.chance(0.55):
        if canvas.chance(0.5):
            objects, count = ndimage.label(layer.inside)
            objects = ndimage.maximum_filter(objects, (1, 3, 3))
            draws = canvas.rng.standard_normal(count + 1, np.float32)[objects]
        else:
            draws = canvas.field(canvas.log_uniform(3, canvas.side / 4), 4)
        spread = canvas.uniform(0.1, 0.6 if extreme else 0.25)
        contrast *= np.exp(spread * draws.clip(-1.4, 2.5))
    if canvas.chance(0.3):
        depth = canvas.blur(layer.inside, min(layer.width / 2, 6))
        dome = canvas.uniform(-0.7, 1.6 if extreme else 0.7)
        contrast *= np.exp(dome * (depth - depth[layer.inside].mean()))
    return contrast - 1
