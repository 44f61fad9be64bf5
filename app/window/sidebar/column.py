"""The column on the left: the image, K and Segment, with the rest folded away beneath."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import (
    QFrame,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from peanoseg.core.internal import MAX_CLASSES

from ..commands import Commands
from ..files.opener import Opener
from ..hub import Hub
from ..widgets.controls import (
    Section,
    action_button,
    button,
    label,
    row,
    show_value,
    spin,
)
from .contrast_section import ContrastSection
from .correct_section import CorrectSection
from .count_section import CountSection
from .image_box import ImageBox
from .model_sections import ModelSection, OptionSection
from .paint_section import PaintSection


class Sidebar(QWidget):
    """Top to bottom in the order of the work: choose, segment, adjust, then compare and export."""

    def __init__(self, hub: Hub, commands: Commands, opener: Opener) -> None:
        super().__init__()
        self._hub = hub
        self.image = ImageBox(hub, commands, opener)
        self.classes = spin(
            2,
            MAX_CLASSES,
            2,
            "How many kinds of region the image has. Below 2, Auto counts them",
            unset="Auto",
        )
        self.classes.valueChanged.connect(self._set_classes)
        caption = label("&Classes (K)")
        caption.setBuddy(self.classes)
        self.segment = button("Segment", commands["Segment"].trigger)
        self.segment.setToolTip(commands["Segment"].toolTip())
        self.segment.setObjectName("primary")
        self.models, self.options = ModelSection(hub, commands), OptionSection(hub)
        self.paint, self.contrast = PaintSection(hub, commands), ContrastSection(hub)
        self.correct, self.count = CorrectSection(hub, commands), CountSection(hub)
        self.sections: list[Section] = [
            self.models,
            self.options,
            self.paint,
            self.correct,
            self.count,
            self.contrast,
        ]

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
        names = ("Compare", "Count Objects", "Export", "Batch")
        for name in names:
            commands[name].setIconText(name.split()[0])
        layout.addWidget(row(*(action_button(commands[name]) for name in names)))
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 30 + 36)
        hub.changed.connect(self._refresh)

    def _set_classes(self, classes: int) -> None:
        if classes != self._shown_classes():
            if self._hub.session.requests:
                self._hub.status_reported.emit(
                    "Stopped, because K has changed. Click Segment again."
                )
            self._hub.runner.set_classes(classes if classes > 1 else None)
            self._hub.update()

    def _fold_others(self, unfolded: bool) -> None:
        """Keep Models and one other section open, which fits a small screen."""
        opened = self.sender().parent()
        for section in self.sections:
            if unfolded and self.models not in (section, opened) and section is not opened:
                section.heading.setChecked(False)
        if unfolded and isinstance(opened, QWidget):  # once the layout has made room for it
            QTimer.singleShot(20, self, lambda: self._scroll.ensureWidgetVisible(opened, 0, 0))

    def _shown_classes(self) -> int:
        settings = self._hub.session.settings
        return self.classes.minimum() if settings.auto_classes else settings.classes

    def _refresh(self) -> None:
        show_value(self.classes, self._shown_classes())
