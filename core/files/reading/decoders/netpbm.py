"""PBM, PGM and PPM, through netpbmfile, which keeps 16-bit colour."""

import mmap
import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

from netpbmfile import NetpbmFile

from ....errors import InputError
from ....image import Layout
from ..raster import Decoder, Raster, check_size, split_alpha

_NUMBER = rb"(?:\s|#[^\r\n]*+)++\d++"
_HEADER = re.compile(rb"\s*(P[14](?:%b){2}|P[2356](?:%b){3})(?:#[^\r\n]*+)?\s" % (_NUMBER, _NUMBER))


@contextmanager
def open_planes(path: Path) -> Iterator[Decoder]:
    """A binary file may hold several pictures, each after a header of its own."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        pictures, end = [], 0
        while end < len(content) and (found := _HEADER.match(content, end)):
            # netpbmfile looks no further than a few thousand bytes for the end of the comments.
            header = b" ".join(re.sub(rb"#[^\r\n]*", b"", found[1]).split()) + b"\n"
            kind, width, height, *top = map(int, header[1:].split())
            check_size(height, width, channels := 3 if kind in (3, 6) else 1)
            row = width * channels * (1 + (top[0] > 255)) if top else -(-width // 8)
            end = found.end() + height * row if kind > 3 else len(content)
            pictures.append((header, slice(found.end(), end), (height, width, channels), not top))
        if not pictures:
            raise ValueError("its header is incomplete")

        def decode(plane: int) -> Raster:
            header, span, shape, is_bitmap = pictures[plane]
            if span.stop > len(content):
                raise InputError("the PGM/PPM file is cut short")
            samples = NetpbmFile(BytesIO(header + content[span])).asarray().reshape(shape)
            return split_alpha(samples == 0 if is_bitmap else samples)  # in a bitmap, 1 is ink

        yield Decoder(Layout(len(pictures)), decode)
