"""A drawn shape to which the work is limited."""

import re
from dataclasses import dataclass

import numpy as np

from .arrays import Bools
from .errors import InputError
from .runtime.lazy import Box, Lazy

_NUMBER = r"-?\d{1,9}(?:\.\d+)?"


@dataclass(frozen=True)
class Region:
    """A "rectangle" or an "ellipse" between two corners, or a "polygon", through all planes.

    Attributes:
        points: Each is (x, y) in pixels, from the image's top left corner.
    """

    kind: str
    points: tuple[tuple[float, float], ...]

    def __post_init__(self) -> None:
        count = len(self.points)
        is_box = self.kind in ("rectangle", "ellipse") and count == 2
        if not (is_box or (self.kind == "polygon" and count > 2)):
            raise InputError(
                "a region must be a rectangle or an ellipse with two corners, or a polygon with "
                f'more, as in "ellipse 10,10 90,60"; got {str(self)!r}'
            )

    def __str__(self) -> str:
        return " ".join([self.kind, *(f"{x:.10g},{y:.10g}" for x, y in self.points)])

    @classmethod
    def parse(cls, text: str) -> "Region":
        """From what `str` gives."""
        kind, *words = text.split() or [""]
        points = [re.fullmatch(f"({_NUMBER}),({_NUMBER})", word) for word in words]
        if not all(points):
            raise InputError(f"a region's points must be like 10,20.5, got {text!r}")
        return cls(kind, tuple((float(each[1]), float(each[2])) for each in points if each))

    def mask(self, shape: tuple[int, ...]) -> Bools:
        """True where a pixel's centre is inside."""
        return self.lazy_mask(shape)[:]

    def lazy_mask(self, shape: tuple[int, ...]) -> Lazy:
        """The same, for an image of any size."""
        return Lazy(shape, np.dtype(bool), self._inside)

    def _inside(self, box: Box) -> Bools:
        _, rows, columns = box
        frame, points = (len(rows), len(columns)), np.array(self.points)[:, ::-1] - 0.5
        if self.kind == "polygon":
            from skimage.draw import polygon2mask

            inside = polygon2mask(
                frame, (points - (rows.start, columns.start)) / (rows.step, columns.step)
            )
        else:
            middle, reach = points.mean(axis=0), np.ptp(points, axis=0) / 2 + 1e-9
            down, across = (
                ((np.arange(along.start, along.stop, along.step) - at) / far) ** 2
                for along, at, far in zip((rows, columns), middle, reach, strict=True)
            )
            down = down[:, None]
            inside = across <= 1 - down if self.kind == "ellipse" else (across <= 1) & (down <= 1)
        return np.broadcast_to(inside, (len(box[0]), *frame))
