"""The picture in one pane, with the crosshair and the brush's outline over it."""

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QWidget

from ..state.exhibits import draw_with_strokes
from ..state.session import Session
from ..state.views import Layer
from .captions import FRAME_COLOUR


class Canvas(pg.GraphicsView):  # type: ignore[misc]
    """Holds only the pixels that are on screen, so any size of image draws equally fast."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, background=None)
        self._session = session
        self.layer: Layer | None = None
        self.item = pg.ImageItem(axisOrder="row-major", autoDownsample=False, border=FRAME_COLOUR)
        self.addItem(self.item)
        self.setAcceptDrops(False)  # A dropped file is for the window.
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)

    def redraw(self) -> None:
        """Fetch what the camera sees."""
        if self.layer is None:
            self.item.clear()
            return
        camera = self._session.camera
        crop = camera.crop()
        self.item.setImage(draw_with_strokes(self._session, self.layer, crop), levels=None)
        self.item.setRect(*camera.place_of(crop))

    def reading(self) -> str:
        """The value under the crosshair."""
        pointer = self._session.display.pointer
        pixel = pointer and self._session.camera.pixel_at(pointer)
        return self.layer.text_at(*pixel) if self.layer and pixel else ""

    def drawForeground(self, painter: QPainter, exposed: QRectF | QRect) -> None:
        session = self._session
        if session.display.pointer is None or self.layer is None:
            return
        point = QPointF(*session.camera.to_pane(session.display.pointer))
        # A light line on a dark one shows on any picture.
        for colour, width in ((QColor(0, 0, 0, 110), 3), (QColor(255, 255, 255, 230), 1)):
            painter.setPen(QPen(colour, width))
            radius = 5.0
            if session.brush.tool != "pan":
                radius = max(2, session.brush.width * session.camera.zoom / 2)
                painter.drawEllipse(point, radius, radius)
            for direction in (QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)):
                painter.drawLine(point + direction * radius, point + direction * (radius + 14))
        if text := self.reading():
            self._draw_tag(painter, point + QPointF(10 + radius * 0.7, 10 + radius * 0.7), text)

    def _draw_tag(self, painter: QPainter, corner: QPointF, text: str) -> None:
        metrics = painter.fontMetrics()
        width, height = metrics.horizontalAdvance(text) + 8, metrics.height() + 2
        left = max(0, min(corner.x(), self.width() - width))
        tag = QRectF(left, max(0, min(corner.y(), self.height() - height)), width, height)
        painter.fillRect(tag, QColor(0, 0, 0, 190))
        painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)
