"""NumPy's .npy, mapped into memory so that one plane is read at a time. Never a pickle."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ..raster import Decoder
from .axes import Axes, array_decoder, guess_axes


@contextmanager
def open_planes(path: Path) -> Iterator[Decoder]:
    """The format names no axes, so they are guessed."""
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    yield array_decoder(array.__getitem__, Axes(guess_axes(array.shape), array.shape), array.dtype)
