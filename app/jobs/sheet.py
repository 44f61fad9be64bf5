"""The sheet: one PNG of an image and of each of Auto's answers, under its number and its words."""

import math
import textwrap
from collections.abc import Sequence
from typing import BinaryIO

import numpy as np

from peanoseg.core import Image
from peanoseg.core.internal import colour_labels, display_pixels

from .alternatives import Preview, shown_part

_PANEL, _COLUMNS, _CAPTION, _GAP = 384, 4, 48, 8


def write_sheet(
    file: BinaryIO, image: Image, answers: Sequence[Preview], colours: Sequence[str]
) -> None:
    """A very thin image is drawn thicker, so that it can be seen."""
    import PIL.Image
    from PIL import ImageDraw, ImageFont

    panels = [("Image", display_pixels(shown_part(image)))]
    for model, labels in answers:
        words = f"{model.settings.alternative}: {model.description}"
        panels.append((words, colour_labels(np.atleast_2d(labels), colours)))
    shape = panels[-1][1].shape[:2]
    tall, wide = (max(_PANEL * side // max(shape), _PANEL // 8) for side in shape)
    width, height, columns = _PANEL + _GAP, tall + _CAPTION + _GAP, min(_COLUMNS, len(panels))
    size = columns * width + _GAP, math.ceil(len(panels) / columns) * height
    sheet, font = PIL.Image.new("RGB", size, "white"), ImageFont.load_default(15)
    for index, (words, pixels) in enumerate(panels):
        left, top = _GAP + index % columns * width, index // columns * height
        picture = PIL.Image.fromarray(pixels).convert("RGBA")
        picture = picture.resize((wide, tall), PIL.Image.Resampling.BOX)
        sheet.paste(picture, (left, top + _CAPTION), picture)
        caption = textwrap.fill(words, 52, max_lines=2)
        ImageDraw.Draw(sheet).text((left, top + _GAP), caption, "black", font)
    sheet.save(file, "PNG")
