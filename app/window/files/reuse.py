"""Taking a run elsewhere: as a saved model, a command, a script or a picture."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QWidget

from peanoseg.core import FittedModel, Legend, load_legend, load_model, save_model
from peanoseg.core.internal import atomic_write

from ...jobs import Recipe, as_command, as_python
from ...state.document import Document
from ...state.panes import PaneContent
from ...state.runs import Run
from ..drawing.qimages import to_qt
from ..hub import Hub
from ..widgets.prompts import Chosen, ask, ask_to_open, ask_to_save
from .strokes import StrokeFiles

_CLIPBOARD_PIXELS = 1 << 24


@dataclass
class Reuse:
    """The commands that act on the selected run."""

    window: QWidget
    hub: Hub
    strokes: StrokeFiles

    def save_model(self, run: Run, then: Callable[[], object] = lambda: None) -> None:
        """Ask where the run's model should go, and write it there."""
        legend, inputs = self.hub.session.legend, self.hub.session.inputs()
        write = partial(save_model, run.result.model, overwrite=True, legend=legend, inputs=inputs)

        def saved(path: Path) -> None:
            run.files["model"] = path
            then()

        name = f"{run.document.stem}.model.json"
        ask_to_save(self.window, "Save Model", name, lambda path: self.hub.save(path, write, saved))

    def apply_saved_model(self) -> None:
        """Ask for a model file, and segment the image with it."""

        def apply(path: Path, model: FittedModel, legend: Legend) -> None:
            if legend.names or legend.colours:
                self.hub.session.legend = legend
            self.hub.runner.apply(model, path)

        def read(path: Path) -> None:
            self.hub.start(
                "Reading the model",
                "model",
                lambda task: (load_model(path), load_legend(path)),
                lambda loaded: apply(path, *loaded),
            )

        ask_to_open(self.window, "Apply Saved Model", "Models (*.json)", read)

    def save_image(self, document: Document, then: Chosen = lambda path: None) -> None:
        """Write the exact pixels of an image that no file holds. NaN marks missing data."""
        image, inputs = document.image, self.hub.session.inputs()

        def write(path: Path) -> None:
            pixels = image.pixels
            if not image.valid.all():
                pixels = pixels.astype(np.float32)
                pixels[~image.valid] = np.nan
            with atomic_write(path, True, inputs) as file:
                np.save(file, pixels)

        name = f"{document.stem}.npy"
        ask_to_save(self.window, "Save Image", name, lambda path: self.hub.save(path, write, then))

    def copy_text(self, run: Run, python: bool) -> None:
        """Copy a command or a script that repeats `run`, once all that it needs is in a file."""
        document, files = run.document, self.hub.session.files_of(run)
        again, edits = partial(self.copy_text, run, python), self.hub.session.edits_for(run)
        # A script reads one part, so it cannot repeat a fit to several.
        applied = run.applied or (python and document.parts > 1)

        def saved(kind: str, path: Path) -> None:
            run.files[kind] = path
            again()

        def touch_ups_saved(path: Path) -> None:
            run.saved_touch_ups = edits.touch_ups, path
            again()

        if "image" not in files:
            self._needs("image", partial(self.save_image, document, partial(saved, "image")))
        elif run.strokes and "strokes" not in files:
            write = partial(self.strokes.write, run.strokes, document, partial(saved, "strokes"))
            self._needs("strokes", write)
        elif edits.touch_ups and "touch-ups" not in files:
            write = partial(
                self.strokes.write, edits.touch_ups, document, touch_ups_saved, "touch-ups"
            )
            self._needs("touch-ups", write)
        elif applied and "model" not in files:
            self._needs("model", partial(self.save_model, run, again))
        else:
            recipe = Recipe(
                run.settings,
                files["model"] if applied else None,
                files.get("strokes"),
                document.mask_path,
                files.get("truth"),
                document.channels,
                planes_apart=document.as_volume is False,
                slices=files["image"].is_dir(),
                region=document.region,
                touch_ups=files.get("touch-ups"),
                steps=run.with_guess(edits.steps),
                **document.reading,
            )
            image = files["image"]
            text = as_python(image, recipe, document.part) if python else as_command(image, recipe)
            QApplication.clipboard().setText(text)
            self.hub.status_reported.emit("Copied to the clipboard")

    def copy_picture(self, content: PaneContent) -> None:
        """Copy a pane's whole picture or slice, thinned if it is too large for a clipboard."""
        if (layer := content.layer) is None:
            return
        step = math.ceil(math.sqrt(math.prod(self.hub.session.camera.shape) / _CLIPBOARD_PIXELS))
        crop = self.hub.session.sections.all()[0].place(*[slice(None, None, step)] * 2)

        def copy(picture: QImage) -> None:
            QApplication.clipboard().setImage(picture)
            self.hub.status_reported.emit(
                f"Copied {content.title}, {picture.width()} × {picture.height()}"
            )

        self.hub.start("Copying", "copying", lambda task: to_qt(layer.draw(crop)), copy)

    def _needs(self, what: str, save: Callable[[], object]) -> None:
        ask(self.window, f"To repeat this run, its {what} must be in a file.", {"Save…": save})
