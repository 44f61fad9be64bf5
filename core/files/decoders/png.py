"""PNG. Pillow reads the header, palettes and animations; libpng keeps all 16 bits of the rest."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import imagecodecs
import PIL.ExifTags
import PIL.Image

from ..raster import Planes, Raster, split_alpha
from .pictures import decode_frame, open_picture, with_header

# libpng remarks on harmless things, such as interlacing and colour profiles.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())


@contextmanager
def open_planes(path: Path) -> Iterator[Planes]:
    """Each frame of an animation is a plane."""
    with open_picture(path) as (picture, frames), PIL.Image.open(path) as header:
        if frames > 1 or header.mode == "P":
            yield Planes(frames, lambda frame: decode_frame(picture, frame, frames))
        else:
            yield Planes(1, lambda _: _decode(path, header))


def _decode(path: Path, header: PIL.Image.Image) -> Raster:
    # The PNG class's own `getexif` would decode all pixels a second time.
    exif = PIL.Image.Image.getexif(header)
    found = {str(key): value for key, value in header.info.items()}
    found["Orientation"] = exif.get(PIL.ExifTags.Base.Orientation)
    return with_header(split_alpha(imagecodecs.png_decode(path.read_bytes())), found)
