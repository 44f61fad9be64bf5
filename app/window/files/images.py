"""Saving an image that no file holds: one that was pasted, noised or sampled."""

from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QWidget

from peanoseg.core.internal import atomic_write

from ...state.document import Document
from ...state.saving import files_in_use
from ..hub import Hub
from ..widgets.prompts import Chosen, ask_to_save


def save_image(
    window: QWidget, hub: Hub, document: Document, then: Chosen = lambda path: None
) -> None:
    """Ask where its exact pixels should go, and write them there. NaN marks missing data."""
    image, inputs = document.image, files_in_use(hub.session)

    def write(path: Path) -> None:
        pixels = image.pixels
        if not image.valid.all():
            pixels = pixels.astype(np.float32)
            pixels[~image.valid] = np.nan
        with atomic_write(path, True, inputs) as file:
            np.save(file, pixels)

    name = f"{document.stem}.npy"
    ask_to_save(window, "Save Image", name, lambda path: hub.save(path, write, then))
