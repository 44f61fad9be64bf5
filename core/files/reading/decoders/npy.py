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
    yield array_decoder(
        # Mapped anew for each part, or all that was ever read would count as the process's memory.
        lambda index: np.load(path, mmap_mode="r", allow_pickle=False)[index],
        Axes(guess_axes(array.shape), array.shape),
        array.dtype,
        in_parts=True,
    )
