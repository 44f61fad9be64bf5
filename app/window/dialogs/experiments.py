"""Dialogs that make an image whose truth is known."""

from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from peanoseg.core import SETS
from peanoseg.core.internal import MAX_NOISE_LEVEL, NOISE_KINDS

from ...state.document import Document, from_set, with_noise
from ..files.opener import Opener
from ..widgets.controls import choice, label, spin, tip
from ..widgets.forms import FormDialog

_MOST_SEED = 2**31 - 1


class NoiseDialog(FormDialog):
    """Adds noise to a clean class image, which becomes the truth."""

    def __init__(self, parent: QWidget, opener: Opener, clean: Document) -> None:
        super().__init__(parent, "Add Noise", "Add Noise")
        self._opener, self._clean = opener, clean
        self.kind = choice((name.capitalize(), name, text) for name, text in NOISE_KINDS.items())
        self.level = QDoubleSpinBox(maximum=MAX_NOISE_LEVEL, singleStep=0.1, value=0.5)
        self.level.setToolTip(tip("The noise's standard deviation, in steps between classes"))
        self.seed = spin(0, _MOST_SEED, 0, "The same seed gives the same noise")
        source = "This image must be a clean map of classes, and becomes the truth."
        if clean.truth is not None:
            source = "The noise is laid over this image’s truth."
        self.form.addRow(label(source, wrap=True))
        self.form.addRow("&Kind", self.kind)
        self.form.addRow("&Level", self.level)
        self.form.addRow("", label("The paper uses 0.5 and 1.", faint=True))
        self.form.addRow("&Seed", self.seed)

    def accept(self) -> None:
        clean, kind = self._clean, self.kind.currentData()
        level, seed = self.level.value(), self.seed.value()
        super().accept()
        self._opener.open("Adding noise", lambda: with_noise(clean, kind, level, seed))


class SetDialog(FormDialog):
    """Samples one of the sets of Boudaren et al. as a 64 × 64 image."""

    def __init__(self, parent: QWidget, opener: Opener) -> None:
        super().__init__(parent, "Sample a Set", "Sample")
        self._opener = opener
        self.name = choice(
            (f"{name}: {known.description}", name, "") for name, known in SETS.items()
        )
        self.name.setMinimumContentsLength(36)
        self.seed = spin(0, _MOST_SEED, 0, "The same seed gives the same sample")
        self.form.addRow(
            label("δ is the chance that a pixel keeps the class of the one before it.")
        )
        self.form.addRow("S&et", self.name)
        self.form.addRow("&Seed", self.seed)

    def accept(self) -> None:
        name, seed = self.name.currentData(), self.seed.value()
        super().accept()
        self._opener.open("Sampling", lambda: from_set(name, seed))
