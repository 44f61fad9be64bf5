"""Copying a run as a command or a script, and a pane as a picture."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QWidget

from ...jobs import Recipe, as_command, as_python
from ...state.panes import PaneContent
from ...state.runs import Run
from ...state.saving import files_of
from ..drawing.qimages import to_qt
from ..hub import Hub
from ..widgets.prompts import ask
from .images import save_image
from .models import save_model_of
from .strokes import save_marks

_CLIPBOARD_PIXELS = 1 << 24


def copy_as_text(window: QWidget, hub: Hub, run: Run, python: bool) -> None:
    """Copy a command or a script that repeats `run`, once all that it needs is in a file."""
    document, files, edits = run.document, files_of(hub.session, run), hub.session.edits_for(run)
    again = partial(copy_as_text, window, hub, run, python)
    # A script reads one part, so it cannot repeat a fit to several.
    applied = run.applied or (python and document.parts > 1)

    def save_first(kind: str, save: Callable[..., None], *arguments: object) -> None:
        answers = {"Save…": partial(save, window, hub, *arguments)}
        ask(window, f"To repeat this run, its {kind} must be in a file.", answers)

    def saved(kind: str, path: Path) -> None:
        run.files[kind] = path
        again()

    def touch_ups_saved(path: Path) -> None:
        run.saved_touch_ups = edits.touch_ups, path
        again()

    if "image" not in files:
        save_first("image", save_image, document, partial(saved, "image"))
    elif run.strokes and "strokes" not in files:
        save_first("strokes", save_marks, run.strokes, document, partial(saved, "strokes"))
    elif edits.touch_ups and "touch-ups" not in files:
        save_first("touch-ups", save_marks, edits.touch_ups, document, touch_ups_saved, "touch-ups")
    elif applied and "model" not in files:
        save_first("model", save_model_of, run, again)
    else:
        image = files["image"]
        recipe = Recipe(
            run.settings,
            files["model"] if applied else None,
            files.get("strokes"),
            document.mask_path,
            files.get("truth"),
            document.channels,
            planes_apart=document.as_volume is False,
            slices=image.is_dir(),
            region=document.region,
            touch_ups=files.get("touch-ups"),
            steps=run.with_guess(edits.steps),
            **document.reading,
        )
        text = as_python(image, recipe, document.part) if python else as_command(image, recipe)
        QApplication.clipboard().setText(text)
        hub.status_reported.emit("Copied to the clipboard")


def copy_picture(hub: Hub, content: PaneContent) -> None:
    """Copy a pane's whole picture or slice, thinned if it is too large for a clipboard."""
    if (layer := content.layer) is None:
        return
    step = math.ceil(math.sqrt(math.prod(hub.session.camera.shape) / _CLIPBOARD_PIXELS))
    thinned = slice(None, None, step)
    crop = hub.session.sections.all()[0].place(thinned, thinned)

    def copy(picture: QImage) -> None:
        QApplication.clipboard().setImage(picture)
        hub.status_reported.emit(f"Copied {content.title}, {picture.width()} × {picture.height()}")

    hub.start("Copying", "copying", lambda task: to_qt(layer.draw(crop)), copy)
