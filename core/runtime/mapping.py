"""Mapping .npy files from several threads."""

import threading
from pathlib import Path

import numpy as np

from ..arrays import Array

# numpy reads the header with `ast`, which in Python 3.11 fails if two threads are in it at once.
_PARSING = threading.Lock()


def map_array(path: Path) -> Array:
    """The file's array, of which only what is used is read."""
    with _PARSING:
        array: Array = np.load(path, mmap_mode="r", allow_pickle=False)
    return array
