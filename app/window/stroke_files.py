"""Saving and loading strokes, and asking before any are lost."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtWidgets import QWidget

from peanoseg.core import Strokes, read_scribbles, write_scribbles

from ..state.painting import History, Painting, strokes_of
from .hub import Hub
from .prompts import ask, ask_to_open, ask_to_save


@dataclass
class StrokeFiles:
    """Each `then` is called only once the strokes are safely written, or given up."""

    window: QWidget
    hub: Hub

    def before_losing(self, then: Callable[[], object]) -> None:
        """Ask about the unsaved strokes of any plane."""
        session = self.hub.session
        planes = [plane for plane, painting in session.paintings.items() if painting.unsaved]
        if not planes:
            then()
            return
        stack = session.document is not None and session.document.image.planes > 1
        where = f" on plane {', '.join(str(plane + 1) for plane in planes)}" if stack else ""
        answers = {
            "Save…": lambda: self.save(planes[0], lambda: self.before_losing(then)),
            "Discard": then,
        }
        ask(self.window, f"The strokes{where} have not been saved.", answers)

    def save(self, plane: int | None = None, then: Callable[[], object] = lambda: None) -> None:
        """Save the strokes of `plane`, by default the one on show."""
        session = self.hub.session
        assert session.document is not None
        image, stem = session.document.image, session.document.stem
        plane = image.plane if plane is None else plane
        painting = session.paintings[plane]
        history = painting.history

        def saved(path: Path) -> None:
            painting.saved, painting.path = history, path
            then()

        name = f"{stem}.plane-{plane + 1}" if image.planes > 1 else stem
        self.write(history, painting.shape, name, saved)

    def write(
        self, history: History, shape: tuple[int, int], stem: str, then: Callable[[Path], object]
    ) -> None:
        """Ask where the strokes of `history` should go, and write them there."""
        legend, inputs = self.hub.session.legend, self.hub.session.inputs(strokes=False)

        def write(path: Path) -> None:
            write_scribbles(path, Strokes(strokes_of(history, shape).marks, legend), True, inputs)

        def chosen(path: Path) -> None:
            self.hub.save(path, write, then)

        ask_to_save(self.window, "Save Strokes", f"{stem}.strokes.png", chosen)

    def load(self) -> None:
        """Replace the strokes on show with those of a file."""

        def choose() -> None:
            ask_to_open(self.window, "Load Strokes", "Strokes (*.png *.tif *.tiff)", self._read)

        if self.hub.session.painting.unsaved:
            answers = {"Save…": lambda: self.save(then=choose), "Discard": choose}
            ask(self.window, "The strokes have not been saved.", answers)
        else:
            choose()

    def _read(self, path: Path) -> None:
        painting = self.hub.session.painting

        def work(task: object) -> tuple[Strokes, int]:
            strokes = read_scribbles(path, painting.shape)
            return strokes, strokes.classes

        self.hub.start("Reading strokes", "strokes", work, lambda r: self._take(painting, path, *r))

    def _take(self, painting: Painting, path: Path, strokes: Strokes, classes: int) -> None:
        session = self.hub.session
        painting.replace(strokes.marks)
        painting.saved, painting.path = painting.history, path
        if strokes.legend.names or strokes.legend.colours:
            session.legend = strokes.legend
        if classes > session.settings.classes:
            self.hub.runner.set_classes(classes)
        self.hub.strokes_changed()
