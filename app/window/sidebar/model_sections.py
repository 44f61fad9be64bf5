"""Which models to run, and with what options."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QSpinBox

from peanoseg.core import Settings
from peanoseg.core.internal import (
    DECODINGS,
    ESTIMATORS,
    FITTINGS,
    MAX_REGIMES,
    MAX_SCANS,
    MODELS,
    NOISES,
)

from ..commands import Commands
from ..hub import Hub
from ..widgets.controls import Section, action_button, choice, row, show_value, spin, tick

_DEFAULT_NOISE = "Auto chooses; the other chains take every class as equally noisy"
_DEFAULT_LIGHTING = "Left to the model; a chain corrects only when its noise is Auto"


def _setter(hub: Hub, name: str) -> Callable[[Any], None]:
    def assign(value: Any) -> None:
        if value != getattr(hub.session.settings, name):
            # Other settings number the alternatives anew.
            hub.session.settings = replace(hub.session.settings, alternative=0, **{name: value})
            hub.update()

    return assign


def _number(hub: Hub, name: str, widget: QSpinBox) -> QSpinBox:
    """Tie `widget` to a setting. Its special word, if it has one, stands for None."""
    assign = _setter(hub, name)
    unset = widget.minimum() if widget.specialValueText() else None
    widget.valueChanged.connect(lambda value: assign(None if value == unset else value))

    def refresh() -> None:
        value = getattr(hub.session.settings, name)
        show_value(widget, widget.minimum() if value is None else value)

    hub.changed.connect(refresh)
    widget.setObjectName(name)
    return widget


def _option(hub: Hub, name: str, widget: QComboBox) -> QComboBox:
    assign = _setter(hub, name)
    values = [widget.itemData(index) for index in range(widget.count())]
    widget.currentIndexChanged.connect(lambda index: assign(values[index]))
    hub.changed.connect(
        lambda: widget.setCurrentIndex(values.index(getattr(hub.session.settings, name)))
    )
    widget.setObjectName(name)
    return widget


class ModelSection(Section):
    """A tick box for each of `MODELS`, and the number of regimes."""

    def __init__(self, hub: Hub, commands: Commands) -> None:
        super().__init__("Models", unfolded=True)
        self._hub = hub
        self.boxes: dict[str, QCheckBox] = {}
        grid = QGridLayout()
        for index, (name, model) in enumerate(MODELS.items()):
            needs = " Needs painted strokes." if model.needs_strokes else ""
            box = self.boxes[name] = tick(model.title, model.summary + needs)
            box.toggled.connect(partial(self._tick, name))
            grid.addWidget(box, *divmod(index, 2))
        hint = "How many kinds of area, from calm to busy, the SHMC and SHEMC tell apart"
        self.regimes = _number(hub, "regimes", spin(1, MAX_REGIMES, 0, hint, unset="Best"))
        self.form.addRow(grid)
        self.form.addRow("Regimes (M)", self.regimes)
        self.form.addRow(row(action_button(commands["Keep These Results"])))
        hub.changed.connect(self._refresh)

    def _tick(self, name: str, ticked: bool) -> None:
        models = self._hub.session.models
        if ticked != (name in models):
            models ^= {name}
            self._hub.update()

    def _refresh(self) -> None:
        for name, box in self.boxes.items():
            box.setChecked(name in self._hub.session.models)
        ticked = (MODELS[name] for name in self._hub.session.models)
        self.regimes.setEnabled(any("regimes" in model.own_settings for model in ticked))


class OptionSection(Section):
    """The rest of `Settings`, which few images need."""

    def __init__(self, hub: Hub) -> None:
        super().__init__("Noise and fitting")
        self._session = hub.session
        laws = [(name.capitalize(), name, summary) for name, summary in NOISES.items()]
        noise = choice(
            [("Default", None, _DEFAULT_NOISE), *laws], "How noise relates to the classes"
        )
        lighting = choice(
            [("Default", None, _DEFAULT_LIGHTING), ("Correct", True, ""), ("Leave", False, "")],
            "Whether to correct smooth, uneven lighting",
        )
        outliers = choice(
            [("Allow for", True, ""), ("None", False, "")],
            "Whether some stray pixels, such as hot ones, may belong to no class",
        )
        margins = choice(
            [("Leave out", False, ""), ("Keep", True, "")],
            "Whether frames, constant padding and data bars count as part of the image",
        )
        scans = spin(1, MAX_SCANS, 0, "More scans remove blocky edges", unset="Default")
        estimator = choice(
            [(title.partition(",")[0], name, title) for name, title in ESTIMATORS.items()],
            "How the models that need strokes learn from them",
        )
        fitting, decoding = (
            choice([(name.upper(), name, summary) for name, summary in table.items()], hint)
            for table, hint in (
                (FITTINGS, "How the chain models, but not Auto, estimate their parameters"),
                (DECODINGS, "How the chain models, but not Auto, choose the labels"),
            )
        )
        iterations = spin(1, 100_000, Settings.max_iterations, "The most iterations of a fit")
        seed = spin(0, 2**31 - 1, Settings.seed, "The same seed gives the same labels")
        for text, widget in (
            ("Noise", _option(hub, "noise", noise)),
            ("Lighting", _option(hub, "lighting", lighting)),
            ("Outliers", _option(hub, "outliers", outliers)),
            ("Margins", _option(hub, "keep_margins", margins)),
            ("Scans", _number(hub, "scans", scans)),
            ("Fitting", _option(hub, "fitting", fitting)),
            ("Decoding", _option(hub, "decoding", decoding)),
            ("Estimator", _option(hub, "estimator", estimator)),
            ("Iterations", _number(hub, "max_iterations", iterations)),
            ("Seed", _number(hub, "seed", seed)),
        ):
            self.form.addRow(text, widget)
        hub.changed.connect(self._refresh)

    def _refresh(self) -> None:
        """Options outlast the image, so the folded section must show that some are set."""
        settings = self._session.settings
        elsewhere = ("classes", "auto_classes", "regimes", "alternative")
        plain = settings == Settings(**{name: getattr(settings, name) for name in elsewhere})
        self.heading.setText(self.objectName() + ("" if plain else " (changed)"))
