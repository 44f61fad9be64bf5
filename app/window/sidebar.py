"""The column on the left: the image, K and Segment, with the rest folded away beneath."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QFormLayout,
    QFrame,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from peanoseg.core import MAX_CLASSES

from .commands import Commands
from .controls import Section, action_button, button, label, literal, row, slider, spin, tip
from .display_section import DisplaySection
from .hub import Hub
from .model_sections import ModelSection, OptionSection
from .opener import Opener
from .paint_section import PaintSection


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
        self._source: object = None
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setVerticalSpacing(3)
        other = QToolButton()
        other.setDefaultAction(commands["Open"])
        self._form.addRow(row(self._title, other))
        self._form.addRow(self._summary)
        self._form.addRow("Plane", row(self.plane, self._plane_number))
        self._form.addRow("Channels", self._channels)
        hub.changed.connect(self._refresh)

    def _choose(self) -> None:
        boxes = self.channel_menu.actions()
        ticked = [index for index, box in enumerate(boxes) if box.isChecked()]
        self._opener.choose_part(self.plane.value(), ticked if len(ticked) < len(boxes) else None)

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
        if document.source is not self._source:
            self._source = document.source
            self.channel_menu.clear()
            for name in names:
                self.channel_menu.addAction(
                    QAction(literal(name), self.channel_menu, checkable=True)
                )
        if not self._opener.busy:
            self.plane.blockSignals(True)
            self.plane.setMaximum(image.planes - 1)
            self.plane.setValue(image.plane)
            self.plane.blockSignals(False)
            for index, box in enumerate(self.channel_menu.actions()):
                box.setChecked(document.channels is None or index in document.channels)
                box.setEnabled(image.channels > 1 or not box.isChecked())
        self._plane_number.setText(f"{self.plane.value() + 1} of {image.planes}")
        self._channels.setText(f"{image.channels} of {len(names)}")


class Sidebar(QWidget):
    """Top to bottom in the order of the work: choose, segment, adjust, then compare and export."""

    def __init__(self, hub: Hub, commands: Commands, opener: Opener) -> None:
        super().__init__()
        self._hub = hub
        self.image = ImageBox(hub, commands, opener)
        self.classes = spin(2, MAX_CLASSES, 2, "How many kinds of region the image has")
        self.classes.valueChanged.connect(self._set_classes)
        caption = label("&Classes (K)")
        caption.setBuddy(self.classes)
        self.segment = button("Segment", commands["Segment"].trigger)
        self.segment.setToolTip(commands["Segment"].toolTip())
        self.segment.setObjectName("primary")
        self.models, self.options = ModelSection(hub, commands), OptionSection(hub)
        self.paint, self.display = PaintSection(hub, commands), DisplaySection(hub)
        self.sections: list[Section] = [self.models, self.options, self.paint, self.display]

        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        holder = QWidget()
        self._scroll.setWidget(holder)
        column = QVBoxLayout(holder)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        for section in self.sections:
            column.addWidget(section)
            section.heading.toggled.connect(self._fold_others)
        column.addStretch()

        layout = QVBoxLayout(self)
        layout.setContentsMargins(10, 8, 6, 6)
        layout.addWidget(self.image)
        layout.addWidget(row(caption, 1, self.classes))
        layout.addWidget(self.segment)
        layout.addWidget(self._scroll)
        names = ("Compare", "Export", "Batch")
        layout.addWidget(row(*(action_button(commands[name]) for name in names)))
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 30 + 24)
        hub.changed.connect(self._refresh)

    def _set_classes(self, classes: int) -> None:
        if classes != self._hub.session.settings.classes:
            self._hub.runner.set_classes(classes)
            self._hub.update()

    def _fold_others(self, unfolded: bool) -> None:
        """Keep Models and one other section open, which fits a small screen."""
        opened = self.sender().parent()
        for section in self.sections:
            if unfolded and self.models not in (section, opened) and section is not opened:
                section.heading.setChecked(False)

    def _refresh(self) -> None:
        self.classes.setValue(self._hub.session.settings.classes)
