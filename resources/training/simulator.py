"""One simulated image with its truth: a phantom, an instrument, and the way it was cut out."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from peanoseg.core.arrays import NO_LABEL, Array, Bools, Floats, Labels
from peanoseg.core.methods.network.inputs import PLANES, SIGNAL_ROWS
from peanoseg.core.numerics.resampling import block_sums

from .canvas import Canvas, quantile
from .instrument import photograph
from .lettering import with_lettering
from .phantom import draw_phantom

_LARGEST = 288  # the side of a drawing that is then shrunk


class Simulated(NamedTuple):
    """An image, and the classes of its middle plane from dark to bright.

    Attributes:
        values: (1, H, W), or (`PLANES`, H, W) from a volume.
        labels: (H, W), 255 where there is no data.
    """

    values: Floats
    labels: Labels


def simulate(rng: np.random.Generator, side: int, classes: int) -> Simulated:
    """A square image of so many classes, if it has room for them."""
    classes = min(classes, side // 8)
    depth = PLANES if rng.random() < 0.22 else 1
    step = 1 if rng.random() < 0.6 else float(np.exp(rng.uniform(0, 2.3)))
    drawn = max(32, int(side / rng.uniform(1.3, 3))) if rng.random() < 0.12 else side
    shrinking = int(rng.integers(2, 1 + _LARGEST // side)) if 2 * side <= _LARGEST else 1
    drawn = side * shrinking if depth == 1 and rng.random() < 0.16 else drawn
    canvas = Canvas(rng, drawn, depth, step)
    phantom = draw_phantom(canvas, min(classes, drawn // 8))
    values, labels = photograph(canvas, phantom), phantom.labels[depth // 2]
    if depth == 1 and classes > 1 and canvas.chance(0.07):
        values, labels = with_lettering(canvas, values, labels)
    if drawn < side:  # enlarged after it was taken, so that even its noise is smooth
        values = np.array([_enlarged(plane, side) for plane in values])
        covers = [_enlarged(labels == k, side) for k in range(labels.max() + 1)]
        labels = np.argmax(covers, axis=0).astype(np.uint8)
    elif drawn > side:  # shrunk, as Auto does; the truth keeps its detail, which must leave doubt
        values = block_sums(values, shrinking)
        down, across = rng.integers(shrinking, size=(2, side, side))
        corners = shrinking * np.arange(side)
        labels = labels[corners[:, None] + down, corners + across]
    canvas = Canvas(rng, side)
    if depth == 1 and canvas.chance(0.025):  # a signal is folded into unrelated rows
        rows = np.repeat(rng.permutation(side)[: side // SIGNAL_ROWS], SIGNAL_ROWS)
        values, labels = values[:, rows], labels[rows]
    if canvas.chance(0.3):
        labels = np.where(_field_of_view(canvas), labels, np.uint8(NO_LABEL))
    return Simulated(values.astype(np.float32), labels)


def _enlarged(plane: Array, side: int) -> Floats:
    picture = Image.fromarray(plane.astype(np.float32))
    return np.asarray(picture.resize((side, side), Image.Resampling.BICUBIC))


def _field_of_view(canvas: Canvas) -> Bools:
    """A smaller rectangle, an irregular mask, or all but some scattered pixels."""
    if canvas.chance(0.6):
        height, width = canvas.side - canvas.rng.integers(min(32, canvas.side // 2), size=2)
        places = np.arange(canvas.side)
        return np.asarray((places[:, None] < height) & (places < width))
    field = canvas.white() if canvas.chance(0.1) else canvas.field(canvas.side / 5)
    return np.asarray(field[0] > quantile(field, canvas.log_uniform(0.03, 0.6)))
