"""The menus that hold tools for the mouse."""

from functools import partial

from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QWidget

from peanoseg.core.internal import NO_LABEL

from ...state.tools import TOOLS
from ..commands import Commands
from ..compare.panel import ComparePanel
from ..files.opener import Opener
from ..files.strokes import load_strokes, save_strokes
from ..hub import Hub
from .menu import Menu


class _ToolMenu(Menu):
    def _add_tools(self, job: str) -> None:
        for name, tool in TOOLS.items():
            if tool.job == job:
                self.add(
                    f"&{tool.title}",
                    partial(self._session.brush.take, name),
                    tool.key,
                    self._has_image,
                    checked=partial(self._is_active, name),
                    hint=tool.hint,
                )

    def _is_active(self, tool: str) -> bool:
        return self._session.brush.tool == tool


class PaintMenu(_ToolMenu):
    def __init__(self, window: QWidget, hub: Hub, commands: Commands) -> None:
        super().__init__("&Paint", window, hub, commands)
        session, brush = hub.session, hub.session.brush
        self._add_tools("paint")
        self.add("Larger Brush", partial(brush.resize, 1), "]", self._has_image)
        self.add("Smaller Brush", partial(brush.resize, -1), "[", self._has_image)
        for label in range(10):
            QShortcut(str(label), window).activated.connect(partial(self._pick, label))
        self.addSeparator()
        self.add(
            "&Live Update",
            self._toggle_live,
            "L",
            self._has_image,
            checked=lambda: brush.live,
            hint="Run the selected model again after each stroke",
        )
        self.addSeparator()
        self.add("&Save Strokes…", partial(save_strokes, window, hub), when=self._has_strokes)
        self.add(
            "L&oad Strokes…",
            partial(load_strokes, window, hub),
            when=lambda: self._has_image() and not session.out_of_core,
        )
        self.add("&Clear Strokes", self._clear, when=self._has_strokes, hint="On every plane")

    def _has_strokes(self) -> bool:
        return bool(self._session.strokes)

    def _pick(self, label: int) -> None:
        if self._has_image() and label < self._session.settings.classes:
            self._session.brush.pick(label)
            self._hub.update()

    def _toggle_live(self) -> None:
        self._session.brush.live = not self._session.brush.live
        if not self._session.painting.empty:
            self._hub.strokes_changed()

    def _clear(self) -> None:
        for painting in self._session.paintings.values():
            painting.replace(NO_LABEL)
        self._hub.strokes_changed()


class CorrectMenu(_ToolMenu):
    def __init__(
        self, window: QWidget, hub: Hub, commands: Commands, opener: Opener, panel: ComparePanel
    ) -> None:
        super().__init__("&Correct", window, hub, commands)
        self._add_tools("correct")
        self.add(
            "&Clear Touch-ups",
            hub.session.clear_touch_ups,
            when=lambda: hub.session.edits.touch_ups,
            hint="On every plane",
        )
        self.addSeparator()
        self._add_tools("limit")
        self.add(
            "Remove Re&gion",
            partial(opener.set_region, None),
            when=lambda: self._has_image() and self._document.region is not None,
            hint="Work on the whole image again",
        )
        self.addSeparator()
        hint = "List the selected run's objects, with their sizes"
        self.add("Count &Objects", panel.count_objects, "Ctrl+N", self._has_run, hint=hint)
