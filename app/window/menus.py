"""The menu bar, which defines every command and its shortcut."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QMenu

from peanoseg.core.internal import NO_LABEL
from peanoseg.resources import SAMPLES

from ..state.document import Document, with_mask, with_truth
from ..state.panes import contents_of_view
from ..state.runs import Run
from ..state.tools import TOOLS
from ..state.views import VIEWS
from .dialogs.about import show_about, show_gestures
from .dialogs.batch import BatchDialog
from .dialogs.experiments import NoiseDialog, SetDialog
from .dialogs.export import ExportDialog
from .dialogs.guide import Guide
from .widgets.controls import literal
from .widgets.locations import recent_files
from .widgets.prompts import ask_for_folder, show_dialog
from .widgets.theme import THEMES

if TYPE_CHECKING:
    from .main_window import MainWindow

Key = QKeySequence.StandardKey

_STEPS = (
    ("Next Plane", "PgDown; .", 1, False),
    ("Previous Plane", "PgUp; ,", -1, False),
    ("Next Frame", "Shift+PgDown; >", 1, True),
    ("Previous Frame", "Shift+PgUp; <", -1, True),
)


class Menus:
    """One method a menu."""

    def __init__(self, window: "MainWindow") -> None:
        self._window, self._hub, self._session = window, window.hub, window.hub.session
        self._add = window.commands.add
        bar = window.menuBar()
        self._file(bar.addMenu("&File"))
        self._edit(bar.addMenu("&Edit"))
        self._run(bar.addMenu("&Run"))
        self._paint(bar.addMenu("&Paint"))
        self._correct(bar.addMenu("&Correct"))
        self._view(bar.addMenu("&View"))
        self._experiment(bar.addMenu("E&xperiment"))
        menu = bar.addMenu("&Help")
        self._add(menu, "&Guide", lambda: Guide(window).show(), Key.HelpContents)
        self._add(menu, "&Mouse and Keys", partial(show_gestures, window))
        self._add(menu, "&About peanoseg", partial(show_about, window))

    def _file(self, menu: QMenu) -> None:
        window, session, opener, add = self._window, self._session, self._window.opener, self._add
        add(menu, "&Open…", opener.choose_any, Key.Open)
        add(
            menu,
            "Open &Folder as Volume…",
            partial(ask_for_folder, window, "Open Folder as Volume", opener.open_path),
            "Ctrl+Shift+O",
            hint="Numbered slices, a DICOM series or a Zarr store",
        )
        recent = menu.addMenu("Open &Recent")
        recent.aboutToShow.connect(partial(self._list_recent, recent))
        samples = menu.addMenu("Open &Sample")
        for name, sample in SAMPLES.items():
            add(samples, sample.title, partial(opener.open_sample, name), hint=sample.description)
        menu.addSeparator()
        hint = "Keep the strokes, corrections, settings and runs, to go on another day"
        add(menu, "Save &Project", window.projects.save, Key.Save, self._has_image, hint=hint)
        add(menu, "Save Project &As…", window.projects.save_as, "Ctrl+Shift+S", self._has_image)
        menu.addSeparator()
        for kind, attach, hint in (
            ("Truth", with_truth, "The known classes, to measure errors against"),
            ("Mask", with_mask, "An image that is white where pixels count"),
        ):
            choose = partial(opener.choose, f"Load {kind}", partial(opener.attach, attach))
            add(menu, f"Load &{kind}…", choose, when=self._has_image, hint=hint)
            add(
                menu,
                f"Remove {kind}",
                partial(opener.attach, attach, None),
                when=partial(self._has, kind.lower()),
            )
        menu.addSeparator()
        add(
            menu,
            "&Export…",
            lambda: show_dialog(ExportDialog(window, self._hub)),
            "Ctrl+E",
            lambda: session.runs,
            hint="Write labels, maps, reports and a comparison figure",
        )
        hint = "Segment a folder of images with the selected run's model"
        add(menu, "&Batch…", self._batch, "Ctrl+B", self._has_run, hint=hint)
        add(
            menu,
            "Save &Image…",
            lambda: window.reuse.save_image(self._document),
            when=lambda: session.document and not session.document.image.path,
            hint="Keep a pasted, noised or sampled image",
        )
        menu.addSeparator()
        add(menu, "&Quit", window.close, "Ctrl+Q")

    def _edit(self, menu: QMenu) -> None:
        window, session, add = self._window, self._session, self._add
        add(menu, "&Undo", self._hub.undo, Key.Undo, session.to_undo)
        redo, can_redo = partial(self._hub.undo, True), partial(session.to_undo, True)
        add(menu, "&Redo", redo, "Ctrl+Shift+Z; Ctrl+Y", can_redo)
        menu.addSeparator()
        reuse, clipboard = window.reuse, QApplication.clipboard()
        add(
            menu,
            "&Copy Picture",
            lambda: reuse.copy_picture(window.grid.current.content),
            Key.Copy,
            self._has_image,
        )
        add(menu, "&Paste Image", lambda: window.opener.open_data(clipboard.mimeData()), Key.Paste)
        menu.addSeparator()
        for text, python in (("Copy as Co&mmand", False), ("Copy as P&ython", True)):
            copy = partial(lambda python: reuse.copy_text(self._selected, python), python)
            add(menu, text, copy, when=self._has_run, hint="Text that repeats the selected run")

    def _run(self, menu: QMenu) -> None:
        hub, session, reuse, add = self._hub, self._session, self._window.reuse, self._add
        hint = "Run the ticked models"
        add(menu, "&Segment", hub.segment, "Ctrl+Return; F5", self._has_image, hint=hint)
        add(menu, "&Cancel", hub.cancel, "Esc", lambda: any(t.lane for t in hub.tasks.active))
        menu.addSeparator()
        add(
            menu,
            "&Keep These Results",
            session.keep_all,
            "Ctrl+K",
            lambda: not all(run.kept for run in session.runs),
            hint="Keep them beside the next ones, to compare settings",
        )
        add(menu, "&Remove Run", lambda: session.remove(self._selected), Key.Delete, self._has_run)
        menu.addSeparator()
        add(menu, "Save &Model…", lambda: reuse.save_model(self._selected), when=self._has_run)
        add(menu, "&Apply Saved Model…", reuse.apply_saved_model, when=self._has_image)
        add(
            menu,
            "Apply Selected Run’s Model &Here",
            lambda: hub.runner.apply(self._selected.result.model, None),
            "Ctrl+Shift+Return",
            lambda: session.selected and session.flaw(session.selected),
            hint="Segment this image without fitting again",
        )

    def _paint(self, menu: QMenu) -> None:
        session, brush, strokes = self._session, self._session.brush, self._window.strokes
        add = partial(self._add, menu, when=self._has_image)
        self._tools(menu, "paint")
        add("Larger Brush", partial(brush.resize, 1), "]")
        add("Smaller Brush", partial(brush.resize, -1), "[")
        for label in range(10):
            QShortcut(str(label), self._window).activated.connect(partial(self._pick, label))
        menu.addSeparator()
        hint = "Run the selected model again after each stroke"
        add("&Live Update", self._toggle_live, "L", checked=lambda: brush.live, hint=hint)
        menu.addSeparator()
        add("&Save Strokes…", strokes.save, when=lambda: session.strokes)
        add(
            "L&oad Strokes…",
            strokes.load,
            when=lambda: session.document and not session.out_of_core,
        )
        add(
            "&Clear Strokes",
            self._clear_strokes,
            when=lambda: session.strokes,
            hint="On every plane",
        )

    def _correct(self, menu: QMenu) -> None:
        session, window, add = self._session, self._window, partial(self._add, menu)
        self._tools(menu, "correct")
        add(
            "&Clear Touch-ups",
            self._clear_touch_ups,
            when=lambda: session.edits.touch_ups,
            hint="On every plane",
        )
        menu.addSeparator()
        self._tools(menu, "limit")
        add(
            "Remove Re&gion",
            partial(window.opener.set_region, None),
            when=partial(self._has, "region"),
            hint="Work on the whole image again",
        )
        menu.addSeparator()
        hint = "List the selected run's objects, with their sizes"
        add("Count &Objects", window.count, "Ctrl+N", self._has_run, hint=hint)

    def _tools(self, menu: QMenu, job: str) -> None:
        brush = self._session.brush
        for name, tool in TOOLS.items():
            if tool.job == job:
                held = partial(lambda name: brush.tool == name, name)
                take = partial(brush.take, name)
                self._add(
                    menu,
                    f"&{tool.title}",
                    take,
                    tool.key,
                    self._has_image,
                    checked=held,
                    hint=tool.hint,
                )

    def _view(self, menu: QMenu) -> None:
        window, session, camera = self._window, self._session, self._session.camera
        add = partial(self._add, menu, when=self._has_image)
        for name, view in VIEWS.items():
            add(
                view.title,
                partial(session.display.views.symmetric_difference_update, [name]),
                when=partial(self._offers, name),
                checked=partial(session.display.views.__contains__, name),
                hint=view.summary,
            )
        menu.addSeparator()
        add("Zoom &In", partial(camera.zoom_by, 1.5), "Ctrl++; Ctrl+=")
        add("Zoom &Out", partial(camera.zoom_by, 1 / 1.5), "Ctrl+-")
        add("&Fit to Window", camera.fit, "Ctrl+0")
        add("&Actual Size", camera.show_actual_size, "Ctrl+1")
        add("&Enlarge Pane", lambda: window.grid.current.enlarge(), checked=self._is_enlarged)
        menu.addSeparator()
        sections, hub = session.sections, self._hub
        add(
            "&Side Views",
            self._toggle_sides,
            "Ctrl+3",
            when=lambda: sections.position,
            checked=lambda: sections.sides,
        )
        for text, keys, steps, in_time in _STEPS:
            add(text, partial(hub.step, steps, in_time), keys, when=self._has_planes)
        menu.addSeparator()
        hint = "The table of runs, with figures and plots"
        add("&Compare", window.toggle_panel, "Ctrl+T", checked=window.panel_wanted, hint=hint)
        themes = menu.addMenu("&Theme")
        for name in THEMES:
            chosen = partial(lambda name: window.theme == name, name)
            self._add(themes, f"&{name}", partial(window.set_theme, name), checked=chosen)

    def _experiment(self, menu: QMenu) -> None:
        window, opener = self._window, self._window.opener
        self._add(
            menu,
            "Add &Noise…",
            lambda: show_dialog(NoiseDialog(window, opener, self._document)),
            when=self._has_image,
            hint="Make a noisy image from a clean map of classes, which becomes its truth",
        )
        hint = "One of the sets A and B of Boudaren et al., with its truth"
        self._add(menu, "&Sample a Set…", lambda: show_dialog(SetDialog(window, opener)), hint=hint)

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in recent_files():
            menu.addAction(literal(str(path)), partial(self._window.opener.open_path, path))
        if menu.isEmpty():
            menu.addAction("None yet").setEnabled(False)

    def _batch(self) -> None:
        names = {run: name for name, run in self._session.named_runs().items()}
        show_dialog(BatchDialog(self._window, self._hub, names[self._selected], self._selected))

    def _clear_strokes(self) -> None:
        for painting in self._session.paintings.values():
            painting.replace(NO_LABEL)
        self._hub.strokes_changed()

    def _clear_touch_ups(self) -> None:
        for painting in self._session.retouchings.values():
            painting.replace(NO_LABEL)

    def _pick(self, label: int) -> None:
        if self._has_image() and label < self._session.settings.classes:
            self._session.brush.pick(label)
            self._hub.update()

    def _toggle_sides(self) -> None:
        self._session.sections.sides = not self._session.sections.sides

    def _has_planes(self) -> bool:
        return self._has_image() and self._document.image.planes > 1

    def _toggle_live(self) -> None:
        self._session.brush.live = not self._session.brush.live
        if self._has_strokes():
            self._hub.strokes_changed()

    def _offers(self, view: str) -> bool:
        return view in self._session.display.views or bool(contents_of_view(self._session, view))

    def _has(self, field: str) -> bool:
        return getattr(self._session.document, field, None) is not None

    def _has_image(self) -> bool:
        return self._session.document is not None

    def _has_run(self) -> bool:
        return self._session.selected is not None

    def _has_strokes(self) -> bool:
        return not self._session.painting.empty

    def _is_enlarged(self) -> bool:
        return self._session.display.enlarged is not None

    @property
    def _document(self) -> Document:
        assert self._session.document is not None
        return self._session.document

    @property
    def _selected(self) -> Run:
        assert self._session.selected is not None
        return self._session.selected
