"""Above the panes: the row of views, the options of those that are ticked, and advice."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QToolBar, QVBoxLayout, QWidget

from peanoseg.core.internal import MODELS
from peanoseg.resources import SAMPLES

from ...state.run_status import comparable_runs, reference_run
from ...state.views import VIEWS
from ..commands import Commands
from ..hub import Hub
from ..widgets.controls import choice, label, row, set_items, slider

_ADVICE = {sample.image: sample.advice for sample in SAMPLES.values()}


class ViewBar(QWidget):
    """Each ticked view gives a pane to every run that has it."""

    def __init__(self, hub: Hub, commands: Commands) -> None:
        super().__init__()
        self._hub, display = hub, hub.session.display
        chips = QToolBar()
        for view in VIEWS.values():
            chips.addAction(commands[view.title])
            chip = chips.widgetForAction(commands[view.title])
            chip.setObjectName("chip")
            chip.setFocusPolicy(Qt.FocusPolicy.TabFocus)

        self.opacity = slider(0, 100, round(display.opacity * 100), "Overlay opacity")
        self.opacity.setFixedWidth(140)
        self.opacity.valueChanged.connect(lambda value: self._set("opacity", value / 100))
        self.probable_class, self.reference = choice(), choice()
        self.probable_class.activated.connect(lambda index: self._set("probable_class", index))
        self.reference.textActivated.connect(lambda name: self._set("reference", name))
        self._options = {
            "overlay": row(label("Overlay opacity"), self.opacity),
            "probability": row(label("Probability of"), self.probable_class),
            "disagreement": row(label("Disagreement with"), self.reference),
        }
        options = QHBoxLayout()
        options.setContentsMargins(10, 0, 0, 0)
        options.setSpacing(18)
        for widget in self._options.values():
            options.addWidget(widget)
        options.addStretch(1)
        self.advice = label(wrap=True)
        self.advice.setObjectName("advice")

        layout = QVBoxLayout(self)
        layout.setContentsMargins(2, 2, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(chips)
        layout.addLayout(options)
        layout.addWidget(self.advice)
        hub.changed.connect(self._refresh)

    def _set(self, name: str, value: object) -> None:
        setattr(self._hub.session.display, name, value)
        self._hub.update()

    def _refresh(self) -> None:
        session = self._hub.session
        display = session.display
        if session.drawing:
            return
        self.setVisible(bool(session.runs or session.requests))
        path = session.document and session.document.image.path
        published = any(MODELS[name].compared for name in session.models - {"auto"})
        self.advice.setText(_ADVICE.get(path, "") if path and published else "")
        self.advice.setVisible(bool(self.advice.text()))
        for view, widget in self._options.items():
            widget.setVisible(view in display.views)
        classes = max((run.settings.classes for run in session.runs), default=2)
        set_items(self.probable_class, session.legend.filled(classes).names, session.probable_class)
        names = list(comparable_runs(session))
        reference = reference_run(session)
        set_items(self.reference, names, names.index(reference[0]) if reference else -1)
