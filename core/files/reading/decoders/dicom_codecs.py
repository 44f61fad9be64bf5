"""A plug-in that lets pydicom decode the kinds of JPEG that Pillow cannot, through imagecodecs."""

from typing import Any

import imagecodecs
import numpy as np
from pydicom import uid
from pydicom.pixels import get_decoder
from pydicom.pixels.decoders.base import Decoder

from ....arrays import Array

_CODECS = {
    uid.JPEGExtended12Bit: imagecodecs.jpeg_decode,
    uid.JPEGLossless: imagecodecs.jpeg_decode,
    uid.JPEGLosslessSV1: imagecodecs.jpeg_decode,
    uid.JPEGLSLossless: imagecodecs.jpegls_decode,
    uid.JPEGLSNearLossless: imagecodecs.jpegls_decode,
    uid.HTJ2K: imagecodecs.jpeg2k_decode,
    uid.HTJ2KLossless: imagecodecs.jpeg2k_decode,
    uid.HTJ2KLosslessRPCL: imagecodecs.jpeg2k_decode,
}

DECODER_DEPENDENCIES = dict.fromkeys(_CODECS, ("imagecodecs",))


def decode_frame(dataset: Any, number: int) -> Array:
    """The stored values of one frame, with any colour as RGB."""
    syntax = dataset.file_meta.TransferSyntaxUID
    if is_available(syntax):
        decoder = Decoder(syntax)
        decoder.add_plugin("imagecodecs", (__name__, "decompress"))
    else:
        decoder = get_decoder(syntax)
    return np.asarray(decoder.as_array(dataset, index=number)[0])


def is_available(syntax: str) -> bool:
    """What pydicom asks of a plug-in."""
    return syntax in _CODECS


def decompress(frame: bytes, runner: Any) -> bytes:
    """What pydicom calls for each frame."""
    codec = _CODECS[runner.transfer_syntax]
    as_stored = codec is imagecodecs.jpeg_decode and runner.samples_per_pixel == 3
    samples = codec(frame, colorspace="RGB", outcolorspace="RGB") if as_stored else codec(frame)
    runner.set_option("planar_configuration", 0)
    return bytes(samples.astype(f"<u{runner.bits_allocated // 8}"))
