"""The views, the zoom, the plane on show, and the look of the window."""

from functools import partial

from PySide6.QtWidgets import QWidget

from ...state.panes import contents_of_view
from ...state.views import VIEWS
from ..commands import Commands
from ..compare.panel import ComparePanel
from ..hub import Hub
from ..panes.grid import PaneGrid
from ..widgets.theme import THEMES, ThemeSwitch
from .menu import Menu

_MOVES = (
    ("Next Plane", "PgDown; .", 1, False),
    ("Previous Plane", "PgUp; ,", -1, False),
    ("Next Frame", "Shift+PgDown; >", 1, True),
    ("Previous Frame", "Shift+PgUp; <", -1, True),
)


class ViewMenu(Menu):
    def __init__(
        self,
        window: QWidget,
        hub: Hub,
        commands: Commands,
        grid: PaneGrid,
        panel: ComparePanel,
        theme: ThemeSwitch,
    ) -> None:
        super().__init__("&View", window, hub, commands)
        for name, view in VIEWS.items():
            self.add(
                view.title,
                partial(self._toggle_view, name),
                when=partial(self._is_available, name),
                checked=partial(self._is_ticked, name),
                hint=view.summary,
            )
        self.addSeparator()
        self._add_zooming(grid)
        self.addSeparator()
        self._add_planes()
        self.addSeparator()
        hint = "The table of runs, with figures and plots"
        self.add(
            "&Compare", panel.toggle, "Ctrl+T", self._has_image, checked=panel.is_open, hint=hint
        )
        themes = self.addMenu("&Theme")
        for name in THEMES:
            chosen = partial(theme.is_chosen, name)
            commands.add(themes, f"&{name}", partial(theme.choose, name), checked=chosen)

    def _add_zooming(self, grid: PaneGrid) -> None:
        camera, display = self._session.camera, self._session.display
        add = partial(self.add, when=self._has_image)
        add("Zoom &In", partial(camera.zoom_by, 1.5), "Ctrl++; Ctrl+=")
        add("Zoom &Out", partial(camera.zoom_by, 1 / 1.5), "Ctrl+-")
        add("&Fit to Window", camera.fit, "Ctrl+0")
        add("&Actual Size", camera.show_actual_size, "Ctrl+1")
        add("&Enlarge Pane", lambda: grid.current.enlarge(), checked=lambda: display.enlarged)

    def _add_planes(self) -> None:
        sections = self._session.sections
        self.add(
            "&Side Views",
            self._toggle_sides,
            "Ctrl+3",
            lambda: sections.position,
            checked=lambda: sections.sides,
        )
        for text, keys, steps, in_time in _MOVES:
            self.add(text, partial(self._hub.step, steps, in_time), keys, self._has_planes)

    def _toggle_view(self, view: str) -> None:
        self._session.display.views ^= {view}

    def _toggle_sides(self) -> None:
        self._session.sections.sides = not self._session.sections.sides

    def _is_ticked(self, view: str) -> bool:
        return view in self._session.display.views

    def _is_available(self, view: str) -> bool:
        return self._is_ticked(view) or bool(contents_of_view(self._session, view))

    def _has_planes(self) -> bool:
        return self._has_image() and self._document.image.planes > 1
