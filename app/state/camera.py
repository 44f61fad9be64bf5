"""Which part of the image the panes show. They share one camera, so they cannot drift apart."""

import math
from dataclasses import dataclass
from typing import Any

Point = tuple[float, float]
Crop = tuple[Any, ...]
"""Rows and columns of a picture or, with a number for the third axis, of a volume."""

_MOST_ZOOM = 64.0


@dataclass
class Camera:
    """Maps image coordinates (x right, y down, in pixels) to a pane's coordinates.

    Attributes:
        shape: The image's height and width.
        size: The width and height of its part of a pane.
        density: Screen dots per pane unit; 2 on a high-DPI screen.
        pose: The zoom and the image point in the middle, or None while the image is fitted.
        scale: The width and the height of a pixel, in the units of `zoom`.
        origin: Where the camera's part of the pane begins.
        align: Where a fitted image lies in any room to spare, from 0 to 1.
    """

    shape: tuple[int, int] = (1, 1)
    size: tuple[int, int] = (1, 1)
    density: float = 1.0
    pose: tuple[float, Point] | None = None
    scale: Point = (1.0, 1.0)
    origin: tuple[int, int] = (0, 0)
    align: float = 0.5

    @property
    def zoom(self) -> float:
        """Pane units per image pixel."""
        return self.pose[0] if self.pose else self._fitting_zoom

    @property
    def centre(self) -> Point:
        """The image point in the middle of a pane."""
        if self.pose:
            return self.pose[1]
        (across, down), shift = self.dots, self.align - 0.5
        height, width = self.shape
        spare = self.size[0] / across - width, self.size[1] / down - height
        return width / 2 - shift * spare[0], height / 2 - shift * spare[1]

    @property
    def dots(self) -> Point:
        """The width and the height of a pixel in pane units."""
        return self.zoom * self.scale[0], self.zoom * self.scale[1]

    def to_image(self, point: Point) -> Point:
        """The image point under a pane's `point`."""
        (x, y), (across, down), (left, top) = self.centre, self.dots, self._middle
        return x + (point[0] - left) / across, y + (point[1] - top) / down

    def to_pane(self, point: Point) -> Point:
        """Where an image point lies in a pane."""
        (x, y), (across, down), (left, top) = self.centre, self.dots, self._middle
        return (point[0] - x) * across + left, (point[1] - y) * down + top

    def holds(self, point: Point) -> bool:
        """Whether a pane's `point` is in its part of the pane."""
        return all(0 <= point[at] - self.origin[at] <= self.size[at] for at in (0, 1))

    def pixel_at(self, point: Point) -> tuple[int, int] | None:
        """The row and column that hold an image point, or None outside the image."""
        row, column = math.floor(point[1]), math.floor(point[0])
        return (row, column) if 0 <= row < self.shape[0] and 0 <= column < self.shape[1] else None

    def fit(self) -> None:
        """Show the whole image, now and when the panes change size."""
        self.pose = None

    def show_actual_size(self) -> None:
        """Show one image pixel on each screen dot."""
        self._place(1 / self.density, self.centre)

    def zoom_by(self, factor: float, anchor: Point | None = None) -> None:
        """Zoom while the image point `anchor`, by default the centre, stays where it is."""
        least = min(self._fitting_zoom, 1 / self.density)
        zoom = min(max(self.zoom * factor, least), max(_MOST_ZOOM, self._fitting_zoom))
        if zoom == self._fitting_zoom:
            self.fit()
            return
        (x, y), (fixed_x, fixed_y) = self.centre, anchor or self.centre
        shrink = self.zoom / zoom
        self._place(zoom, (fixed_x + (x - fixed_x) * shrink, fixed_y + (y - fixed_y) * shrink))

    def pan(self, right: float, down: float) -> None:
        """Drag the image by a distance in pane units."""
        x, y = self.centre
        self._place(self.zoom, (x - right / self.dots[0], y - down / self.dots[1]))

    def crop(self) -> Crop:
        """The visible rows and columns, thinned to about one pixel for each screen dot.

        Thinning never averages, so labels keep their colours. It starts on a multiple of the
        step, so that the same pixels stay on show while the image is dragged.
        """
        (x, y), (width, height), (across, down) = self.origin, self.size, self.dots
        (left, top), (right, bottom) = self.to_image((x, y)), self.to_image((x + width, y + height))

        def span(start: float, stop: float, side: int, dots: float) -> slice:
            step = max(1, round(1 / (dots * self.density)))
            first = min(max(0, math.floor(start)), side - 1) // step * step
            return slice(first, max(first + 1, min(side, math.ceil(stop))), step)

        return span(top, bottom, self.shape[0], down), span(left, right, self.shape[1], across)

    def rect_of(self, crop: Crop) -> tuple[float, float, float, float]:
        """The left, top, width and height of `crop` in a pane. Even one long row is visible."""
        rows, columns = crop
        left, top = self.to_pane((columns.start, rows.start))
        width, height = columns.stop - columns.start, rows.stop - rows.start
        return left, top, max(2, width * self.dots[0]), max(2, height * self.dots[1])

    @property
    def _fitting_zoom(self) -> float:
        sides = zip(self.size, self.shape[::-1], self.scale, strict=True)
        return min(max(1, room) / (pixels * scale) for room, pixels, scale in sides)

    @property
    def _middle(self) -> Point:
        return self.origin[0] + self.size[0] / 2, self.origin[1] + self.size[1] / 2

    def _place(self, zoom: float, centre: Point) -> None:
        # The centre stays on the image, so that it cannot be dragged out of sight.
        x, y = min(max(centre[0], 0), self.shape[1]), min(max(centre[1], 0), self.shape[0])
        self.pose = zoom, (x, y)


def best_columns(count: int, area: Point, aspect: float, margin: Point) -> int:
    """How many columns show `count` images largest.

    Args:
        count: The number of panes.
        area: The width and height that they share.
        aspect: The image's width over its height.
        margin: The width and height that each pane spends on gaps and captions.
    """

    def merit(columns: int) -> tuple[float, int]:
        rows = math.ceil(count / columns)
        width = min(area[0] / columns - margin[0], (area[1] / rows - margin[1]) * aspect)
        return round(width), -rows * columns

    return max(range(1, max(1, count) + 1), key=merit)
