"""JPEG, BMP, GIF and WebP, through Pillow."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
import PIL.Image
from PIL import BmpImagePlugin, GifImagePlugin, JpegImagePlugin, PngImagePlugin, WebPImagePlugin
from PIL.ExifTags import Base
from PIL.ImageFile import ImageFile

from ....image import Layout
from ..raster import Decoder, Raster, check_size, is_grey, split_alpha
from ..sizes import INCH, Scale, scale_from_resolution
from .sidecars import with_sidecars

# By a file's first byte. `PIL.Image.open` would apply Pillow's size limit, which is lower than ours
# and is the host program's to set. It would also take a phone's previews for frames of its JPEG.
_OPENERS: dict[bytes, type[ImageFile]] = {
    b"\x89": PngImagePlugin.PngImageFile,
    b"\xff": JpegImagePlugin.JpegImageFile,
    b"B": BmpImagePlugin.BmpImageFile,
    b"G": GifImagePlugin.GifImageFile,
    b"R": WebPImagePlugin.WebPImageFile,
}


@contextmanager
def open_planes(path: Path) -> Iterator[Decoder]:
    """Each frame of an animation is a plane."""
    with path.open("rb") as file:
        pictures = Pictures(file)
        yield with_sidecars(Decoder(Layout(frames=pictures.frames), pictures.decode), path)


class Pictures:
    """The frames of an open file, of a size that we accept."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.picture = self._open()
        check_size(self.picture.height, self.picture.width, 1)
        self.frames: int = getattr(self.picture, "n_frames", 1)

    def decode(self, frame: int) -> Raster:
        """Any frame, in any order."""
        if frame < self.picture.tell():  # Pillow cannot rewind every animation
            self.picture = self._open()
        return _decode_frame(self.picture, frame, self.frames)

    def _open(self) -> ImageFile:
        self._file.seek(0)
        opener = _OPENERS[self._file.read(1)]
        self._file.seek(0)
        return opener(self._file)


def _decode_frame(picture: ImageFile, frame: int, frames: int) -> Raster:
    """One frame, with its palette and its transparency applied."""
    picture.seek(frame)
    picture.load()
    mode = picture.mode
    if frames > 1 or mode in ("P", "LA", "RGBA") or "transparency" in picture.info:
        target = "RGBA"
    else:
        target = "L" if mode in ("1", "L") else "RGB"
    raster = split_alpha(np.asarray(picture if mode == target else picture.convert(target)))
    if frames == 1 and mode == "P":
        raster = replace(raster, indices=np.asarray(picture))
    if frames == 1 and mode in ("P", "L", "LA") and is_grey(raster.samples):
        raster = replace(raster, samples=raster.samples[..., :1], names=())
    return with_header(raster, picture)


def with_header(raster: Raster, picture: ImageFile) -> Raster:
    """The raster upright, with what Pillow found out about it."""
    # The PNG class's own `getexif` would decode all pixels a second time.
    exif = PIL.Image.Image.getexif(picture)
    # A camera's resolution says nothing of the subject's size.
    dpi = None if Base.Make in exif else picture.info.get("dpi")
    scale = scale_from_resolution(float(dpi[0]), float(dpi[1]), INCH) if dpi else Scale()
    raster = replace(raster, scale=scale, notes=str(picture.info.get("peanoseg", "")))
    return raster.upright(exif.get(Base.Orientation))
