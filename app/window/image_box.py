"""The top of the sidebar: which image is open."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QFormLayout,
    QMenu,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QWidget,
)

from .commands import Commands
from .controls import (
    button,
    choice,
    label,
    literal,
    refill,
    row,
    slider,
    tip,
)
from .hub import Hub
from .opener import Opener
from .prompts import show_dialog
from .size_dialog import SizeDialog


class ImageBox(QWidget):
    """The image's name and size, and the choice of its plane and channels if it has several."""

    def __init__(self, hub: Hub, commands: Commands, opener: Opener) -> None:
        super().__init__()
        self._hub, self._opener = hub, opener
        self._title, self._summary = label(), label(faint=True, wrap=True)
        self._title.setStyleSheet("font-weight: bold")
        self._title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.plane, self._plane_number = slider(0, 0, 0, "Plane"), label()
        self.plane.setPageStep(1)
        self.plane.valueChanged.connect(self._choose)
        self.channel_menu = QMenu(self)
        self.channel_menu.triggered.connect(self._choose)
        self._channels = QPushButton()
        self._channels.setMenu(self.channel_menu)
        self.dataset = choice(hint="The file holds several images")
        self.dataset.textActivated.connect(opener.open_dataset)
        self.size_button = button("", self._ask_for_size)
        self.size_button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._source: object = None
        self._behind = False
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setVerticalSpacing(3)
        other = QToolButton()
        other.setDefaultAction(commands["Open"])
        self._form.addRow(row(self._title, other))
        self._form.addRow(self._summary)
        self._form.addRow("Plane", row(self.plane, self._plane_number))
        self._form.addRow("Channels", self._channels)
        self._form.addRow("Data set", self.dataset)
        self._form.addRow("Pixel size", self.size_button)
        hub.changed.connect(self._refresh)

    def _choose(self) -> None:
        # While the slider is dragged, one plane is read at a time, and then the latest.
        self._behind = self._opener.busy
        if self._behind:
            return
        boxes = self.channel_menu.actions()
        ticked = [index for index, box in enumerate(boxes) if box.isChecked()]
        document = self._hub.session.document
        assert document is not None
        usual = ticked == list(range(len(boxes) - document.image.has_alpha))
        self._opener.choose_part(self.plane.value(), None if usual else ticked)

    def _ask_for_size(self) -> None:
        if (document := self._hub.session.document) is not None:
            show_dialog(SizeDialog(self.window(), self._opener, document))

    def _refresh(self) -> None:
        document = self._hub.session.document
        if document is None:
            return
        image, names = document.image, document.channel_names
        room = self._title.width()
        middle = Qt.TextElideMode.ElideMiddle
        self._title.setText(self._title.fontMetrics().elidedText(document.title, middle, room))
        self._title.setToolTip(tip(str(image.path or document.title)))
        self._summary.setText(document.summary)
        self._form.setRowVisible(2, image.planes > 1)
        self._form.setRowVisible(3, len(names) > 1)
        self._form.setRowVisible(self.dataset, bool(image.datasets))
        refill(
            self.dataset,
            image.datasets,
            image.datasets.index(image.dataset) if image.dataset else -1,
        )
        self.size_button.setText(document.size_text or "Unknown…")
        self.size_button.setToolTip(
            tip(f"{document.size_text}\n{document.size_origin} Click to type another.".strip())
        )
        if document.source is not self._source:
            self._source, self._behind = document.source, False
            self.channel_menu.clear()
            for name in names:
                self.channel_menu.addAction(
                    QAction(literal(name), self.channel_menu, checkable=True)
                )
        if self._behind:
            self._choose()
        elif not self._opener.busy:
            self.plane.blockSignals(True)
            self.plane.setMaximum(image.planes - 1)
            self.plane.setValue(image.plane)
            self.plane.blockSignals(False)
            for index, box in enumerate(self.channel_menu.actions()):
                box.setChecked(index in (document.channels or range(image.channels)))
                box.setEnabled(image.channels > 1 or not box.isChecked())
        self._plane_number.setText(f"{self.plane.value() + 1} of {image.planes}")
        self._channels.setText(f"{image.channels} of {len(names)}")
