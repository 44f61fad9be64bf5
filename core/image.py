"""One plane of an image file, as the models see it."""

from dataclasses import dataclass
from pathlib import Path

from .arrays import Array, Bools


@dataclass(frozen=True, eq=False)
class Image:
    """Pixels at full depth, and which of them hold data.

    Attributes:
        pixels: (H, W) or (H, W, C), upright, without alpha.
        valid: (H, W), False where a pixel is transparent, not finite or marked as no data.
        planes: The number of pages or slices in the file.
        plane: Which of them this is.
        path: The file, if there is one.
    """

    pixels: Array
    valid: Bools
    planes: int = 1
    plane: int = 0
    path: Path | None = None
