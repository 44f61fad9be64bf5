"""The top of the sidebar: which image is open, and which of its planes and channels."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QFormLayout,
    QHBoxLayout,
    QMenu,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QWidget,
)

from ...state.document import Document
from ..commands import Commands
from ..dialogs.pixel_size import SizeDialog
from ..files.opener import Opener
from ..hub import Hub
from ..widgets.controls import button, choice, label, literal, row, set_items, slider, tick, tip
from ..widgets.prompts import show_dialog


class _Stepper(QWidget):
    """A slider over so many planes, with the number of the one that it is on."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.caption, self.slider, self._number = label(name), slider(0, 0, 0, name), label()
        self.slider.setPageStep(1)
        self.slider.valueChanged.connect(self._count)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.slider)
        layout.addWidget(self._number)

    def show_position(self, place: int, count: int) -> None:
        """Without telling anyone."""
        self.slider.blockSignals(True)
        self.slider.setMaximum(count - 1)
        self.slider.setValue(place)
        self.slider.blockSignals(False)
        self._number.setMinimumWidth(self.fontMetrics().horizontalAdvance(f"{count} of {count}"))
        self._count()

    def _count(self) -> None:
        self._number.setText(f"{self.slider.value() + 1} of {self.slider.maximum() + 1}")


class ImageBox(QWidget):
    """The image's name and size, and the choice of its slice, frame and channels."""

    def __init__(self, hub: Hub, commands: Commands, opener: Opener) -> None:
        super().__init__()
        self._hub, self._opener = hub, opener
        self._source: object = None
        self._behind = False
        self._title, self._summary = label(), label(faint=True, wrap=True)
        self._title.setStyleSheet("font-weight: bold")
        self._z, self._t = _Stepper("Z"), _Stepper("T")
        self.slice, self.frame = self._z.slider, self._t.slider
        self.slice.valueChanged.connect(self._go_deeper)
        self.frame.valueChanged.connect(self._choose)
        self.volume = tick("Planes form a volume", "Untick to take them for separate pictures")
        self.volume.clicked.connect(opener.open_as)
        self.channel_menu = QMenu(self)
        self.channel_menu.triggered.connect(self._choose)
        self._channels = QPushButton()
        self._channels.setMenu(self.channel_menu)
        self.dataset = choice(hint="The file holds several images")
        self.dataset.textActivated.connect(opener.open_dataset)
        self.size_button = button("", self._ask_for_size)
        for widget in (self._title, self.size_button):
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._lay_out(commands)
        hub.changed.connect(self._refresh)
        hub.moved.connect(self._show_depth)
        hub.part_wanted.connect(self._step)

    def _lay_out(self, commands: Commands) -> None:
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setVerticalSpacing(3)
        other = QToolButton()
        other.setDefaultAction(commands["Open"])
        self._form.addRow(row(self._title, other))
        self._form.addRow(self._summary)
        self._form.addRow("Data set", self.dataset)
        self._form.addRow(self._z.caption, self._z)
        self._form.addRow(self._t.caption, self._t)
        self._form.addRow(self.volume)
        self._form.addRow("Channels", self._channels)
        self._form.addRow("Pixel size", self.size_button)

    def _go_deeper(self, place: int) -> None:
        sections = self._hub.session.sections
        if sections.position:
            sections.go_to(0, place)
            self._hub.moved.emit()
        else:
            self._choose()

    def _step(self, steps: int, in_time: bool) -> None:
        along = self.frame if in_time or not self.slice.maximum() else self.slice
        along.setValue(along.value() + steps)

    def _choose(self) -> None:
        # While a slider is dragged, one part is read at a time, and then the latest.
        self._behind, document = self._opener.busy, self._hub.session.document
        if self._behind or document is None:
            return
        boxes = self.channel_menu.actions()
        ticked = [index for index, box in enumerate(boxes) if box.isChecked()]
        usual = ticked == list(range(len(boxes) - document.image.has_alpha))
        plane = self.frame.value() * document.image.layout.slices + self.slice.value()
        self._opener.choose_part(plane // document.depth, None if usual else ticked)

    def _ask_for_size(self) -> None:
        if (document := self._hub.session.document) is not None:
            show_dialog(SizeDialog(self.window(), self._opener, document))

    def _show_depth(self) -> None:
        if position := self._hub.session.sections.position:
            self._z.show_position(position[0], self._hub.session.sections.shape[0])

    def _refresh(self) -> None:
        if (document := self._hub.session.document) is None:
            return
        image, names, layout = document.image, document.channel_names, document.image.layout
        self._describe(document)
        for widget, count in (
            (self.dataset, len(image.datasets)),
            (self._z, layout.slices),
            (self._t, layout.frames),
            (self.volume, image.planes),
            (self._channels, len(names)),
        ):
            self._form.setRowVisible(widget, count > 1)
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
            self._z.show_position(image.plane % layout.slices, layout.slices)
            self._t.show_position(image.frame, layout.frames)
            self.volume.setChecked(document.depth > 1)
            for index, box in enumerate(self.channel_menu.actions()):
                box.setChecked(index in (document.channels or range(image.channels)))
                box.setEnabled(image.channels > 1 or not box.isChecked())
        self._show_depth()

    def _describe(self, document: Document) -> None:
        image, names, middle = document.image, document.channel_names, Qt.TextElideMode.ElideMiddle
        metrics = self._title.fontMetrics()
        self._title.setText(metrics.elidedText(document.title, middle, self._title.width()))
        self._title.setToolTip(tip(str(image.path or document.title)))
        self._summary.setText(document.summary)
        self._z.caption.setText("Z" if image.layout.along_z else "Page")
        set_items(
            self.dataset,
            image.datasets,
            image.datasets.index(image.dataset) if image.dataset else -1,
        )
        self.size_button.setText(document.size_text or "Unknown…")
        hint = f"{document.size_text}\n{document.size_origin} Click to type another."
        self.size_button.setToolTip(tip(hint.strip()))
        chosen = literal(", ".join(image.channel_names))
        self._channels.setText(
            f"All {len(names)}"
            if image.channels == len(names)
            else metrics.elidedText(chosen, middle, 120)
        )
