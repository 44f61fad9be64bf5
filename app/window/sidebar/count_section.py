"""Which class holds the objects, and how they are cleaned up."""

from dataclasses import replace
from functools import partial

from peanoseg.core import Steps

from ..hub import Hub
from ..widgets.controls import Section, choice, set_items, show_value, spin, tick

_SWITCHES = {
    "split": ("Split touching objects", "Untick for networks of pores or membranes"),
    "fill_holes": ("Fill holes", "What an object encloses joins it"),
    "clear_border": (
        "Leave out those on the border",
        "Objects that the edge or the mask cuts count neither as objects nor in the fractions",
    ),
}


class CountSection(Section):
    """The session's steps. A batch repeats them, but another image starts without them."""

    def __init__(self, hub: Hub) -> None:
        super().__init__("Clean up and count")
        self._hub = hub
        self.of_class = choice(hint="The class that holds the objects")
        self.of_class.activated.connect(lambda at: self._set("of_class", at - 1 if at else None))
        self.smallest = spin(
            1,
            10**9,
            0,
            "Objects of fewer pixels join the class around them. Auto only leaves specks uncounted",
            unset="Auto",
        )
        self.smallest.setSuffix(" px")
        self.smallest.setKeyboardTracking(False)
        self.smallest.valueChanged.connect(partial(self._set, "smallest"))
        self.switches = {name: tick(*words) for name, words in _SWITCHES.items()}
        self.form.addRow("Objects", self.of_class)
        self.form.addRow("Smallest", self.smallest)
        for name, box in self.switches.items():
            box.toggled.connect(partial(self._set, name))
            self.form.addRow(box)
        hub.changed.connect(self._refresh)

    def _set(self, name: str, value: object) -> None:
        if value != getattr(self._hub.session.steps.now, name):
            self._hub.session.steps.change(**{name: value})
            self._hub.update()

    def _refresh(self) -> None:
        session, run = self._hub.session, self._hub.session.selected
        names = session.legend.filled(session.settings.classes).names
        steps = session.steps.now.within(len(names))
        guess = run.guesses.get(steps.merged) if run else None
        first = "Guess" if guess is None or guess >= len(names) else f"Guess: {names[guess]}"
        set_items(
            self.of_class, [first, *names], 0 if steps.of_class is None else steps.of_class + 1
        )
        show_value(self.smallest, steps.smallest)
        for name, box in self.switches.items():
            box.setChecked(getattr(steps, name))
        for widget in (self.smallest, self.switches["fill_holes"], self.switches["clear_border"]):
            widget.setEnabled(not session.out_of_core)
        plain = replace(steps, merged=()) == Steps()
        self.heading.setText(self.objectName() + ("" if plain else " (changed)"))
