"""The contrast with which the image is shown. It changes no result."""

from PySide6.QtCore import QLocale
from PySide6.QtGui import QDoubleValidator
from PySide6.QtWidgets import QLineEdit

from ..hub import Hub
from ..widgets.controls import Section, button, row, slider

_NOTCHES = 400


class ContrastSection(Section):
    """A slider and a number for black, and for white."""

    def __init__(self, hub: Hub) -> None:
        super().__init__("Contrast")
        self._hub = hub
        self.sliders = [slider(0, _NOTCHES, 0, name) for name in ("Black", "White")]
        self.numbers = [QLineEdit(), QLineEdit()]
        validator = QDoubleValidator(self)
        locale = QLocale.c()
        locale.setNumberOptions(QLocale.NumberOption.RejectGroupSeparator)
        validator.setLocale(locale)
        for end, (bar, text) in enumerate(zip(self.sliders, self.numbers, strict=True)):
            text.setAccessibleName(bar.accessibleName())
            text.setValidator(validator)
            text.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 9)
            text.editingFinished.connect(lambda end=end: self._type(end))
            bar.valueChanged.connect(lambda step, end=end: self._slide(end, step))
            self.form.addRow(bar.accessibleName(), row(bar, text))
        self.automatic = button("Automatic", lambda: self._set(None), "Suit the image's values")
        self.form.addRow(self.automatic)
        hub.changed.connect(self._refresh)

    def _range(self) -> tuple[float, float]:
        """The value at the sliders' left end, and that of one step."""
        document = self._hub.session.document
        low, high = document.levels if document else (0, 1)
        return low - (high - low) / 2, 2 * (high - low) / _NOTCHES

    def _levels(self) -> tuple[float, float]:
        session = self._hub.session
        return session.display.levels or (session.document.levels if session.document else (0, 1))

    def _slide(self, end: int, step: int) -> None:
        first, size = self._range()
        self._move(end, first + step * size)

    def _type(self, end: int) -> None:
        if self.numbers[end].isModified():
            self.numbers[end].setModified(False)
            self._move(end, float(self.numbers[end].text()))

    def _move(self, end: int, value: float) -> None:
        (low, high), gap = self._levels(), self._range()[1] / 100
        self._set((min(low, value - gap), value) if end else (value, max(high, value + gap)))

    def _set(self, levels: tuple[float, float] | None) -> None:
        self._hub.session.display.levels = levels
        self._hub.update()

    def _refresh(self) -> None:
        first, size = self._range()
        for bar, text, level in zip(self.sliders, self.numbers, self._levels(), strict=True):
            bar.blockSignals(True)
            bar.setValue(round(min(max((level - first) / size, 0), _NOTCHES)))
            bar.blockSignals(False)
            if not text.isModified():
                text.setText(f"{level:.5g}")
        self.automatic.setEnabled(self._hub.session.display.levels is not None)
