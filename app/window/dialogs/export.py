"""Choosing what to export, and where."""

from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QLineEdit, QWidget

from peanoseg.core import AlreadyExistsError, InputError
from peanoseg.core.internal import DEFAULT_OUTPUTS

from ...state.exports import Export
from ...state.panes import pane_contents
from ...state.run_status import lags, named_runs, note_on, stale_reason
from ...state.saving import files_in_use, truth_path_of
from ...state.tasks import Task
from ..drawing.figure import draw_figure
from ..drawing.qimages import png_bytes
from ..hub import Hub
from ..widgets.controls import label, tick
from ..widgets.forms import FolderField, FormDialog, Ticks, nifti_tick, output_ticks, tiff_tick
from ..widgets.locations import export_folder, remember_export
from ..widgets.prompts import ask_to_replace

_FIRST_OUTPUTS = ",".join((*DEFAULT_OUTPUTS, "auxiliary"))


class ExportDialog(FormDialog):
    """Starts with every run on show, and lists the files before they are written."""

    def __init__(self, window: QWidget, hub: Hub) -> None:
        super().__init__(window, "Export", "Export")
        self._window, self._hub, session = window, hub, hub.session
        assert session.document is not None
        image, self._runs = session.document.image, named_runs(session)
        shown = [name for name, run in self._runs.items() if run.shown]
        fresh = [name for name in shown if not stale_reason(session, self._runs[name])]
        titles = {
            name: (
                f"{name} (out of date)" if stale_reason(session, run) else name,
                note_on(session, run),
            )
            for name, run in self._runs.items()
        }
        self.folder = FolderField("Export to", export_folder())
        self.stem = QLineEdit(session.document.stem)
        self.runs = Ticks(titles, fresh or shown)
        remembered = str(QSettings().value("outputs", _FIRST_OUTPUTS)).split(",")
        self.outputs = output_ticks(remembered, any(run.counted for run in session.runs))
        self.figure = tick("Comparison figure of the panes, with captions", ticked=True)
        self.tiff, self.nifti = tiff_tick(image), nifti_tick(image)
        parts, kind = session.document.parts, "frames" if session.document.depth > 1 else "planes"
        self.stack = tick(f"All {parts} {kind}, and not only the one on show", ticked=True)
        self.listing = label(faint=True, wrap=True)
        self.listing.setMinimumHeight(3 * self.fontMetrics().height())
        self.form.addRow("&Folder", self.folder)
        self.form.addRow("&Name", self.stem)
        self.form.addRow("Runs", self.runs)
        self.form.addRow("Files", self.outputs)
        for widget in (self.figure, self.tiff, self.nifti, self.stack, self.listing):
            self.form.addRow("", widget)
        self.form.setRowVisible(self.stack, parts > 1)
        self.form.setRowVisible(self.tiff, session.document.fits_png)
        self.form.setRowVisible(self.nifti, self.nifti.isEnabled())
        for signal in (self.stem.textChanged, self.runs.changed, self.outputs.changed):
            signal.connect(self._list_files)
        for box in (self.figure, self.tiff, self.nifti, self.stack):
            box.toggled.connect(self._list_files)
        if session.document.out_of_core:  # each run would take long, and the panes hold only a part
            self.figure.setChecked(False)
            for name, box in self.runs.boxes.items():
                box.setChecked(self._runs[name] is session.selected)
        self._list_files()

    def accept(self) -> None:
        QSettings().setValue("outputs", ",".join(self.outputs.ticked))
        remember_export(self.folder.path)
        super().accept()
        _write(self._window, self._hub, self._export(), overwrite=False)

    def _export(self) -> Export:
        session, font = self._hub.session, self.font()
        panes, shown = (
            [pane for pane in pane_contents(session) if pane.layer],
            copy(session.sections),
        )
        size = session.document.image.pixel_size if session.document else None
        runs = {name: self._runs[name] for name in self.runs.ticked if self.outputs.ticked}
        if not self.stack.isChecked():  # a run that is still on another plane has none to give
            runs = {name: run for name, run in runs.items() if not lags(session, run)}
        return Export(
            {name: replace(run) for name, run in runs.items()},  # which may move to another part
            self.folder.path,
            self.stem.text().strip(),
            tuple(self.outputs.ticked),
            self.tiff.isChecked(),
            self.nifti.isChecked(),
            session.legend,
            (lambda: png_bytes(draw_figure(panes, shown, size, font)))
            if self.figure.isChecked()
            else None,
            self.stack.isChecked(),
            {name: truth_path_of(session, run) for name, run in runs.items()},
            {name: session.edits_for(run) for name, run in runs.items()},
            files_in_use(session),
        )

    def _list_files(self) -> None:
        try:
            names = [path.name for path in self._export().paths()]
        except InputError:
            names, text = [], "Give a name for the files, without a folder."
        else:
            more = f" and {len(names) - 3} more" if len(names) > 3 else ""
            text = f"Writes {', '.join(names[:3])}{more}." if names else "Nothing is ticked."
        self.listing.setText(text)
        self.go.setEnabled(bool(names))


def _write(window: QWidget, hub: Hub, export: Export, overwrite: bool) -> None:
    def work(task: Task) -> list[Path] | AlreadyExistsError:
        try:
            return export.write(task, overwrite)
        except AlreadyExistsError as clash:
            return clash

    def done(outcome: list[Path] | AlreadyExistsError) -> None:
        if isinstance(outcome, AlreadyExistsError):
            ask_to_replace(window, outcome.paths, partial(_write, window, hub, export, True))
        else:
            what = outcome[0].name if len(outcome) == 1 else f"{len(outcome)} files"
            hub.status_reported.emit(f"Exported {what} to {export.folder}")

    # Only a task with a lane can be cancelled.
    lane = f"exporting {export.folder / export.stem}" if export.is_long else None
    hub.start("Exporting", lane, work, done)
