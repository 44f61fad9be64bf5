"""What the mouse holds: brushes that teach, tools that touch up, and shapes that limit the work."""

from dataclasses import dataclass, field
from typing import NamedTuple

from peanoseg.core import Region
from peanoseg.core.internal import IGNORED, NO_LABEL

from .camera import Point

MAX_BRUSH_WIDTH = 500


class Tool(NamedTuple):
    """One thing that the left button can do.

    Attributes:
        job: "paint" teaches the models, "correct" changes labels, and "limit" draws the region.
        drags: Whether it leaves a trail as wide as the brush.
    """

    title: str
    key: str
    hint: str
    job: str = "paint"
    drags: bool = False


TOOLS = {
    "pan": Tool("Pan", "P", "Drag to move the image"),
    "brush": Tool("Brush", "B", "Paint pixels whose class you know", drags=True),
    "eraser": Tool("Eraser", "E", "Remove strokes", drags=True),
    "ignore": Tool("Ignore", "I", "Mark pixels to leave out", drags=True),
    "touch": Tool(
        "Touch Up", "T", "Paint over the labels. No model learns from it", "correct", True
    ),
    "fill": Tool("Fill", "F", "Click a region to give it the chosen class", "correct"),
    "delete": Tool("Delete", "D", "Click a region to give it the class around it", "correct"),
    "restore": Tool("Restore", "R", "Rub out touch-ups", "correct", True),
    "rectangle": Tool("Rectangle", "", "Drag out a rectangle, and work only inside it", "limit"),
    "ellipse": Tool("Ellipse", "", "Drag out an ellipse, and work only inside it", "limit"),
    "polygon": Tool("Polygon", "", "Click each corner, and double-click the last", "limit"),
}


@dataclass
class Brush:
    """What dragging does: `tool` is a name from `TOOLS`, and `width` is in pixels.

    Attributes:
        corners: Those of the region that is being drawn.
    """

    tool: str = "pan"
    label: int = 0
    width: int = 7
    live: bool = False
    corners: list[Point] = field(default_factory=list)

    @property
    def active_tool(self) -> Tool:
        """The tool in hand."""
        return TOOLS[self.tool]

    @property
    def mark(self) -> int:
        """What the tool leaves on a pixel."""
        if self.tool in ("eraser", "restore"):
            return NO_LABEL
        return IGNORED if self.tool == "ignore" else self.label

    def resize(self, steps: int) -> None:
        """Grow or shrink by about a quarter for each step, and by a pixel at least."""
        width = self.width + steps * max(1, self.width // 4)
        self.width = min(max(width, 1), MAX_BRUSH_WIDTH)

    def take(self, tool: str) -> None:
        """Put down one tool, and any shape that is half drawn, for another."""
        self.tool, self.corners = tool, []

    def pick(self, label: int) -> None:
        """Choose a class, and a tool that uses it unless one is in hand."""
        self.label = label
        if self.tool not in ("touch", "fill"):
            self.take("touch" if self.active_tool.job == "correct" else "brush")

    def finish_region(self) -> Region | None:
        """The shape that was drawn, if it has an area. The tool is then put down."""
        kind, corners, self.corners = self.tool, self.corners, []
        points = list(dict.fromkeys((float(round(x)), float(round(y))) for x, y in corners))
        if kind != "polygon" and len(points) > 2:
            points = [points[0], points[-1]]
        flat = len({x for x, _ in points}) < 2 or len({y for _, y in points}) < 2
        if flat or (kind == "polygon" and len(points) < 3):
            return None
        self.take("pan")
        return Region(kind, tuple(points))
