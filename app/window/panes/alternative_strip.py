"""Under the panes: thumbnails of Auto's other answers, any of which one click adopts."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QToolButton, QWidget

from peanoseg.core.internal import MAX_ALTERNATIVE, colour_labels

from ...jobs import Preview
from ..drawing.qimages import to_qt
from ..hub import Hub
from ..widgets.controls import label, tip

_SIDE = 56
_ROOMY = 800  # a lower window has no room for both the thumbnails and the tables


class AlternativeStrip(QWidget):
    """Takes its room as soon as the search begins, so that the panes move only once."""

    def __init__(self, hub: Hub, panel_is_open: Callable[[], bool]) -> None:
        super().__init__()
        self._hub, self._panel_is_open = hub, panel_is_open
        self._drawn: dict[QToolButton, tuple[object, tuple[str, ...]]] = {}
        self.caption = label(faint=True)
        self.buttons = [QToolButton() for _ in range(MAX_ALTERNATIVE + 1)]
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 2, 6, 2)
        layout.addWidget(self.caption)
        for number, button in enumerate(self.buttons):
            button.setObjectName("answer")
            button.setCheckable(True)
            button.setIconSize(QSize(_SIDE, _SIDE))
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
            button.setMaximumWidth(3 * _SIDE)
            button.clicked.connect(partial(self._adopt, number))
            layout.addWidget(button, 1)
        layout.addStretch()
        self.setFixedHeight(_SIDE + 2 * self.fontMetrics().height() + 22)
        hub.changed.connect(self._refresh)

    def _adopt(self, number: int) -> None:
        self._hub.began.emit()
        self._hub.runner.adopt(number)
        self._hub.update()

    def _refresh(self) -> None:
        session = self._hub.session
        cramped = self._panel_is_open() and self.window().height() < _ROOMY
        found = self._hub.alternatives.current
        self.setVisible(found is not None and not cramped)
        if found is None or session.drawing:
            return
        alone = found.complete and len(found.answers) == 1
        self.caption.setText(
            "Auto finds no\nother answer" if alone else "Auto’s answers:\nclick to adopt"
        )
        colours = session.legend.filled(found.settings.classes).colours
        for number, button in enumerate(self.buttons):
            button.setVisible(number < len(found.answers))
            button.setChecked(number == session.settings.alternative)
            if number < len(found.answers):
                self._show(button, found.answers[number], colours)

    def _show(self, button: QToolButton, answer: Preview, colours: tuple[str, ...]) -> None:
        if self._drawn.get(button) == (drawn := (answer.model, colours)):
            return
        self._drawn[button] = drawn
        side = round(_SIDE * self.devicePixelRatioF())
        step = math.ceil(max(answer.labels.shape) / side / 4)
        picture = QPixmap(
            to_qt(colour_labels(np.ascontiguousarray(answer.labels[::step, ::step]), colours))
        )
        smooth = Qt.TransformationMode.SmoothTransformation
        button.setIcon(
            QIcon(picture.scaled(side, side, Qt.AspectRatioMode.KeepAspectRatio, smooth))
        )
        number, words = answer.model.settings.alternative, answer.model.description
        button.setText("\n".join(words.split(", ")[:2]) if number else "First answer\n")
        button.setToolTip(tip(f"Alternative {number}: {words}" if number else words))
