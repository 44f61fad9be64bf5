"""What is drawn over the sections, alike in panes and in exported figures."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF

from peanoseg.core import Objects, PixelSize

from ...state.camera import Point
from ...state.colour_maps import LabelColourMap, LinearColourMap
from ...state.cross_sections import CrossSection

_CROSSHAIR, _OPENING = QColor(255, 255, 0, 150), 6
_SHADE = QColor(0, 0, 0, 150)


def frame_of(section: CrossSection) -> QRectF:
    """The part of a pane in which a section's pixels show."""
    camera = section.camera
    whole = QRectF(*camera.rect_of((slice(0, camera.shape[0]), slice(0, camera.shape[1]))))
    return whole.intersected(QRectF(*camera.origin, *camera.size))


def draw_crosshair(painter: QPainter, sections: list[CrossSection]) -> None:
    """Where each section of a volume cuts the others, and its name."""
    if len(sections) == 1:
        return
    for section in sections:
        row, column = (section.position[axis] + 0.5 for axis in section.axes)
        (x, y), frame = section.camera.to_pane((column, row)), frame_of(section)
        painter.save()
        painter.setClipRect(frame)
        painter.setPen(QPen(_CROSSHAIR, 1))
        painter.drawLines(
            [
                QLineF(frame.left(), y, x - _OPENING, y),
                QLineF(x + _OPENING, y, frame.right(), y),
                QLineF(x, frame.top(), x, y - _OPENING),
                QLineF(x, y + _OPENING, x, frame.bottom()),
            ]
        )
        if min(frame.width(), frame.height()) > 3 * painter.fontMetrics().height():
            draw_tag(painter, frame.topLeft(), ("XY", "XZ", "YZ")[section.normal])
        painter.restore()


def draw_scale_bar(painter: QPainter, section: CrossSection, size: PixelSize | None) -> None:
    """A round length of up to a third of the section's width."""
    frame, line = frame_of(section), painter.fontMetrics().height()
    if size is None or min(frame.width(), frame.height()) < 5 * line:
        return
    most = frame.width() / 3 / section.camera.dots[0] * size.width
    power = 10 ** math.floor(math.log10(most))
    length = max(step * power for step in (1, 2, 5) if step * power <= most * 1.001)
    text, dots = f"{length:g} {size.unit}", length / size.width * section.camera.dots[0]
    width = max(dots, painter.fontMetrics().horizontalAdvance(text)) + 8
    box = QRectF(frame.left() + 3, frame.bottom() - line - 11, width, line + 8)
    painter.fillRect(box, _SHADE)
    painter.fillRect(
        QRectF(box.center().x() - dots / 2, box.bottom() - 7, dots, 3), QColor("white")
    )
    painter.setPen(QColor("white"))
    painter.drawText(box, Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop, text)


def draw_fractions(
    painter: QPainter, sections: list[CrossSection], colour_map: LabelColourMap | LinearColourMap
) -> None:
    """In the corner between the sides: each slice's share of each class, level with XZ."""
    if (
        len(sections) < 3
        or not isinstance(colour_map, LabelColourMap)
        or colour_map.by_slice is None
    ):
        return
    beneath, beside = frame_of(sections[1]), frame_of(sections[2])
    frame = QRectF(beside.left(), beneath.top(), beside.width(), beneath.height())
    camera = sections[1].camera
    depths = np.arange(0, len(colour_map.by_slice), 1 + len(colour_map.by_slice) // 128)
    counts = colour_map.by_slice[depths]
    edges = counts.cumsum(axis=1) / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    heights = [camera.to_pane((0, at))[1] for at in (0, *(depths + 0.5), len(colour_map.by_slice))]
    painter.save()
    painter.setClipRect(frame)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    for edge, colour in reversed(list(zip(edges.T, colour_map.colours, strict=False))):
        across = frame.left() + frame.width() * np.pad(edge, 1, "edge")
        outline = [*map(QPointF, across, heights), QPointF(frame.left(), heights[-1])]
        painter.setBrush(QColor(colour))
        painter.drawPolygon(QPolygonF([QPointF(frame.left(), heights[0]), *outline]))
    painter.setPen(QPen(_CROSSHAIR, 1))
    y = camera.to_pane((0, sections[1].position[0] + 0.5))[1]
    painter.drawLine(QLineF(frame.left(), y, frame.right(), y))
    if min(frame.width(), frame.height()) > 3 * painter.fontMetrics().height():
        draw_tag(painter, frame.topLeft(), "% by Z")
    painter.restore()


def draw_shape(
    painter: QPainter, section: CrossSection, kind: str, corners: Sequence[Point]
) -> None:
    """The outline of a region, or of one that is being drawn."""
    points, path = [QPointF(*section.camera.to_pane(each)) for each in corners], QPainterPath()
    if kind == "polygon":
        path.addPolygon(QPolygonF([*points, points[0]]))
    else:
        (path.addEllipse if kind == "ellipse" else path.addRect)(QRectF(points[0], points[-1]))
    _draw_outline(painter, section, path)


def draw_ring(
    painter: QPainter, sections: list[CrossSection], objects: Objects, number: int
) -> None:
    """Around one object, in every section."""
    reach, centre = objects.table["major_axis"][number - 1] / 2, objects.centre(number)
    for section in sections:
        (down, across), path = section.axes, QPainterPath()
        radius = reach / objects.spacing[across] * section.camera.dots[0] + _OPENING
        middle = QPointF(*section.camera.to_pane((centre[across], centre[down])))
        path.addEllipse(middle, radius, radius)
        _draw_outline(painter, section, path)


def _draw_outline(painter: QPainter, section: CrossSection, path: QPainterPath) -> None:
    painter.save()
    painter.setClipRect(QRectF(*section.camera.origin, *section.camera.size))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.strokePath(path, QPen(_SHADE, 3.5))
    painter.strokePath(path, QPen(QColor("yellow"), 1.5))
    painter.restore()


def draw_tag(painter: QPainter, corner: QPointF, text: str, within: QRectF | None = None) -> None:
    """White words on a dark ground, moved to lie `within` a frame."""
    metrics = painter.fontMetrics()
    tag = QRectF(corner.x(), corner.y(), metrics.horizontalAdvance(text) + 8, metrics.height() + 2)
    if within is not None:
        tag.moveRight(min(tag.right(), within.right()))
        tag.moveBottom(min(tag.bottom(), within.bottom()))
        tag.moveTo(max(tag.left(), within.left()), max(tag.top(), within.top()))
    painter.fillRect(tag, _SHADE)
    painter.setPen(QColor("white"))
    painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)
