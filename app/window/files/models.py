"""Fitted models in files of their own."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from peanoseg.core import FittedModel, Legend, load_legend, load_model, save_model

from ...state.runs import Run
from ...state.saving import files_in_use
from ..hub import Hub
from ..widgets.prompts import ask_to_open, ask_to_save


def save_model_of(
    window: QWidget, hub: Hub, run: Run, then: Callable[[], object] = lambda: None
) -> None:
    """Ask where the run's model should go, and write it there."""
    legend, inputs = hub.session.legend, files_in_use(hub.session)
    write = partial(save_model, run.result.model, overwrite=True, legend=legend, inputs=inputs)

    def saved(path: Path) -> None:
        run.files["model"] = path
        then()

    name = f"{run.document.stem}.model.json"
    ask_to_save(window, "Save Model", name, lambda path: hub.save(path, write, saved))


def apply_saved_model(window: QWidget, hub: Hub) -> None:
    """Ask for a model file, and segment the image with it."""

    def apply(path: Path, model: FittedModel, legend: Legend) -> None:
        if legend.names or legend.colours:
            hub.session.legend = legend
        hub.runner.apply(model, path)

    def read(path: Path) -> None:
        hub.start(
            "Reading the model",
            "model",
            lambda task: (load_model(path), load_legend(path)),
            lambda loaded: apply(path, *loaded),
        )

    ask_to_open(window, "Apply Saved Model", "Models (*.json)", read)
