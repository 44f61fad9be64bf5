"""The selected run's objects: a table that sorts, and a histogram of any of its columns."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QHeaderView, QSplitter, QTableView

from peanoseg.core import Objects

from ...state.colour_maps import format_number
from ..hub import Hub
from ..widgets.controls import choice, label, row, set_items, tick
from .plots import Plot

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

_TOP = QModelIndex()
_MOST_BINS = 60


class ObjectModel(QAbstractTableModel):
    """Reads the cells on screen from the columns. `order` has each row's object, from 0."""

    def __init__(self) -> None:
        super().__init__()
        self.objects: Objects | None = None
        self.order = np.arange(0)
        self._sorting = 0, Qt.SortOrder.AscendingOrder

    def take(self, objects: Objects | None) -> None:
        """Show other objects, sorted as the last were."""
        self.beginResetModel()
        self.objects, (column, direction) = objects, self._sorting
        columns = list(objects.table.values()) if objects is not None else [np.arange(0)]
        self.order = np.argsort(columns[min(column, len(columns) - 1)], kind="stable")
        self.order = self.order[:: 1 if direction == Qt.SortOrder.AscendingOrder else -1]
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._sorting = column, order
        self.take(self.objects)

    def rowCount(self, parent: Index = _TOP) -> int:
        return len(self.order)

    def columnCount(self, parent: Index = _TOP) -> int:
        return 0 if self.objects is None else len(self.objects.table)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        heading = orientation == Qt.Orientation.Horizontal and role == Role.DisplayRole
        if self.objects is None or not heading:
            return None
        return self.objects.headings[section].replace("_", " ")

    def data(self, index: Index, role: int = 0) -> Any:
        if role == Role.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if self.objects is None or role != Role.DisplayRole:
            return None
        value = list(self.objects.table.values())[index.column()][self.order[index.row()]]
        return ("no", "yes")[int(value)] if isinstance(value, np.bool) else format_number(value)


class ObjectHistogram(Plot):
    """One column, with each object counted once or by its size."""

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self._objects: Objects | None = None
        self.name = "diameter"
        self.column = choice(hint="A click on a column's heading shows it too")
        self.column.activated.connect(self.show_column)
        self.weighted = tick("By size", "Each bar is then a share of the objects' area or volume")
        self.weighted.toggled.connect(lambda: self.take(self._objects))
        self._layout.insertWidget(0, row(label("Histogram of"), self.column, self.weighted, 1))

    def show_column(self, column: int) -> None:
        """By its place in the table."""
        if self._objects is not None:
            self.name = list(self._objects.table)[column]
            self.take(self._objects)

    def take(self, objects: Objects | None) -> None:
        """Draw the same column of other objects."""
        self._objects = objects
        if objects is None or not len(objects):
            waiting = (
                "Too large to count here: use Export" if self._session.out_of_core else "Counting…"
            )
            self._clear(waiting if objects is None and self._session.selected else "No objects")
            return
        self.name = self.name if self.name in objects.table else "diameter"
        names = [heading.replace("_", " ") for heading in objects.headings]
        set_items(self.column, names, list(objects.table).index(self.name))
        values, sizes = objects.table[self.name].astype(float), objects.table["pixels"]
        finite = np.isfinite(values)
        values, shares = values[finite], 100 * sizes[finite] / sizes.sum()
        weighted, bins = self.weighted.isChecked(), min(_MOST_BINS, 5 + round(len(values) ** 0.5))
        heights, edges = np.histogram(
            values.astype(np.float32), bins, weights=shares if weighted else None
        )
        median = f"; median {format_number(float(np.median(values)))}" if len(values) else ""
        plot = self._clear(f"{'% of their size' if weighted else 'Objects'} in each bar{median}")
        plot.plot(
            edges,
            heights,
            stepMode="center",
            fillLevel=0,
            brush=self.palette().highlight(),
            pen=None,
        )
        plot.autoRange()


class ObjectPage(QSplitter):
    """While it is on show, the selected run is counted. A row and its object select each other."""

    def __init__(self, hub: Hub) -> None:
        super().__init__(childrenCollapsible=False)
        self._hub, self._session = hub, hub.session
        self.model, self.table, self.histogram = ObjectModel(), QTableView(), ObjectHistogram(hub)
        table, header = self.table, self.table.horizontalHeader()
        table.setAccessibleName("Objects")
        table.setModel(self.model)
        table.setSelectionBehavior(table.SelectionBehavior.SelectRows)
        table.setSelectionMode(table.SelectionMode.SingleSelection)
        table.setTabKeyNavigation(False)
        table.verticalHeader().hide()
        table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 4)
        header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        header.setHighlightSections(False)  # which would look at every row
        header.setResizeContentsPrecision(20)
        table.setSortingEnabled(True)
        header.sectionClicked.connect(self.histogram.show_column)
        header.sectionClicked.connect(self._select_row)
        table.selectionModel().currentRowChanged.connect(self._choose)
        self.addWidget(table)
        self.addWidget(self.histogram)
        self.setSizes([2000, 1000])

    def refresh(self) -> None:
        """Read the session again."""
        run = self._session.selected
        objects = run.objects if run else None
        if objects is not self.model.objects or objects is None:
            self.model.take(objects)
            self.table.resizeColumnsToContents()
            self.histogram.take(objects)
        self._select_row()

    def showEvent(self, event: object) -> None:
        self._session.display.counting = True
        self._hub.update()

    def hideEvent(self, event: object) -> None:
        self._session.display.counting = False

    def _select_row(self) -> None:
        rows = np.flatnonzero(
            self.model.order == self._session.display.selected_object - 1
        ).tolist()
        if not rows:
            self.table.selectionModel().clear()
        elif rows[0] != self.table.currentIndex().row():
            self.table.selectRow(rows[0])

    def _choose(self, index: QModelIndex) -> None:
        display, objects = self._session.display, self.model.objects
        if (
            objects is not None
            and index.isValid()
            and (chosen := int(self.model.order[index.row()]) + 1) != display.selected_object
        ):
            display.selected_object = chosen
            self._session.sections.go_to_point(objects.centre(chosen))
            self._hub.moved.emit()
