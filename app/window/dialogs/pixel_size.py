"""Seeing where the pixel size came from, and typing another."""

from PySide6.QtWidgets import QLineEdit, QWidget

from peanoseg.core import InputError
from peanoseg.core.internal import parse_scale

from ...state.document import Document
from ..files.opener import Opener
from ..widgets.controls import label
from ..widgets.forms import FormDialog

_HELP = (
    "Such as 0.5 um; 0.5 x 0.5 x 2 um for X, Y and Z; 600 dpi; or none. Empty is the file’s own."
)


class SizeDialog(FormDialog):
    """Accepts only what can be read as a size."""

    def __init__(self, parent: QWidget, opener: Opener, document: Document) -> None:
        super().__init__(parent, "Pixel Size", "Set")
        self._opener, self._shown = opener, document.size_text
        self.text = QLineEdit(self._shown)
        self.text.selectAll()
        self.text.textChanged.connect(self._check)
        self.form.addRow(label(document.size_origin, wrap=True))
        self.form.addRow("&Size", self.text)
        self.form.addRow(label(_HELP, faint=True, wrap=True))
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance("0") * 50)

    def accept(self) -> None:
        text = self.text.text()
        super().accept()
        if text != self._shown:
            self._opener.set_size(text)

    def _check(self, text: str) -> None:
        try:
            self.go.setEnabled(text.strip() in ("", self._shown) or bool(parse_scale(text)))
        except InputError:
            self.go.setEnabled(False)
