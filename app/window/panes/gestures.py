"""What the mouse and the keys do in a pane: pan, zoom, point, paint, fill and outline."""

from PySide6.QtCore import QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QNativeGestureEvent, QWheelEvent

from peanoseg.core import InputError

from ...state.camera import Point
from ...state.run_status import fits_panes
from ..hub import Hub
from .canvas import Canvas

_ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
_KEY_STEP = 8
_CLICK = 4  # a press and a release no farther apart are a click


class Gestures(QObject):
    """Takes the input of one canvas."""

    chosen = Signal()
    enlarged = Signal()

    def __init__(self, hub: Hub, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._hub, self._session = hub, hub.session
        self._held: QPointF | None = None
        self._pressed: QPointF | None = None
        self._tip: Point | None = None
        self._turned = 0
        canvas.installEventFilter(self)
        canvas.viewport().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent):
            self._use_mouse(event)
        elif isinstance(event, QWheelEvent):
            self._use_wheel(event)
        elif isinstance(event, QNativeGestureEvent):
            if event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
                self._zoom(1 + event.value(), event.position())
        elif isinstance(event, QKeyEvent) and event.type() != QEvent.Type.ShortcutOverride:
            return self._use_key(event)
        else:
            if event.type() == QEvent.Type.FocusOut:
                self._lift()
            elif event.type() == QEvent.Type.Leave:
                self._point(None)
            return event.type() == QEvent.Type.ToolTip  # The pane's would cover the picture.
        event.accept()
        return True

    def _use_mouse(self, event: QMouseEvent) -> None:
        kind, position, brush = event.type(), event.position(), self._session.brush
        left = event.button() == Qt.MouseButton.LeftButton
        uses_tool = left and brush.tool != "pan"
        if self._held is None and self._tip is None and not brush.corners:
            self._enter(position)  # a drag stays in the section where it began
        point = self._on_image(position)
        if kind == QEvent.Type.MouseButtonPress:
            self._pressed = position
            self.chosen.emit()
        if kind == QEvent.Type.MouseButtonRelease:
            if (
                self._pressed
                and not uses_tool
                and (position - self._pressed).manhattanLength() < _CLICK
            ):
                self._click(point)
            elif uses_tool and brush.corners and brush.tool != "polygon":
                self._add_corner(point, last=True)
            self._held = self._pressed = None
            self._lift()
        elif kind == QEvent.Type.MouseMove:
            if self._held is not None:
                shift, self._held = position - self._held, position
                self._session.sections.pan(self._session.pointed, shift.x(), shift.y())
                self._hub.moved.emit()
            elif self._tip is not None:
                self._paint(point)
        elif uses_tool:
            self._use_tool(point, again=kind == QEvent.Type.MouseButtonDblClick)
        elif kind == QEvent.Type.MouseButtonDblClick and left:
            self.enlarged.emit()
        elif event.button() != Qt.MouseButton.RightButton or brush.tool != "pan":
            self._held = position
        self._point(self._on_image(position))

    def _click(self, point: Point) -> None:
        """Move a volume's crosshair, and pick out the object that is there."""
        session, run = self._session, self._session.selected
        session.sections.pick(session.pointed, point)
        session.display.pointer = point
        if run and run.objects is not None and fits_panes(session, run) and session.pixel:
            session.display.selected_object = int(run.objects.labels[session.pixel])
            self._hub.update()
        self._hub.moved.emit()

    def _use_tool(self, point: Point, again: bool = False) -> None:
        """At a press, which may be the second of a double-click."""
        session, brush = self._session, self._session.brush
        assert session.document is not None
        session.display.pointer = point
        if brush.active_tool.job == "limit":
            self._add_corner(point, last=again)
            return
        try:
            session.document.require_in_memory("strokes or touch-ups")
            if brush.active_tool.drags:
                self._paint(point)
            elif session.pixel and not again:
                label = brush.label if brush.tool == "fill" else None
                self._hub.postprocessor.fill(session.pixel, label)
                self._hub.update()
        except InputError as error:
            self._hub.error_reported.emit(str(error))

    def _add_corner(self, point: Point, last: bool) -> None:
        if self._session.pointed.normal and self._session.sections.position:
            self._hub.status_reported.emit("Draw the region in XY. It runs through all planes.")
            return
        self._session.brush.corners.append(point)
        if last and (region := self._session.brush.finish_region()):
            self._hub.region_drawn.emit(region)

    def _use_wheel(self, event: QWheelEvent) -> None:
        """It steps through a volume or a stack, and zooms a picture, or anything with Ctrl."""
        session, keys = self._session, event.modifiers()
        turn = event.angleDelta().y() or event.angleDelta().x()  # Shift may have turned it sideways
        planes = session.document.image.planes if session.document else 1
        if planes == 1 or keys & Qt.KeyboardModifier.ControlModifier:
            self._zoom(1.25 ** (turn / 120), event.position())
        elif self._tip is None:
            self._enter(event.position())
            notches = int((self._turned + turn) / 120)
            self._turned += turn - 120 * notches
            self._hub.step(-notches, bool(keys & Qt.KeyboardModifier.ShiftModifier))

    def _enter(self, position: QPointF) -> None:
        self._session.display.section = self._session.sections.at((position.x(), position.y()))

    def _use_key(self, event: QKeyEvent) -> bool:
        key = Qt.Key(event.key())
        if event.type() == QEvent.Type.KeyRelease:
            if key == Qt.Key.Key_Shift:
                self._lift()
            elif key in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab):  # which has just led here
                self.chosen.emit()
            return False
        brush, pointer = self._session.brush, self._session.display.pointer
        enter = key in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if key == Qt.Key.Key_Escape and brush.corners:
            brush.take(brush.tool)
            self._hub.pointed.emit()
        elif enter and brush.corners:
            self._add_corner(brush.corners[-1], last=True)
        elif key == Qt.Key.Key_Space and pointer and not brush.active_tool.drags:
            if brush.tool == "pan":
                self._click(pointer)
            else:
                self._use_tool(pointer)
        elif enter or (key == Qt.Key.Key_Escape and self._session.display.enlarged):
            self.enlarged.emit()
        elif key in _ARROWS:
            self._step(*_ARROWS[key], bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
        else:
            return False
        return True

    def _step(self, right: int, down: int, painting: bool) -> None:
        """Move the crosshair, and the camera too if it would leave the pane."""
        section = self._session.pointed
        camera = section.camera
        start = self._session.display.pointer or camera.centre
        stride = max(1, round(_KEY_STEP / camera.zoom))
        end = (start[0] + right * stride, start[1] + down * stride)
        if camera.pixel_at(end) is None:
            end = start if camera.pixel_at(start) else camera.centre
        if painting and self._session.brush.active_tool.drags and not self._session.out_of_core:
            self._paint(start)
            self._paint(end)
        self._session.sections.pan_into_view(section, end)
        self._session.sections.pick(section, end)
        self._hub.moved.emit()
        self._point(end)

    def _paint(self, point: Point) -> None:
        brush = self._session.brush
        self._session.active_painting.draw(
            self._tip or point, point, brush.width, brush.mark, self._session.pointed
        )
        self._tip = point
        self._hub.painted.emit()

    def _lift(self) -> None:
        if self._tip is not None:
            self._tip = None
            if self._session.painting.lift():
                self._hub.strokes_changed()
            elif self._session.retouching.lift():
                self._hub.update()

    def _zoom(self, factor: float, position: QPointF) -> None:
        self._enter(position)
        self._session.sections.zoom_by(factor, self._session.pointed, self._on_image(position))
        self._hub.moved.emit()
        self._point(self._on_image(position))

    def _point(self, point: Point | None) -> None:
        self._session.display.pointer = point
        self._hub.pointed.emit()

    def _on_image(self, position: QPointF) -> Point:
        return self._session.pointed.camera.to_image((position.x(), position.y()))
