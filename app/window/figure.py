"""The captioned comparison figure. It is drawn on a `QImage`, so a worker thread may draw it."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QFont, QImage, QPainter

from ..state.camera import Camera, best_columns
from ..state.exhibits import Exhibit
from .captions import FRAME_COLOUR, PADDING, draw_captions, margins, note_lines
from .pictures import to_qt
from .theme import LIGHT, palette_of

_LEAST_SIDE, _MOST_SIDE = 448, 1024


def draw_figure(exhibits: Sequence[Exhibit], shape: tuple[int, int], font: QFont) -> QImage:
    """The whole of each map on white, with its title, note and legend."""
    longest = max(shape)
    # Whole zooms keep every pixel the same size.
    zoom = math.ceil(_LEAST_SIDE / longest) if longest <= _MOST_SIDE else _MOST_SIDE / longest
    height, width = (math.ceil(side * zoom) for side in shape)
    camera = Camera(shape, (max(width, _LEAST_SIDE), height))
    font = QFont(font)
    font.setPixelSize(camera.size[0] // 28)
    lines = note_lines(exhibits, font, camera.size[0])
    above, below = margins(font, lines)
    cell = QRect(0, 0, camera.size[0] + 2 * PADDING, height + above + below + PADDING)
    columns = best_columns(len(exhibits), (16e3, 10e3), cell.width() / cell.height(), (0, 0))
    rows = math.ceil(len(exhibits) / columns)
    figure = QImage(columns * cell.width(), rows * cell.height(), QImage.Format.Format_RGB32)
    figure.fill("white")
    crop = camera.crop()
    with QPainter(figure) as painter:
        painter.setFont(font)
        for index, exhibit in enumerate(exhibits):
            frame = cell.translated(
                index % columns * cell.width(), index // columns * cell.height()
            )
            draw_captions(
                painter, frame.adjusted(0, 0, 0, -PADDING), exhibit, palette_of(LIGHT), lines
            )
            if exhibit.layer is not None:
                place = QRectF(*camera.place_of(crop))
                place.translate(frame.left() + PADDING, frame.top() + above)
                painter.drawImage(place, to_qt(exhibit.layer.draw(crop)))
                painter.setPen(FRAME_COLOUR)
                painter.drawRect(place.adjusted(-1, -1, 0, 0))
    return figure
