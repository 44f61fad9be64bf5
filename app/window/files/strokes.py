"""Strokes and touch-ups in files of their own. Each `then` is called once they are written."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from peanoseg.core import Strokes, read_scribbles
from peanoseg.core.internal import NO_LABEL, Labels, read_layout, write_marks

from ...state.document import Document
from ...state.painting import Histories, Painting, strokes_of
from ...state.saving import files_in_use, has_unsaved_strokes, is_unsaved
from ..hub import Hub
from ..widgets.prompts import Chosen, ask, ask_to_open, ask_to_save


def save_strokes(window: QWidget, hub: Hub, then: Callable[[], object] = lambda: None) -> None:
    """Save the strokes of all planes in one file."""
    session, histories = hub.session, hub.session.strokes
    assert session.document is not None

    def saved(path: Path) -> None:
        session.saved.strokes, session.saved.strokes_path = histories, path
        then()

    save_marks(window, hub, histories, session.document, saved)


def save_marks(
    window: QWidget,
    hub: Hub,
    histories: Histories,
    document: Document,
    then: Chosen,
    kind: str = "strokes",
) -> None:
    """Ask where these marks on the document's file should go, and write them there."""
    session, image = hub.session, document.image
    legend, inputs = session.legend, files_in_use(session, strokes=False)
    shapes = {part: each.shape for part, each in session.paintings.items()}

    def planes() -> Iterator[Labels]:
        for part in range(document.parts):
            shape = shapes.get(part, document.shape) if document.parts > 1 else document.shape
            yield from strokes_of(histories.get(part, ()), shape).marks.reshape(-1, *shape[-2:])

    def write(path: Path) -> None:
        write_marks(path, planes(), image.layout, legend, True, inputs)

    name = f"{document.stem}.{kind}.{'tif' if image.planes > 1 else 'png'}"
    ask_to_save(window, f"Save {kind.title()}", name, lambda path: hub.save(path, write, then))


def load_strokes(window: QWidget, hub: Hub) -> None:
    """Replace the strokes with those of a file. One of a single plane goes on that on show."""
    kinds = "Strokes (*.png *.tif *.tiff *.nii *.nii.gz *.npy)"
    choose = partial(ask_to_open, window, "Load Strokes", kinds, partial(_read, hub))
    session = hub.session
    if is_unsaved(session) and has_unsaved_strokes(session):
        answers = {"Save…": partial(save_strokes, window, hub, choose), "Discard": choose}
        ask(window, "The strokes have not been saved.", answers)
    else:
        choose()


def _read(hub: Hub, path: Path) -> None:
    session, document = hub.session, hub.session.document
    assert document is not None
    plane = session.plane

    def work(task: object) -> tuple[dict[int, Strokes], int, bool]:
        if document.image.path is None:
            found = {0: read_scribbles(path, document.shape)}
        else:
            found = document.stack.strokes_in(path, plane)
        classes = max((each.classes for each in found.values()), default=2)
        return found, classes, read_layout(path).planes == document.image.planes

    hub.start("Reading strokes", "strokes", work, lambda r: _take(hub, document, path, *r))


def _take(
    hub: Hub, document: Document, path: Path, found: dict[int, Strokes], classes: int, whole: bool
) -> None:
    session = hub.session
    if session.document is None or session.document.source is not document.source:
        return
    for part in session.paintings.keys() - found.keys():
        session.paintings[part].replace(NO_LABEL)
    for part, strokes in found.items():
        session.paintings.setdefault(part, Painting(strokes.marks.shape)).replace(strokes.marks)
        if strokes.legend.names or strokes.legend.colours:
            session.legend = strokes.legend
    session.saved.strokes, session.saved.strokes_path = session.strokes if whole else {}, path
    if classes > session.settings.classes:
        hub.runner.set_classes(classes)
    hub.strokes_changed()
