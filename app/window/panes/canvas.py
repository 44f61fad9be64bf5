"""The sections in one pane, with the crosshair and the brush's outline over it."""

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QGraphicsRectItem, QWidget

from ...state.panes import draw_with_strokes
from ...state.session import Session
from ...state.views import Layer
from ..drawing.captions import FRAME_COLOUR
from ..drawing.overlays import (
    draw_crosshair,
    draw_fractions,
    draw_ring,
    draw_scale_bar,
    draw_shape,
    draw_tag,
)


class Canvas(pg.GraphicsView):  # type: ignore[misc]
    """Holds only the pixels that are on screen, so any size of image draws equally fast."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, background=None)
        self._session = session
        self.layer: Layer | None = None
        self.images: list[pg.ImageItem] = []
        self.setAcceptDrops(False)  # A dropped file is for the window.
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)

    def redraw(self) -> None:
        """Fetch what the camera sees."""
        sections = self._session.sections.all() if self.layer else []
        while len(self.images) < len(sections):
            self.images.append(self._new_item())
        for item in self.images[len(sections) :]:
            item.clear()
        for item, section in zip(self.images, sections, strict=False):
            assert self.layer is not None
            camera = section.camera
            picture = draw_with_strokes(self._session, self.layer, section.crop())
            item.parentItem().setRect(QRectF(*camera.origin, *camera.size))
            item.setImage(section.upright(picture), levels=None)
            item.setRect(*camera.rect_of(camera.crop()))

    def reading(self) -> str:
        """The value under the mouse."""
        pixel = self._session.pixel
        return self.layer.text_at(*pixel) if self.layer and pixel else ""

    def _new_item(self) -> pg.ImageItem:
        port = QGraphicsRectItem()
        port.setPen(Qt.PenStyle.NoPen)
        port.setFlag(QGraphicsRectItem.GraphicsItemFlag.ItemClipsChildrenToShape)
        self.addItem(port)
        item = pg.ImageItem(axisOrder="row-major", autoDownsample=False, border=FRAME_COLOUR)
        item.setParentItem(port)
        item.port = port  # which nothing else keeps alive
        return item

    def drawForeground(self, painter: QPainter, exposed: QRectF | QRect) -> None:
        session, sections = self._session, self._session.sections.all()
        if self.layer is None or session.document is None:
            return
        draw_crosshair(painter, sections)
        draw_fractions(painter, sections, self.layer.colour_map)
        if self.layer.picture:
            draw_scale_bar(painter, sections[0], session.document.image.pixel_size)
        brush, pointer, run = session.brush, session.display.pointer, session.selected
        if brush.corners:
            draw_shape(painter, sections[0], brush.tool, [*brush.corners, *filter(None, [pointer])])
        elif (region := session.document.region) is not None:
            draw_shape(painter, sections[0], region.kind, region.points)
        if (
            run
            and run.objects is not None
            and 0 < session.display.selected_object <= len(run.objects)
        ):
            draw_ring(painter, sections, run.objects, session.display.selected_object)
        if session.display.pointer is None:
            return
        point = QPointF(*session.pointed.camera.to_pane(session.display.pointer))
        # A light line on a dark one shows on any picture.
        for colour, width in ((QColor(0, 0, 0, 110), 3), (QColor(255, 255, 255, 230), 1)):
            painter.setPen(QPen(colour, width))
            radius = 5.0
            if brush.active_tool.drags:
                radius = max(2, brush.width * session.camera.zoom / 2)
                painter.drawEllipse(point, radius, radius)
            for direction in (QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)):
                painter.drawLine(point + direction * radius, point + direction * (radius + 14))
        if text := self.reading():
            corner = point + QPointF(10 + radius * 0.7, 10 + radius * 0.7)
            draw_tag(painter, corner, text, QRectF(self.rect()))
