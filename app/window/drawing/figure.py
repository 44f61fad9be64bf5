"""The captioned comparison figure. It is drawn on a `QImage`, so a worker thread may draw it."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QFont, QImage, QPainter

from peanoseg.core import PixelSize

from ...state.camera import best_columns
from ...state.cross_sections import CrossSection, CrossSections
from ...state.panes import PaneContent
from ...state.views import Layer
from ..widgets.theme import LIGHT, palette_of
from .captions import FRAME_COLOUR, PADDING, draw_captions, margins, note_lines
from .overlays import draw_crosshair, draw_fractions, draw_scale_bar
from .qimages import to_qt

_LEAST_SIDE, _MOST_SIDE = 448, 1024


def draw_figure(
    contents: Sequence[PaneContent], shown: CrossSections, size: PixelSize | None, font: QFont
) -> QImage:
    """The whole of each map on white, with its title, note and legend."""
    longest = max(shown.extent)
    # Whole zooms keep every pixel the same size.
    zoom = math.ceil(_LEAST_SIDE / longest) if longest <= _MOST_SIDE else _MOST_SIDE / longest
    width, height = (math.ceil(side * zoom) for side in shown.extent)
    sections = shown.fitted((width := max(width, _LEAST_SIDE), height)).all()
    font = QFont(font)
    font.setPixelSize(width // 28)
    lines = note_lines(contents, font, width)
    above, below = margins(font, lines)
    cell = QRect(0, 0, width + 2 * PADDING, height + above + below + PADDING)
    columns = best_columns(len(contents), (16e3, 10e3), cell.width() / cell.height(), (0, 0))
    rows = math.ceil(len(contents) / columns)
    figure = QImage(columns * cell.width(), rows * cell.height(), QImage.Format.Format_RGB32)
    figure.fill("white")
    with QPainter(figure) as painter:
        painter.setFont(font)
        for index, content in enumerate(contents):
            frame = cell.translated(
                index % columns * cell.width(), index // columns * cell.height()
            )
            draw_captions(
                painter, frame.adjusted(0, 0, 0, -PADDING), content, palette_of(LIGHT), lines
            )
            if content.layer is not None:
                painter.translate(frame.left() + PADDING, frame.top() + above)
                _draw_sections(painter, sections, content.layer, size)
                painter.resetTransform()
    return figure


def _draw_sections(
    painter: QPainter, sections: list[CrossSection], layer: Layer, size: PixelSize | None
) -> None:
    for section in sections:
        place = QRectF(*section.camera.rect_of(section.camera.crop()))
        painter.drawImage(place, to_qt(section.upright(layer.draw(section.crop()))))
        painter.setPen(FRAME_COLOUR)
        painter.drawRect(place.adjusted(-1, -1, 0, 0))
    draw_crosshair(painter, sections)
    draw_fractions(painter, sections, layer.colour_map)
    if layer.picture:
        draw_scale_bar(painter, sections[0], size)
