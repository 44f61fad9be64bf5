"""A part of the sidebar that holds tools for the mouse."""

from collections.abc import Collection

from PySide6.QtWidgets import QWidget

from ...state.tools import MAX_BRUSH_WIDTH, TOOLS
from ..commands import Commands
from ..hub import Hub
from ..widgets.controls import Section, action_button, row, show_value, spin


class ToolSection(Section):
    """Unfolding it takes up its `first` tool, and folding it puts down any for its `jobs`."""

    def __init__(
        self, title: str, hub: Hub, commands: Commands, first: str, jobs: Collection[str]
    ) -> None:
        super().__init__(title)
        self._hub, self._brush, self._commands = hub, hub.session.brush, commands
        self._first, self._tool = first, self._brush.tool
        self._own = {name for name, tool in TOOLS.items() if tool.job in jobs} - {"pan"}
        self.brush_width = spin(1, MAX_BRUSH_WIDTH, self._brush.width, "[ and ] change it too")
        self.brush_width.setSuffix(" px")
        self.brush_width.valueChanged.connect(lambda width: setattr(self._brush, "width", width))
        self.heading.toggled.connect(self._take_up)
        hub.changed.connect(self._refresh)

    def tools_for(self, job: str) -> QWidget:
        """A row of buttons."""
        titles = (tool.title for tool in TOOLS.values() if tool.job == job)
        return row(*(action_button(self._commands[title]) for title in titles))

    def _take_up(self, unfolded: bool) -> None:
        if unfolded != (self._brush.tool in self._own):
            self._brush.take(self._first if unfolded else "pan")
            self._hub.update()

    def _refresh(self) -> None:
        show_value(self.brush_width, self._brush.width)
        taken, self._tool = self._tool != self._brush.tool, self._brush.tool
        if taken and self._tool in self._own:
            self.heading.setChecked(True)
