"""Clean class images with flat regions beside fine detail, drawn from formulas at any size."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Labels
from ..runtime.blocks import row_bands
from ..settings import require_choice, require_whole


def _fish(x: Array, y: Array) -> Array:
    def outline(margin: float) -> Array:
        girth = 0.33 + 0.1 * np.tanh(-2.2 * (x + 0.1))
        return np.hypot((x + 0.12) / (0.64 + margin), y / (girth + margin)) < 1

    behind_gill = np.hypot(x + 0.78, y) - 0.4
    stripes = np.sin(58 * np.abs(behind_gill) ** 1.25 + 1.6 * np.sin(9 * y + 5 * x)) < 0.1
    eye = np.hypot(x + 0.55, y + 0.07)
    skin = np.where(behind_gill > 0, stripes, (eye > 0.06) | (eye < 0.028))
    body = outline(0) & (skin | ~outline(-0.025))

    tail_angle = np.arctan2(y, x - 0.42)
    tail = (np.abs(tail_angle) < 0.85) & (np.hypot(x - 0.42, y) < 0.4 + 0.28 * tail_angle**2)
    tail &= np.cos(31.5 * tail_angle) > -0.2
    swept = x - 0.95 * y**2
    fins = np.hypot((swept + 0.16) / 0.36, y / 0.76) < 1
    fins &= np.cos(80 * swept) > -0.2

    bubbles = np.zeros_like(body)
    for across, down, radius in (-0.84, -0.27, 0.035), (-0.73, -0.48, 0.06), (-0.8, -0.76, 0.1):
        bubbles |= np.hypot(x - across, y - down) < radius
    seabed = y > 0.87 + 0.06 * np.sin(3.2 * x + 3.6)
    return np.asarray(body | ((tail | fins) & ~outline(0.012)) | bubbles | seabed)


def _shell(x: Array, y: Array) -> Array:
    growth = 0.62  # of the log radius, in one turn
    radius = np.hypot(x + 0.14, y + 0.12) + 1e-6
    angle = np.arctan2(-0.12 - y, x + 0.14) % (2 * np.pi) / (2 * np.pi)
    turns = np.log(radius / 1.08) / growth - angle
    across = turns % 1
    along = np.floor(turns) + angle + 1  # 0 at the mouth, and less towards the centre
    ribs = np.sin(2 * np.pi * 26 * along + 5 * np.sin(np.pi * across)) > -0.35
    wall = across > 0.84
    return np.where((along < 0) & (across > 0.07), ribs | wall | (radius < 0.09), False)


def _coast(x: Array, y: Array) -> Array:
    height = 0.75 * (0.7 * x - 0.5 * y) + 0.22 + 0.42 * _terrain(x, y, seed=5)
    river = np.abs(0.6 * x + y + 0.1 + 0.3 * _terrain(x, y, seed=2, octaves=3))
    return (height > 0) & (river > 0.085 - 0.06 * np.tanh(1.5 * height))


def _terrain(x: Array, y: Array, seed: int, octaves: int = 6) -> Array:
    """A rough surface: plane waves that weaken as they shorten."""
    random = np.random.default_rng(seed)
    total = np.zeros(np.broadcast_shapes(x.shape, y.shape), np.float32)
    for octave in np.arange(0, octaves, 0.25).tolist():
        heading, phase = random.uniform(0, 2 * np.pi, 2).astype(np.float32)
        wave = 2.5 * 2**octave * (x * np.cos(heading) + y * np.sin(heading))
        total += 0.4 * 0.56**octave * np.sin(wave + phase)
    return total


def _maze(x: Array, y: Array) -> Array:
    """Truchet's quarter circles, in tiles that shrink towards the right."""
    stretch = np.exp(0.3 * np.tanh(x))
    column, across = np.divmod(5.5 * x * stretch, 1)
    row, down = np.divmod(5.5 * y * stretch, 1)
    mirrored = (7 * column**2 + 11 * row**2 + 5 * column * row + 3 * column) % 13 < 6
    across = np.where(mirrored, 1 - across, across)
    nearest = np.minimum(np.hypot(across, down), np.hypot(1 - across, 1 - down))
    return np.asarray(np.abs(nearest - 0.5) < 0.17)


def _sunset(x: Array, y: Array) -> Array:
    depth = np.maximum(y - 0.2, 0)
    sun = np.hypot(x - 0.15, y + 0.22)
    rays = (np.cos(26 * np.arctan2(y + 0.22, x - 0.15)) > 0.35) & (sun > 0.38) & (sun < 0.66)
    sky = np.where((sun < 0.31) | rays, 2, 1)
    ridge = 0.16 - 0.5 * np.tanh((x - 0.2) ** 2 * 1.3) + 0.12 * _terrain(x, 0 * x, seed=3)
    ripples = np.sin(72 * np.sqrt(depth + 0.02) + 0.9 * np.sin(11 * x + 23 * depth))
    glitter = np.abs(x - 0.15) < 0.16 + 0.42 * depth + 0.06 * np.sin(37 * depth)
    sea = np.where(ripples > 0, 1 + glitter, glitter | (depth < 0.05))
    return np.where(y > 0.2, sea, np.where(y > ridge, 0, sky))


class Drawing(NamedTuple):
    """A class image as a function of x (rightwards) and y (downwards), both from -1 to 1."""

    description: str
    classes: int
    paint: Callable[[Array, Array], Array]


DRAWINGS = {
    "fish": Drawing("A striped fish in open water", 2, _fish),
    "shell": Drawing("An ammonite whose ribs grow finer towards the centre", 2, _shell),
    "coast": Drawing("A ragged coast with islands and a river", 2, _coast),
    "maze": Drawing("Winding paths that narrow towards the right", 2, _maze),
    "sunset": Drawing("Sun, hills and rippling sea", 3, _sunset),
}


def draw_classes(name: str, height: int = 256, width: int | None = None) -> Labels:
    """One of `DRAWINGS` as class numbers, stretched to the size; square if no width is given."""
    require_choice("name", name, DRAWINGS)
    height = require_whole("height", height, 1)
    width = height if width is None else require_whole("width", width, 1)
    x, y = ((2 * np.arange(side, dtype=np.float32) + 1) / side - 1 for side in (width, height))
    labels = np.empty((height, width), np.uint8)
    for rows in row_bands(labels.shape):
        labels[rows] = DRAWINGS[name].paint(x[None], y[rows, None])
    return labels
