"""JPEG, BMP, GIF and WebP, through imageio's Pillow plugin."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import PIL.Image
from imageio.core.request import Request
from imageio.plugins.pillow import PillowPlugin

from ..calibration import INCH, size_from_resolution
from ..raster import Planes, Raster, check_size, is_grey, split_alpha

# `check_size` takes the place of Pillow's own, lower limit.
PIL.Image.MAX_IMAGE_PIXELS = None


@contextmanager
def open_planes(path: Path) -> Iterator[Planes]:
    """Each frame of an animation is a plane."""
    with open_picture(path) as (picture, frames):
        yield Planes(frames, lambda frame: decode_frame(picture, frame, frames))


@contextmanager
def open_picture(path: Path) -> Iterator[tuple[PillowPlugin, int]]:
    """The open file, of a size that we accept, and its number of frames."""
    # Given a name instead of a file, imageio would interpret it as a URL or a place in an archive.
    with path.open("rb") as file:
        jpeg = file.peek(2).startswith(b"\xff\xd8")
        picture = PillowPlugin(Request(file, "r"))
        with picture:
            height, width = picture.properties(index=0).shape[:2]
            check_size(height, width, 1)
            # The further pictures in a phone's JPEG are previews and depth maps.
            frames = 1 if jpeg else picture.properties(index=...).n_images  # type: ignore[arg-type]
            yield picture, frames or 1


def decode_frame(picture: PillowPlugin, frame: int, frames: int) -> Raster:
    """One frame, with its palette and its transparency applied."""
    header = picture.metadata(index=frame, exclude_applied=False)
    mode = header["mode"]
    if frames > 1 or mode in ("P", "LA", "RGBA") or "transparency" in header:
        target = "RGBA"
    else:
        target = "L" if mode in ("1", "L") else "RGB"
    raster = split_alpha(picture.read(index=frame, mode=target))
    if frames == 1 and mode == "P":
        raster = replace(raster, indices=picture.read(index=frame, mode="P"))
    if frames == 1 and mode in ("P", "L", "LA") and is_grey(raster.samples):
        raster = replace(raster, samples=raster.samples[..., :1], names=())
    return with_header(raster, header)


def with_header(raster: Raster, header: dict[str, Any]) -> Raster:
    """The raster upright, with what Pillow found out about it."""
    # A camera's "300 dpi" says nothing of the subject's size.
    dpi = None if "Make" in header else header.get("dpi")
    size = size_from_resolution(float(dpi[0]), float(dpi[1]), INCH) if dpi else None
    raster = replace(raster, pixel_size=size, notes=str(header.get("peanoseg", "")))
    return raster.upright(header.get("Orientation"))
