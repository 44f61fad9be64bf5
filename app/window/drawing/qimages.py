"""Between arrays and Qt's images."""

import numpy as np
from PySide6.QtCore import QBuffer
from PySide6.QtGui import QImage

from peanoseg.core.internal import Array, Bools, Labels

Format = QImage.Format

_FORMATS = {1: Format.Format_Grayscale8, 3: Format.Format_RGB888, 4: Format.Format_RGBA8888}


def to_qt(picture: Labels) -> QImage:
    """A copy of grey, RGB or RGBA bytes."""
    pixels = np.ascontiguousarray(np.atleast_3d(picture))
    height, width, channels = pixels.shape
    return QImage(pixels.data, width, height, width * channels, _FORMATS[channels]).copy()


def from_qt(image: QImage) -> tuple[Array, Bools]:
    """The pixels at their full depth, grey if they are, and which are not transparent."""
    deep = image.depth() > 32 or image.format() == Format.Format_Grayscale16
    rgba = image.convertToFormat(Format.Format_RGBA64 if deep else Format.Format_RGBA8888)
    samples: Array = np.frombuffer(rgba.constBits(), np.uint16 if deep else np.uint8)
    samples = samples.reshape(rgba.height(), rgba.width(), 4)
    grey = (samples[..., 1:3] == samples[..., :1]).all()
    return (samples[..., 0] if grey else samples[..., :3]).copy(), samples[..., 3] > 0


def png_bytes(image: QImage) -> bytes:
    """The content of a PNG file."""
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())
