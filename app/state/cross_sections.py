"""What every pane cuts from the image: a picture, or the XY, XZ and YZ planes through a voxel."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from peanoseg.core import Image
from peanoseg.core.internal import Array

from .camera import Camera, Crop, Point

GAP = 6
_DEEPEST = 8  # times the width
_THINNEST = 20  # pane units, for the side of a thin volume


class CrossSection(NamedTuple):
    """One plane on show.

    Attributes:
        axes: Those of the image that run down and across it.
        position: The voxel that it goes through; empty for a picture.
    """

    camera: Camera
    axes: tuple[int, int]
    position: tuple[int, ...]

    @property
    def normal(self) -> int:
        """The axis of a volume that runs through it."""
        return 3 - sum(self.axes)

    def place(self, rows: Any, columns: Any) -> tuple[Any, ...]:
        """Where some of its rows and columns are in the image."""
        places = dict(enumerate(self.position)) | dict(zip(self.axes, (rows, columns), strict=True))
        return tuple(places[axis] for axis in sorted(places))

    def crop(self) -> Crop:
        """What the camera sees, as an index of the image."""
        return self.place(*self.camera.crop())

    def upright(self, picture: Array) -> Array:
        """A picture of its `crop`, with its rows running down."""
        return picture.swapaxes(0, 1) if self.axes[0] > self.axes[1] else picture


@dataclass
class CrossSections:
    """XY has `camera`. XZ lies beneath it and YZ beside it, and they follow its pan and zoom.

    Attributes:
        shape: That of the image.
        step: The distance between its planes, in widths of a pixel.
        position: The voxel under the crosshair; empty for a picture.
        sides: Whether a volume shows XZ and YZ.
        depth_centre: The depth in the middle of those, when they cannot show all of it.
        size: The width and height of a pane.
    """

    camera: Camera = field(default_factory=Camera)
    shape: tuple[int, ...] = (1, 1)
    step: float = 1.0
    position: tuple[int, ...] = ()
    sides: bool = True
    depth_centre: float = 0.0
    size: tuple[int, int] = (1, 1)

    def show(self, image: Image, anew: bool) -> None:
        """Take on an image's proportions and, if `anew` or of another shape, see all of it."""
        size, height, width = image.pixel_size, *image.shape[-2:]
        self.camera.scale = (1, size.height / size.width if size and min(height, width) > 1 else 1)
        # A slip in the unit of depth must not shrink XY to a dot.
        self.step = min(
            image.grid.depth_step, max(1, _DEEPEST * max(height, width) / image.grid.box[0])
        )
        if anew or image.shape != self.shape:
            self.shape, self.camera.shape, self.camera.pose = image.shape, (height, width), None
            self.position = (
                (first_slice(image), height // 2, width // 2) if len(self.shape) == 3 else ()
            )
            self.depth_centre = self.plane + 0.5
        self.resize(self.size)

    @property
    def plane(self) -> int:
        """The one that XY shows; 0 for a picture."""
        return self.position[0] if self.position else 0

    @property
    def extent(self) -> Point:
        """The width and height of all the sections together, in widths of a pixel."""
        height, width = self.camera.shape
        return width + self._thickness, height * self.camera.scale[1] + self._thickness

    def resize(self, size: tuple[int, int]) -> None:
        """Share out a pane, so that the fitted sections lie together in its middle."""
        self.size = self.camera.size = size
        self.camera.align = 1 if self._thickness else 0.5
        if self._thickness:
            rooms = np.maximum(np.subtract(size, GAP), 2)
            zoom = min(rooms / self.extent)
            sides = np.maximum(
                self._thickness * zoom + (rooms - np.multiply(self.extent, zoom)) / 2, _THINNEST
            )
            width, height = np.maximum(rooms - sides, 1).astype(int).tolist()
            self.camera.size = width, height

    def all(self) -> list[CrossSection]:
        """XY first."""
        camera, position = self.camera, self.position
        found = [CrossSection(camera, (1, 2) if position else (0, 1), position)]
        if self._thickness:
            (width, height), (x, y), zoom = camera.size, camera.centre, camera.zoom
            right, below = (max(1, self.size[at] - camera.size[at] - GAP) for at in (0, 1))
            (depth, rows, columns), tall = self.shape, camera.scale[1]
            beneath = Camera(
                (depth, columns),
                (width, below),
                camera.density,
                (zoom, (x, self._centre(below))),
                (1, self.step),
                (0, height + GAP),
            )
            beside = Camera(
                (rows, depth),
                (right, height),
                camera.density,
                (zoom, (self._centre(right), y)),
                (self.step, tall),
                (width + GAP, 0),
            )
            found += [
                CrossSection(beneath, (0, 2), position),
                CrossSection(beside, (1, 0), position),
            ]
        return found

    def at(self, point: Point) -> int:
        """The number of the section under a pane's `point`; XY's between them."""
        return next((n for n, each in enumerate(self.all()) if each.camera.holds(point)), 0)

    def go_to(self, axis: int, place: int) -> None:
        """Move the crosshair along one axis, and keep its plane in sight."""
        place = min(max(place, 0), self.shape[axis] - 1)
        self.position = (*self.position[:axis], place, *self.position[axis + 1 :])
        self.depth_centre = place + 0.5 if axis == 0 else self.depth_centre

    def go_to_point(self, point: tuple[float, ...]) -> None:
        """Have a point of the image, x last, on show in every section."""
        for axis, at in enumerate(point[: len(self.position)]):
            self.go_to(axis, int(at))
        self.pan_into_view(self.all()[0], (point[-1], point[-2]))

    def pan_into_view(self, section: CrossSection, point: Point) -> None:
        """Bring an image point of a section to its middle, if it is out of sight."""
        camera = section.camera
        x, y = camera.to_pane(point)
        if not camera.holds((x, y)):
            middle_x, middle_y = camera.to_pane(camera.centre)
            self.pan(section, middle_x - x, middle_y - y)

    def pick(self, section: CrossSection, point: Point) -> None:
        """Put the crosshair on an image point of a section."""
        if self.position and (pixel := section.camera.pixel_at(point)):
            self.position = section.place(*pixel)

    def pan(self, section: CrossSection, right: float, down: float) -> None:
        """Drag a section by a distance in pane units."""
        moves = dict(zip(section.axes if self.position else (1, 2), (down, right), strict=True))
        self.camera.pan(moves.get(2, 0), moves.get(1, 0))
        if 0 in moves:
            now = section.camera.centre[1 - section.axes.index(0)]
            self.depth_centre = now - moves[0] / (self.camera.zoom * self.step)

    def zoom_by(self, factor: float, section: CrossSection, anchor: Point) -> None:
        """Zoom while an image point of a section stays where it is."""
        places = dict(zip(section.axes if self.position else (1, 2), anchor[::-1], strict=True))
        _, y, x = (each + 0.5 for each in self.position or (0, 0, 0))
        self.camera.zoom_by(factor, (places.get(2, x), places.get(1, y)))
        self.depth_centre = places.get(0, self.plane + 0.5)

    def fitted(self, size: tuple[int, int]) -> "CrossSections":
        """A copy that shows the whole of each section in a pane of this size."""
        other = replace(self, camera=replace(self.camera, pose=None, density=1))
        other.resize(size)
        return other

    @property
    def _thickness(self) -> float:
        return self.shape[0] * self.step if self.position and self.sides else 0

    def _centre(self, room: int) -> float:
        """The depth in the middle of so much room. The first plane stays beside XY if all fit."""
        half = room / 2 / (self.camera.zoom * self.step)
        return max(half, min(self.depth_centre, self.shape[0] - half))


def first_slice(volume: Image) -> int:
    """The slice nearest to the middle that has at least half the contrast of the best."""
    count, every = len(volume.valid), 1 + max(volume.shape[1:]) // 64
    planes = sorted(
        {count // 2, *range(0, count, 1 + count // 32)}, key=lambda z: abs(z - count // 2)
    )
    some = (volume.pixels[z, ::every, ::every][volume.valid[z, ::every, ::every]] for z in planes)
    spreads = np.array(
        [each.std(axis=0, dtype=np.float64).max() if each.size else 0 for each in some]
    )
    return planes[int(np.argmax(spreads >= spreads.max() / 2))]
