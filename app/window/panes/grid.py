"""The grid of linked panes."""

import math

from PySide6.QtCore import QPoint, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QContextMenuEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QApplication, QStyle, QToolButton, QWidget

from ...state.camera import best_columns
from ...state.colour_maps import LabelColourMap
from ...state.panes import PaneContent, pane_contents
from ..drawing.captions import PADDING, draw_captions, margins, note_lines
from ..hub import Hub
from ..widgets.controls import tip
from .canvas import Canvas
from .gestures import Gestures

_GAP = 6


class Pane(QWidget):
    """One canvas with its title and legend."""

    def __init__(self, hub: Hub, parent: QWidget) -> None:
        super().__init__(parent)
        self._hub = hub
        self.content = PaneContent("", "", None)
        self.lines = 1
        self.canvas = Canvas(hub.session, self)
        gestures = Gestures(hub, self.canvas)
        gestures.chosen.connect(self._choose)
        gestures.enlarged.connect(self.enlarge)
        self.corner = QToolButton(self, autoRaise=True)
        self.corner.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.corner.clicked.connect(self._choose)
        self.corner.clicked.connect(self.enlarge)

    def present(self, content: PaneContent) -> None:
        """Show `content` from the next redraw on."""
        self.content, self.canvas.layer = content, content.layer
        colour_map = content.layer and content.layer.colour_map
        names = enumerate(colour_map.names if isinstance(colour_map, LabelColourMap) else ())
        lines = [content.title, content.note, *(f"{index}: {name}" for index, name in names)]
        self.setToolTip(tip("\n".join(lines)))
        self.canvas.setBackground(QApplication.palette().base().color())
        self.canvas.setAccessibleName(content.title)
        painting = self._hub.session.brush.tool != "pan"
        cursor = Qt.CursorShape.CrossCursor if painting else Qt.CursorShape.OpenHandCursor
        self.canvas.viewport().setCursor(cursor)
        enlarged, icons = self._hub.session.display.enlarged, QStyle.StandardPixmap
        icon = icons.SP_TitleBarNormalButton if enlarged else icons.SP_TitleBarMaxButton
        self.corner.setIcon(self.style().standardIcon(icon))
        self.corner.setToolTip("Show all panes" if enlarged else "Show this pane large")
        self.corner.setAccessibleName(self.corner.toolTip())
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        side = self.fontMetrics().height() + 2
        self.corner.setGeometry(self.width() - side - 3, 3, side, side)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.canvas.geometry().contains(event.rect()):
            return
        session, palette = self._hub.session, self.palette()
        selected = len(session.runs) > 1 and self.content.run is session.selected
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setBrush(palette.base())
            edge = palette.highlight() if selected else palette.mid()
            painter.setPen(QPen(edge, 3 if self.canvas.hasFocus() else 1))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)
            draw_captions(
                painter, self.rect(), self.content, palette, self.lines, self.corner.width()
            )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.canvas.setFocus()
        self._choose()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.enlarge()

    def _choose(self) -> None:
        session = self._hub.session
        if self.content.run in session.runs and self.content.run is not session.selected:
            session.selected = self.content.run
            self._hub.update()

    def enlarge(self) -> None:
        """Fill the grid alone, or go back among the others."""
        display = self._hub.session.display
        display.enlarged = None if display.enlarged else self.content.title
        self._hub.update()


class PaneGrid(QWidget):
    """Equal panes, in the rows and columns that show the image largest."""

    menu_wanted = Signal(QPoint)

    def __init__(self, hub: Hub) -> None:
        super().__init__()
        self._hub, self._session = hub, hub.session
        self._made: list[Pane] = []
        self._focused: Pane | None = None
        self.panes: list[Pane] = []
        self.setMinimumSize(320, 200)
        # Many changes between two frames cost one redraw.
        self._redraw = QTimer(self, singleShot=True, interval=0)
        self._redraw.timeout.connect(self._redraw_all)
        hub.changed.connect(self._refresh)
        hub.moved.connect(self._redraw.start)
        hub.painted.connect(self._redraw_strokes)
        hub.pointed.connect(self._redraw_crosshair)
        QApplication.instance().focusChanged.connect(self._follow_focus)  # type: ignore[union-attr]

    @property
    def current(self) -> Pane:
        """The pane that last had the keyboard, or else the first of the selected run."""
        of_run = [pane for pane in self.panes if pane.content.run is self._session.selected]
        return self._focused if self._focused in self.panes else (of_run or self.panes)[0]

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        # With a brush in hand, the right button pans.
        if self._session.brush.tool == "pan" or event.reason() != QContextMenuEvent.Reason.Mouse:
            self.menu_wanted.emit(event.globalPos())

    def _refresh(self) -> None:
        if self._session.drawing:
            return  # A pane must not move from under the brush.
        found, display = pane_contents(self._session), self._session.display
        while len(self._made) < len(found):
            self._made.append(Pane(self._hub, self))
        if all(content.title != display.enlarged for content in found):
            display.enlarged = None
        self.panes = []
        for index, pane in enumerate(self._made):
            pane.present(found[index] if index < len(found) else PaneContent("", "", None))
            if index < len(found) and display.enlarged in (None, pane.content.title):
                self.panes.append(pane)
        self._arrange()
        for pane in self._made:
            pane.setVisible(pane in self.panes)

    def _arrange(self) -> None:
        if not self.panes:
            return
        sections, font = self._session.sections, self.font()
        columns, width, height = self._cells(sum(margins(font, 1)))
        # A long note gets a second line unless the picture is tiny, and more only if they are free.
        lines = note_lines((pane.content for pane in self.panes), font, width - _GAP)
        picture = (width - _GAP - 2 * PADDING) * sections.extent[1] / sections.extent[0]
        while lines > 1:
            captions = sum(margins(font, lines))
            if (picture if lines > 2 else min(picture, 1.5 * captions)) + captions <= height - _GAP:
                break
            lines -= 1
        above, below = margins(font, lines)
        sections.resize((max(1, width - _GAP - 2 * PADDING), max(1, height - _GAP - above - below)))
        sections.camera.density = self.devicePixelRatioF()
        for index, pane in enumerate(self.panes):
            row, column = divmod(index, columns)
            pane.setGeometry(
                _GAP + column * width, _GAP + row * height, width - _GAP, height - _GAP
            )
            pane.lines = lines
            pane.canvas.setGeometry(PADDING, above, *sections.size)
        self._hub.moved.emit()

    def _cells(self, captions: int) -> tuple[int, int, int]:
        """The number of columns, and the width and height of a pane with its gap."""
        count, (width, height) = len(self.panes), self._session.sections.extent
        area = (self.width() - _GAP, self.height() - _GAP)
        columns = best_columns(count, area, width / height, (2 * PADDING + _GAP, captions + _GAP))
        return columns, area[0] // columns, area[1] // math.ceil(count / columns)

    def _follow_focus(self, old: QWidget | None, new: QWidget | None) -> None:
        self._focused = next((pane for pane in self.panes if pane.canvas is new), self._focused)
        self.update()

    def _redraw_all(self) -> None:
        for pane in self.panes:
            pane.canvas.redraw()

    def _redraw_strokes(self) -> None:
        for pane in self.panes:
            if pane.content.layer and (
                pane.content.layer.picture or self._session.retouching.drawing
            ):
                pane.canvas.redraw()

    def _redraw_crosshair(self) -> None:
        for pane in self.panes:
            pane.canvas.viewport().update()
