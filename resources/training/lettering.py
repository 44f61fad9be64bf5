"""The scale bars and letters that instruments and authors burn into an image."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from peanoseg.core.arrays import Floats, Labels

from .canvas import Canvas, quantile

_CHARACTERS = list("0001255 nnmmkVxabcAB()")


def with_lettering(canvas: Canvas, values: Floats, labels: Labels) -> tuple[Floats, Labels]:
    """They are no class of their own, however bright: they count with the nearest."""
    side, picture = canvas.side, Image.new("L", (canvas.side, canvas.side))
    pen, size = ImageDraw.Draw(picture), canvas.log_uniform(7, max(8, side / 5))
    font = ImageFont.load_default(size)
    for _ in range(1 + canvas.chance(0.3)):
        text = "".join(canvas.rng.choice(_CHARACTERS, canvas.rng.integers(1, 8)))
        left, top = (side * canvas.rng.beta(0.4, 0.4, 2) * 0.75).tolist()
        pen.text((left, top), text, 255, font, stroke_width=int(canvas.chance(0.4) * size / 16))
        if canvas.chance(0.7):
            below, length = top + 1.2 * size, side * canvas.uniform(0.1, 0.45)
            pen.rectangle(
                (left, below, left + length, below + size * canvas.uniform(0.05, 0.4)), 255
            )
    cover, white = np.asarray(picture, np.float32) / 255, canvas.chance(0.6)
    ends = quantile(values, 0.002), quantile(values, 0.998)
    ink = ends[white] + (ends[white] - ends[not white]) * canvas.log_uniform(0.05, 3)
    nearest = labels.max() if white else np.uint8(0)
    return values + cover * (ink - values), np.where(cover > 0.5, nearest, labels)
