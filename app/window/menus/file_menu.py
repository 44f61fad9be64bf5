"""Opening, saving and exporting."""

from functools import partial

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from peanoseg.resources import SAMPLES

from ...state.document import with_mask, with_truth
from ..commands import Commands
from ..dialogs.batch import BatchDialog
from ..dialogs.export import ExportDialog
from ..files.images import save_image
from ..files.opener import Opener
from ..hub import Hub
from ..widgets.controls import literal
from ..widgets.locations import recent_files
from ..widgets.prompts import ask_for_folder, show_dialog
from .menu import Menu

Key = QKeySequence.StandardKey


class FileMenu(Menu):
    def __init__(self, window: QWidget, hub: Hub, commands: Commands, opener: Opener) -> None:
        super().__init__("&File", window, hub, commands)
        self._window, self._opener = window, opener
        self._add_opening(commands)
        self.addSeparator()
        projects = opener.projects
        hint = "Keep the strokes, corrections, settings and runs, to go on another day"
        self.add("Save &Project", projects.save, Key.Save, self._has_image, hint=hint)
        self.add("Save Project &As…", projects.save_as, "Ctrl+Shift+S", self._has_image)
        self.addSeparator()
        self._add_truth_and_mask()
        self.addSeparator()
        self._add_exporting()
        self.addSeparator()
        self.add("&Quit", window.close, "Ctrl+Q")

    def _add_opening(self, commands: Commands) -> None:
        opener = self._opener
        self.add("&Open…", opener.choose_any, Key.Open)
        self.add(
            "Open &Folder as Volume…",
            partial(ask_for_folder, self._window, "Open Folder as Volume", opener.open_path),
            "Ctrl+Shift+O",
            hint="Numbered slices, a DICOM series or a Zarr store",
        )
        self._recent = self.addMenu("Open &Recent")
        self._recent.aboutToShow.connect(self._list_recent)
        samples = self.addMenu("Open &Sample")
        for name, sample in SAMPLES.items():
            open_sample = partial(opener.open_sample, name)
            commands.add(samples, sample.title, open_sample, hint=sample.description)

    def _add_truth_and_mask(self) -> None:
        opener = self._opener
        for kind, attach, hint in (
            ("Truth", with_truth, "The known classes, to measure errors against"),
            ("Mask", with_mask, "An image that is white where pixels count"),
        ):
            choose = partial(opener.choose, f"Load {kind}", partial(opener.attach, attach))
            self.add(f"Load &{kind}…", choose, when=self._has_image, hint=hint)
            remove = partial(opener.attach, attach, None)
            self.add(f"Remove {kind}", remove, when=partial(self._has, kind.lower()))

    def _add_exporting(self) -> None:
        self.add(
            "&Export…",
            lambda: show_dialog(ExportDialog(self._window, self._hub)),
            "Ctrl+E",
            lambda: self._session.runs,
            hint="Write labels, maps, reports and a comparison figure",
        )
        self.add(
            "&Batch…",
            lambda: show_dialog(BatchDialog(self._window, self._hub, self._selected)),
            "Ctrl+B",
            self._has_run,
            hint="Segment a folder of images with the selected run's model",
        )
        self.add(
            "Save &Image…",
            lambda: save_image(self._window, self._hub, self._document),
            when=lambda: self._has_image() and not self._document.image.path,
            hint="Keep a pasted, noised or sampled image",
        )

    def _list_recent(self) -> None:
        self._recent.clear()
        for path in recent_files():
            self._recent.addAction(literal(str(path)), partial(self._opener.open_path, path))
        if self._recent.isEmpty():
            self._recent.addAction("None yet").setEnabled(False)

    def _has(self, field: str) -> bool:
        return self._has_image() and getattr(self._document, field) is not None
