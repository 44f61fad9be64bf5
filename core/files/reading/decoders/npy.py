"""NumPy's .npy, mapped into memory so that one plane is read at a time. Never a pickle."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ....runtime.mapping import map_array
from ..raster import Decoder
from .axes import Axes, array_decoder, guess_axes


@contextmanager
def open_planes(path: Path) -> Iterator[Decoder]:
    """The format names no axes, so they are guessed."""
    array = map_array(path)
    yield array_decoder(
        # Mapped anew for each part, or all that was ever read would count as the process's memory.
        lambda index: map_array(path)[index],
        Axes(guess_axes(array.shape), array.shape),
        array.dtype,
        in_parts=True,
    )
