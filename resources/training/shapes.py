"""The shapes that a class can take: regions, particles, curves, writing and cells."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from peanoseg.core.arrays import Array, Bools, Floats

from .canvas import Canvas, quantile

_FINE = 3  # drawings are made this much larger, so that their edges cover parts of pixels


class Shape(NamedTuple):
    """Where a class is.

    Attributes:
        inside: Its pixels.
        cover: How fully each pixel shows it, from 0 to 1.
        width: That of its typical feature, in pixels.
    """

    inside: Bools
    cover: Floats
    width: float


def above(canvas: Canvas, heights: Floats, width: float) -> Shape:
    """The pixels with positive `heights`, under a hard edge or one that cuts through pixels."""
    inside = heights > 0
    if canvas.chance(0.4):
        return Shape(inside, inside.astype(np.float32), width)
    down, across = np.gradient(heights, axis=(1, 2))
    slope = np.sqrt(down * down + across * across) + 1e-9
    return Shape(inside, (0.5 + heights / slope).clip(0, 1), width)


def _regions(canvas: Canvas, scale: float) -> Shape:
    stretch = canvas.log_uniform(1, 5) if canvas.chance(0.25) else 1
    field = canvas.field(scale, canvas.log_uniform(2.2, 8), stretch)
    share = np.clip(1 / (1 + np.exp(canvas.rng.normal(0.6, 1.2))), 0.01, 0.95)
    return above(canvas, field - quantile(field, 1 - share), 2 * scale)


def pores(canvas: Canvas) -> Shape:
    """Many small irregular regions, as in rock or foam."""
    return _regions(canvas, canvas.log_uniform(1.2, max(3, canvas.side / 14)))


def continents(canvas: Canvas) -> Shape:
    """A few large regions with smooth or ragged coasts."""
    return _regions(canvas, canvas.log_uniform(canvas.side / 14, canvas.side / 3))


def body(canvas: Canvas) -> Shape:
    """One object, somewhere near the middle."""
    places = np.arange(canvas.side, dtype=np.float32)
    row, column = (canvas.side * canvas.rng.normal(0.5, 0.14, 2)).tolist()
    radius = canvas.side * canvas.log_uniform(0.05, 0.5)
    distance = np.hypot((places[:, None] - row) * canvas.log_uniform(0.6, 1.6), places - column)
    outline = canvas.field(radius / 3, canvas.log_uniform(2.2, 8)) * canvas.uniform(0.02, 0.3)
    return above(canvas, radius * (1 + outline) - distance, radius)


class _Drawing:
    """Lines and polygons, given as complex points in pixels."""

    def __init__(self, canvas: Canvas) -> None:
        self._canvas = canvas
        self._picture = Image.new("L", (canvas.side * _FINE,) * 2)
        self._pen = ImageDraw.Draw(self._picture)

    def anywhere(self) -> complex:
        return complex(*self._canvas.rng.uniform(0, self._canvas.side, 2))

    def polygon(self, points: Array, ink: float = 1.0) -> None:
        self._pen.polygon((points * _FINE).view(np.float64).tolist(), round(255 * ink))

    def line(self, points: Array, width: float) -> None:
        fine = max(1, round(width * _FINE))
        corners = (points * _FINE).view(np.float64).tolist()
        self._pen.line(corners, 255, fine, "curve" if width > 3 else None)

    def shape(self, width: float, least_cover: float = 0.5) -> Shape:
        """In a volume, the drawing shifts, swells and shrinks from plane to plane."""
        canvas = self._canvas
        cover = np.asarray(self._picture.reduce(_FINE), np.float32)[None] / np.float32(255)
        if canvas.depth > 1:
            drift = canvas.heights * canvas.uniform(0.2, 1)
            down, across, swell = (drift * canvas.field(2 * width + 3) for _ in range(3))
            soft = ndimage.gaussian_filter(cover[0], 1.5)
            swelling = canvas.warp(4 * soft * (1 - soft), down, across) * swell / 2
            cover = (canvas.warp(cover[0], down, across) + swelling).clip(0, 1)
        inside = cover > least_cover
        return Shape(inside, inside.astype(np.float32) if canvas.chance(0.2) else cover, width)


def particles(canvas: Canvas) -> Shape:
    """Round, lobed or angular grains, sparse or packed. Some are hollow, as cut tubes are."""
    rng, drawing = canvas.rng, _Drawing(canvas)
    radius = canvas.log_uniform(1.5, canvas.side / 6)
    count = int(np.clip(canvas.log_uniform(0.012, 1.4) * (canvas.side / radius) ** 2 / 3, 1, 300))
    corners = int(rng.integers(3, 7)) if canvas.chance(0.25) else 20
    turns = np.exp(2j * np.pi * np.arange(corners) / corners)
    radii = radius * np.exp(canvas.uniform(0, 0.6) * rng.normal(size=(count, 1)).clip(-2, 2))
    lobes = sum(
        (turns**order * np.exp(2j * np.pi * rng.random((count, 1)))).real / order
        for order in range(2, 6)
    )
    outlines = radii * turns * (1 + canvas.log_uniform(0.02, 0.7) * lobes)
    outlines = outlines.real + 1j * outlines.imag * (
        1 - rng.random() * 0.8 * rng.random((count, 1))
    )
    outlines *= np.exp(1j * (rng.normal(size=(count, 1)) * rng.choice([0.1, 9]) + 9 * rng.random()))
    hollow = canvas.uniform(0.45, 0.8) if radius > 3.5 and canvas.chance(0.2) else 0
    apart = canvas.chance(0.5)
    centres, sizes = np.empty(0, complex), np.empty(0)
    for outline, size in zip(outlines, radii[:, 0], strict=True):
        tries = canvas.side * rng.random((8, 2)).view(complex)
        room = (np.abs(tries - centres) - sizes).min(axis=1, initial=np.inf) / size
        if apart and room.max() < 0.8:
            continue
        centre = tries[np.argmax(room > 0.8) if apart else 0, 0]
        centres, sizes = np.append(centres, centre), np.append(sizes, size)
        drawing.polygon(centre + outline)
        if hollow:
            drawing.polygon(centre + outline * hollow * canvas.uniform(0.85, 1.15), 0)
    return drawing.shape(radius * (1 - hollow if hollow else 1.5))


def curves(canvas: Canvas) -> Shape:
    """Long thin things, which may branch and taper: fibres, cracks, roots and rivers."""
    rng, drawing = canvas.rng, _Drawing(canvas)
    width, bending = canvas.log_uniform(1, 8), canvas.log_uniform(0.01, 0.35)
    jagged = canvas.uniform(0.2, 0.8) if canvas.chance(0.3) else 0
    branches = int(rng.integers(1, 4)) if canvas.chance(0.45) else 0
    count = int(canvas.log_uniform(1, max(2, canvas.side / width / (4 + 8 * branches))))

    def grow(start: complex, heading: float, length: float, thickness: float, depth: int) -> None:
        steps = int(length / 3) + 3
        headings = heading + np.cumsum(rng.normal(0, bending, steps))
        points = np.cumsum(3 * np.exp(1j * (headings + jagged * rng.normal(size=steps))))
        points += start - points[0 if depth else steps // 2]
        for first in range(0, steps - 1, 8):
            drawing.line(points[first : first + 10], thickness * canvas.log_uniform(0.85, 1.2))
        for at in rng.integers(steps, size=branches if depth < 2 else 0):
            turn, thinner = rng.choice([-1, 1]) * canvas.uniform(0.4, 1.4), canvas.uniform(0.4, 0.8)
            grow(
                points[at],
                headings[at] + turn,
                length / 2.5,
                max(0.7, thickness * thinner),
                depth + 1,
            )

    for _ in range(count):
        length, thickness = (
            canvas.side * canvas.uniform(0.3, 2),
            width * canvas.log_uniform(0.5, 1.4),
        )
        grow(drawing.anywhere(), canvas.uniform(0, 2 * np.pi), length, max(0.8, thickness), 0)
    return drawing.shape(width, 0.35 if width < 2.5 else 0.5)


def writing(canvas: Canvas) -> Shape:
    """Rows of looped or angular strokes."""
    rng, drawing = canvas.rng, _Drawing(canvas)
    height = canvas.log_uniform(7, 50)
    width = max(1, height * canvas.uniform(0.05, 0.25))
    leading, fill = canvas.uniform(1.3, 3.5), canvas.uniform(0.4, 1)
    pace, slant = canvas.uniform(0.6, 2), canvas.uniform(-0.1, 0.5)
    for row in np.arange(canvas.uniform(0, height), canvas.side, height * leading):
        column = canvas.uniform(-height, canvas.side * (1 - fill))
        while column < canvas.side:
            time = np.arange(rng.integers(5, 30)) * pace
            up = height / 2.5 * np.sin(time) * np.exp(rng.normal(0, 0.3, len(time)))
            along = height * (time / 8 + np.cos(time) / 5 + rng.normal(0, 0.06, len(time)))
            drawing.line(
                column + along + slant * up + 1j * (row - up), width * canvas.uniform(0.7, 1.2)
            )
            column += height * (time[-1] / 8 + canvas.uniform(0.5, 2) / fill)
    return drawing.shape(width)


def lattice(canvas: Canvas) -> Shape:
    """Stripes or a grid, straight or wavy."""
    period = canvas.log_uniform(5, canvas.side / 2)
    width = max(1.5, period * canvas.uniform(0.08, 0.5))
    places = np.arange(canvas.side, dtype=np.float32)
    angle = 0 if canvas.chance(0.4) else canvas.uniform(0, np.pi)
    waves = canvas.field(canvas.side / 6) * canvas.log_uniform(0.05, 8)
    heights = []
    for turn in (angle, angle + np.pi / 2)[: 1 + canvas.chance(0.5)]:
        along = float(np.cos(turn)) * places + float(np.sin(turn)) * places[:, None] + waves
        heights.append(width / 2 - np.abs(along % period - period / 2))
    return above(canvas, np.max(heights, axis=0), width)


def mosaic(canvas: Canvas, size: float) -> Array:
    """The number of each pixel's cell, among cells about `size` wide with bent sides."""
    rng, side = canvas.rng, canvas.side
    seeds = np.ones((side, side), bool)
    crowding = np.exp(canvas.uniform(0, 1.5) * canvas.field(1.5 * size)[0]).ravel().astype(float)
    count = max(4, int((side / size) ** 2))
    seeds.flat[rng.choice(seeds.size, count, p=crowding / crowding.sum())] = False
    rows, columns = ndimage.distance_transform_edt(
        seeds, return_distances=False, return_indices=True
    )
    bend, drift = size * canvas.uniform(0, 0.22), canvas.heights * canvas.uniform(0.2, 1)
    down, across = ((bend + drift) * canvas.field(size / 2.5, 5) for _ in range(2))
    return canvas.warp(rows * side + columns, down, across)


def walls(canvas: Canvas) -> Shape:
    """The walls between cells, or the cells between walls."""
    size = canvas.log_uniform(8, max(9, canvas.side / 2))
    cells, edges = mosaic(canvas, size), np.zeros(canvas.shape, np.float32)
    edges[:, 1:] = cells[:, 1:] != cells[:, :-1]
    edges[:, :, 1:][cells[:, :, 1:] != cells[:, :, :-1]] = 1
    width = canvas.log_uniform(1.5, min(9, size / 3))
    varying = np.exp(canvas.uniform(0, 0.35) * canvas.field(size / 3))
    heights = canvas.blur(edges, width / 2) * width - 0.55 * varying
    return above(canvas, -heights if canvas.chance(0.25) else heights, width)


def grains(canvas: Canvas) -> Shape:
    """Some of the cells of a mosaic."""
    size = canvas.log_uniform(6, max(7, canvas.side / 2))
    inside = (canvas.rng.random(canvas.side**2) < canvas.uniform(0.1, 0.6))[mosaic(canvas, size)]
    return Shape(inside, inside.astype(np.float32), size / 1.5)


_SHARES: dict[Callable[[Canvas], Shape], float] = {
    pores: 0.15,
    continents: 0.16,
    body: 0.06,
    particles: 0.24,
    curves: 0.13,
    writing: 0.1,
    lattice: 0.02,
    walls: 0.11,
    grains: 0.03,
}


def any_shape(canvas: Canvas) -> Shape:
    """One of the kinds above. Some fill only a part of the image."""
    draw = list(_SHARES)[canvas.rng.choice(len(_SHARES), p=list(_SHARES.values()))]
    shape = draw(canvas)
    if shape.width > canvas.side / 10 or canvas.chance(0.85):
        return shape
    field = canvas.field(canvas.side / 5)
    kept = field > quantile(field, canvas.uniform(0.2, 0.85))
    return Shape(shape.inside & kept, shape.cover * kept, shape.width)
