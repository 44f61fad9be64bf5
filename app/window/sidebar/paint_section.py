"""The brushes, and the names and colours of the classes."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QListWidget, QListWidgetItem

from peanoseg.core import Legend
from peanoseg.core.internal import MAX_CLASSES

from ..commands import Commands
from ..hub import Hub
from ..widgets.controls import action_button, button, row, swatch, tick, tip
from ..widgets.prompts import show_dialog
from .tool_section import ToolSection


class PaintSection(ToolSection):
    """Strokes that teach the models."""

    def __init__(self, hub: Hub, commands: Commands) -> None:
        super().__init__("Paint", hub, commands, "brush", ["paint"])
        self._legend = Legend()
        self.classes = QListWidget()
        self.classes.setAccessibleName("Class to paint")
        self.classes.setToolTip(tip("Keys 0 to 9 pick a class. Double-click or F2 renames it."))
        self.classes.currentRowChanged.connect(self._pick)
        self.classes.itemChanged.connect(self._rename)
        self.colour = button("Colour…", self._choose_colour, "Change the colour of this class")
        self.live = tick("Live update", commands["Live Update"].statusTip())
        self.live.clicked.connect(commands["Live Update"].trigger)
        self.form.addRow(self.tools_for("paint"))
        self.form.addRow(self.classes)
        self.form.addRow("Size", row(self.brush_width, self.colour))
        history = (action_button(commands[name]) for name in ("Undo", "Redo"))
        self.form.addRow(row(self.live, *history))

    def _pick(self, label: int) -> None:
        self._brush.label = label
        self._brush.take("brush")
        self._hub.update()

    def _rename(self, item: QListWidgetItem) -> None:
        label = self.classes.row(item)
        self._amend("names", label, item.text().strip() or Legend().filled(label + 1).names[label])

    def _choose_colour(self) -> None:
        label = self._brush.label
        dialog = QColorDialog(QColor(self._legend.colours[label]), self)
        dialog.colorSelected.connect(lambda colour: self._amend("colours", label, colour.name()))
        show_dialog(dialog)

    def _amend(self, field: str, label: int, value: str) -> None:
        legend = self._hub.session.legend.filled(MAX_CLASSES)
        values = list(getattr(legend, field))
        values[label] = value
        self._hub.session.legend = replace(legend, **{field: tuple(values)})
        self._hub.update()

    def _refresh(self) -> None:
        super()._refresh()
        session, classes = self._hub.session, self.classes
        legend = self._legend = session.legend.filled(session.settings.classes)
        classes.blockSignals(True)
        while classes.count() > len(legend.names):
            classes.takeItem(classes.count() - 1)
        for label, (name, colour) in enumerate(zip(legend.names, legend.colours, strict=True)):
            item = classes.item(label) or QListWidgetItem(classes)
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            item.setText(name)
            item.setIcon(swatch(colour))
        classes.setCurrentRow(self._brush.label)
        classes.blockSignals(False)
        classes.setFixedHeight(min(classes.count(), 5) * classes.sizeHintForRow(0) + 4)
        self.live.setChecked(self._brush.live)
