"""PNG. Pillow reads the header, palettes and animations; libpng keeps all 16 bits of the rest."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from io import BytesIO
from pathlib import Path

import imagecodecs
import numpy as np

from ....arrays import Array
from ....image import Layout
from ....runtime.limits import require_memory
from ..raster import Decoder, Raster, split_alpha
from .pictures import Pictures, with_header
from .sidecars import with_sidecars

# libpng remarks on harmless things, such as interlacing and colour profiles.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())

_BIT_DEPTH = 24  # the byte that holds the bits of a sample


@contextmanager
def open_planes(path: Path) -> Iterator[Decoder]:
    """Each frame of an animation is a plane."""
    content = _without_remarks(path.read_bytes())
    pictures = Pictures(BytesIO(content))
    picture, frames = pictures.picture, pictures.frames

    @cache
    def animation() -> Array:
        require_memory(frames * picture.height * picture.width, 8)
        return np.asarray(imagecodecs.apng_decode(content))

    def decode(frame: int) -> Raster:
        if picture.mode == "P" or (frames > 1 and content[_BIT_DEPTH] < 16):
            return pictures.decode(frame)
        samples = animation()[frame] if frames > 1 else imagecodecs.png_decode(content)
        return with_header(split_alpha(samples), picture)

    yield with_sidecars(Decoder(Layout(frames=frames), decode), path)


def _without_remarks(content: bytes) -> bytes:
    """Without other programs' texts and profiles, since Pillow refuses a file for a long one."""
    view, start = memoryview(content), 8
    kept = [view[:start]]
    while start < len(content):
        end = start + 12 + int.from_bytes(view[start : start + 4])
        remark = content[start + 4 : start + 8] in (b"tEXt", b"zTXt", b"iTXt", b"iCCP")
        if not remark or content.startswith(b"peanoseg\0", start + 8):
            kept.append(view[start:end])
        start = end
    return b"".join(kept)
