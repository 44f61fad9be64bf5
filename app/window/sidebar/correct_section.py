"""Touch-ups, merged classes, and the region to which the work is limited."""

from functools import partial

from PySide6.QtWidgets import QMenu, QPushButton

from ..commands import Commands
from ..hub import Hub
from ..widgets.controls import action_button, choice, label, literal, row, set_items, swatch, tip
from .tool_section import ToolSection


class CorrectSection(ToolSection):
    """Nothing here but the region makes a run out of date."""

    def __init__(self, hub: Hub, commands: Commands) -> None:
        super().__init__("Correct", hub, commands, "touch", ["correct", "limit"])
        self.label = choice(hint="The class that Touch Up and Fill give. Keys 0 to 9 pick it too")
        self.label.activated.connect(self._pick)
        self.merge = QPushButton("Merge")
        self.merge.setToolTip(tip("Make two classes one"))
        self.merges = QMenu(self)
        self.merges.aboutToShow.connect(self._list_merges)
        self.merge.setMenu(self.merges)
        commands["Remove Region"].setIconText("None")
        limits = self.tools_for("limit")
        self.form.addRow(self.tools_for("correct"))
        self.form.addRow(row(self.label, self.brush_width))
        self.form.addRow(row(self.merge, *(action_button(commands[n]) for n in ("Undo", "Redo"))))
        self.form.addRow(label("Work only in a region:", faint=True))
        self.form.addRow(row(limits, action_button(commands["Remove Region"])))

    def _pick(self, label: int) -> None:
        self._brush.take(self._brush.tool if self._brush.tool == "fill" else "touch")
        self._brush.label = label
        self._hub.update()

    def _list_merges(self) -> None:
        session = self._hub.session
        names = [literal(name) for name in session.legend.filled(session.settings.classes).names]
        merged = session.steps.now.within(len(names)).merged
        left = sorted({*range(len(names))} - {one for one, _ in merged})
        self.merges.clear()
        for one in left if len(left) > 1 else ():
            into = self.merges.addMenu(f"{names[one]} into")
            for to in (to for to in left if to != one):
                into.addAction(names[to], partial(self._set_merged, (*merged, (one, to))))
        for one, to in merged:
            others = tuple(pair for pair in merged if pair != (one, to))
            self.merges.addAction(
                f"Take {names[one]} out of {names[to]}", partial(self._set_merged, others)
            )

    def _set_merged(self, merged: tuple[tuple[int, int], ...]) -> None:
        self._hub.session.steps.change(merged=merged)
        self._hub.update()

    def _refresh(self) -> None:
        super()._refresh()
        legend = self._hub.session.legend.filled(self._hub.session.settings.classes)
        self.merge.setEnabled(not self._hub.session.out_of_core)
        set_items(self.label, legend.names, self._brush.label)
        for number, colour in enumerate(legend.colours):
            self.label.setItemIcon(number, swatch(colour))
