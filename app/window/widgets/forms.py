"""Parts that the dialogs share."""

import os
from collections.abc import Collection
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QGridLayout,
    QHBoxLayout,
    QLineEdit,
    QVBoxLayout,
    QWidget,
)

from peanoseg.core import OUTPUTS, Image
from peanoseg.core.internal import ScannerPlacement

from .controls import button, tick
from .prompts import ask_for_folder


class FormDialog(QDialog):
    """A form above Cancel and a button named `verb`, which calls `accept`."""

    def __init__(self, parent: QWidget, title: str, verb: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.form = QFormLayout()
        self.buttons = QDialogButtonBox()
        self.stop = self.buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
        self.go = self.buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self._layout = QVBoxLayout(self)
        self._layout.addLayout(self.form)

    def open(self) -> None:
        # The buttons join last, so that the keyboard starts in the first field.
        self._layout.addWidget(self.buttons)
        self.go.setDefault(True)
        super().open()


class FolderField(QWidget):
    """A folder's path, to type or to browse for."""

    changed = Signal()

    def __init__(self, title: str, folder: Path) -> None:
        super().__init__()
        self.text = QLineEdit(str(folder))
        self.text.setAccessibleName(title)
        self.text.setMinimumWidth(self.fontMetrics().horizontalAdvance("0") * 44)
        self.text.textChanged.connect(self.changed)
        self.text.selectAll()
        self.setFocusProxy(self.text)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.text)
        layout.addWidget(button("Browse…", lambda: ask_for_folder(self, title, self._take)))

    @property
    def path(self) -> Path:
        """What it holds."""
        return Path(os.path.expanduser(self.text.text())).absolute()  # noqa: PTH111 - never raises

    def _take(self, folder: Path) -> None:
        self.text.setText(str(folder))


class Ticks(QWidget):
    """Tick boxes in columns, from (title, tooltip) by name."""

    changed = Signal()

    def __init__(self, options: dict[str, tuple[str, str]], ticked: Collection[str]) -> None:
        super().__init__()
        self.boxes: dict[str, QCheckBox] = {}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 3, 0, 6)
        for index, (name, (title, hint)) in enumerate(options.items()):
            box = self.boxes[name] = tick(title, hint, ticked=name in ticked)
            box.toggled.connect(self.changed)
            grid.addWidget(box, *divmod(index, 3))
        for column in range(3):
            grid.setColumnMinimumWidth(column, self.fontMetrics().horizontalAdvance("0") * 21)
        grid.setColumnStretch(3, 1)

    @property
    def ticked(self) -> list[str]:
        """The names of the ticked boxes."""
        return [name for name, box in self.boxes.items() if box.isChecked()]


def output_ticks(wanted: Collection[str], counted: bool) -> Ticks:
    """A tick box for each of `OUTPUTS`. Those of objects are ticked if the user has `counted`."""
    ticked = [
        name for name, kind in OUTPUTS.items() if (counted if kind.counts else name in wanted)
    ]
    return Ticks({name: (kind.title, kind.summary) for name, kind in OUTPUTS.items()}, ticked)


def nifti_tick(image: Image) -> QCheckBox:
    """The choice of NIfTI, which only a NIfTI input has."""
    possible = isinstance(image.placement, ScannerPlacement)
    box = tick(
        "NIfTI, to overlay the input", "Probabilities and overlays stay TIFF", ticked=possible
    )
    box.setEnabled(possible)
    return box


def tiff_tick(image: Image) -> QCheckBox:
    """The choice of TIFF, ticked if PNG would lose something that `image` has."""
    hint = "TIFF keeps the pixel size and the place on the map"
    return tick("TIFF instead of PNG", hint, ticked=bool(image.pixel_size or image.placement))
