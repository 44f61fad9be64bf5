"""What the window says: progress at the bottom, and problems over the panes."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QProgressBar,
    QSizePolicy,
    QStatusBar,
    QToolButton,
)

from .commands import Commands
from .hub import Hub
from .widgets.controls import button, label

_PROGRESS_RANGE = 1000


class Notice(QFrame):
    """A strip that says what went wrong, and stays until it is dismissed or work starts again."""

    def __init__(self, hub: Hub) -> None:
        super().__init__()
        self.setObjectName("notice")
        self._lines: list[str] = []
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 4, 6, 4)
        layout.addWidget(self.message, 1)
        layout.addWidget(button("Dismiss", self.dismiss))
        hub.error_reported.connect(self._add)
        hub.began.connect(self.dismiss)
        self.hide()

    def dismiss(self) -> None:
        """Put the strip away."""
        self._lines = []
        self.message.clear()
        self.hide()

    def _add(self, reason: str) -> None:
        line = reason[:1].upper() + reason[1:]
        if line not in self._lines:
            self._lines = [*self._lines[-2:], line]
        self.message.setText("\n".join(self._lines))
        self.show()


class StatusBar(QStatusBar):
    """News on the left; on the right the work under way, the crosshair's place and the zoom."""

    def __init__(self, hub: Hub, commands: Commands) -> None:
        super().__init__(sizeGripEnabled=False)
        self._hub = hub
        self.doing, self.place = label(), label(faint=True)
        self.progress = QProgressBar(textVisible=False)
        self.progress.setMaximumSize(180, 12)
        self.cancel, fit, actual = QToolButton(), QToolButton(), QToolButton()
        commands["Fit to Window"].setIconText("Fit")
        commands["Actual Size"].setIconText("1:1")
        self.cancel.setDefaultAction(commands["Cancel"])
        fit.setDefaultAction(commands["Fit to Window"])
        actual.setDefaultAction(commands["Actual Size"])
        self._zooming = (self.place, fit, actual)
        for widget in (self.doing, self.progress, self.cancel, *self._zooming):
            self.addPermanentWidget(widget)
        self.place.setMinimumWidth(self.fontMetrics().horizontalAdvance("x 0000, y 0000    000%"))
        self.place.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setContentsMargins(4, 0, 6, 0)
        self.setMinimumHeight(fit.sizeHint().height() + 6)
        hub.status_reported.connect(self.showMessage)
        hub.began.connect(self.clearMessage)
        for signal in (hub.changed, hub.progressed):
            signal.connect(self._show_work)
        for signal in (hub.changed, hub.moved, hub.pointed):
            signal.connect(self._show_place)

    def _show_work(self) -> None:
        tasks = self._hub.tasks.active
        for widget in (self.doing, self.progress):
            widget.setVisible(bool(tasks))
        self.cancel.setVisible(self._hub.tasks.cancellable)
        if tasks:
            task = tasks[0]
            self.doing.setText(f"{task.title}…")
            self.progress.setMaximum(0 if task.fraction is None else _PROGRESS_RANGE)
            self.progress.setValue(round((task.fraction or 0) * _PROGRESS_RANGE))

    def _show_place(self) -> None:
        session = self._hub.session
        camera, pixel = session.camera, session.pixel
        where = ", ".join(
            f"{axis} {at}" for axis, at in zip("xyz", (pixel or ())[::-1], strict=False)
        )
        self.place.setText(f"{where}    {camera.zoom * camera.density:.0%}")
        for widget in self._zooming:
            widget.setVisible(session.document is not None)
