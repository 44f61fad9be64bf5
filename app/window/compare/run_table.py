"""The table of runs, with the best of each column marked."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from ...state.run_status import named_runs, note_on, stale_reason
from ...state.runs import Run
from ..hub import Hub
from ..widgets.controls import tip

_NAME, _KEEP = 0, 1


class Column(NamedTuple):
    """A column of numbers. `best` picks the one to mark, among results that are up to date.

    A `relative` figure means something only beside those of the same image and strokes.
    """

    title: str
    hint: str
    value: Callable[[Run], float | None]
    format: str
    best: Callable[[list[float]], float] | None = None
    relative: bool = False


COLUMNS = (
    Column("Time", "Fitting and decoding", lambda run: run.seconds, "{:.2f} s"),
    Column(
        "Iter.",
        "EM iterations",
        lambda run: None if run.applied else run.result.iterations or None,
        "{}",
    ),
    Column(
        "BIC",
        "Lower is better. Blank where not comparable.",
        lambda run: run.bic,
        "{:.0f}",
        min,
        relative=True,
    ),
    Column(
        "Error",
        "The share of pixels that differ from the truth",
        lambda run: run.agreement.error_rate if run.agreement else None,
        "{:.2%}",
        min,
    ),
    Column(
        "Dice",
        "Overlap with the truth, averaged over the classes; 1 is perfect",
        lambda run: run.agreement.mean_dice if run.agreement else None,
        "{:.3f}",
        max,
    ),
)


class RunTable(QTreeWidget):
    """One row a run. The first tick shows its panes, and the second keeps it."""

    def __init__(self, hub: Hub) -> None:
        super().__init__()
        self.setRootIsDecorated(False)
        self.setAllColumnsShowFocus(True)
        self.setAccessibleName("Runs")
        self._hub, self._session = hub, hub.session
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setHeaderLabels(["Run", "Keep", *(column.title for column in COLUMNS), "Notes"])
        hints = ("Tick to show its panes", "Tick to keep it when you segment again")
        for at, hint in enumerate((*hints, *(column.hint for column in COLUMNS))):
            self.headerItem().setToolTip(at, hint)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setMinimumSectionSize(20)
        self.currentItemChanged.connect(self._read)
        self.itemChanged.connect(self._read)
        hub.changed.connect(self._refresh)

    def _read(self, item: QTreeWidgetItem | None) -> None:
        if item is not None:
            run = self._session.selected = named_runs(self._session)[item.text(_NAME)]
            run.shown = item.checkState(_NAME) == Qt.CheckState.Checked
            run.kept = item.checkState(_KEEP) == Qt.CheckState.Checked
            self._hub.update()

    def _refresh(self) -> None:
        session = self._session
        self.blockSignals(True)
        while self.topLevelItemCount() > len(session.runs):
            self.takeTopLevelItem(self.topLevelItemCount() - 1)
        for index, (name, run) in enumerate(named_runs(session).items()):
            item = self.topLevelItem(index) or QTreeWidgetItem(self)
            item.setText(_NAME, name)
            item.setSizeHint(_KEEP, QSize(0, self.fontMetrics().height() + 6))
            for at, ticked in ((_NAME, run.shown), (_KEEP, run.kept)):
                state = Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked
                item.setCheckState(at, state)
            for at, column in enumerate(COLUMNS, _KEEP + 1):
                self._fill(item, at, column, run)
            item.setText(self.columnCount() - 1, note_on(session, run))
            item.setToolTip(self.columnCount() - 1, tip(note_on(session, run)))
            if run is session.selected and item is not self.currentItem():
                self.setCurrentItem(item)
        for at, column in enumerate(COLUMNS, _KEEP + 1):
            self.setColumnHidden(at, all(column.value(run) is None for run in session.runs))
        self.blockSignals(False)

    def _fill(self, item: QTreeWidgetItem, at: int, column: Column, run: Run) -> None:
        current = [other for other in self._session.runs if not stale_reason(self._session, other)]
        rivals = [value for other in current if (value := column.value(other)) is not None]
        value = column.value(run) if run in current or not column.relative else None
        # A star recommends a run over all the others, so it must have been compared with them.
        compared = all(column.value(other) is not None for other in current if other.shown)
        contest = run in current and len(rivals) > 1 and compared
        text = "" if value is None else column.format.format(value)
        # Values that read the same share the star.
        best = contest and bool(column.best and text == column.format.format(column.best(rivals)))
        item.setText(at, f"★ {text}" if best else text)
        item.setTextAlignment(at, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        font = self.font()
        font.setBold(best)
        item.setFont(at, font)
