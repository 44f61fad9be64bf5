"""PNG. Pillow reads the header, palettes and animations; libpng keeps all 16 bits of the rest."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import imagecodecs

from ..raster import Decoder, Raster, split_alpha
from .pictures import decode_frame, open_picture, with_header

# libpng remarks on harmless things, such as interlacing and colour profiles.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())


@contextmanager
def open_planes(path: Path) -> Iterator[Decoder]:
    """Each frame of an animation is a plane."""
    with open_picture(path) as (picture, frames):

        def decode(frame: int) -> Raster:
            if frames > 1 or picture.mode == "P":
                return decode_frame(picture, frame, frames)
            return with_header(split_alpha(imagecodecs.png_decode(path.read_bytes())), picture)

        yield Decoder(frames, decode)
