"""The table of models, from which the window and the command line take their lists."""

from collections.abc import Callable
from dataclasses import dataclass

from .classifier import Fit
from .kmeans import fit_kmeans
from .scene import Scene
from .settings import Settings
from .work import Work


@dataclass(frozen=True)
class Model:
    """One way to segment.

    Attributes:
        title: Its name on screen.
        summary: What it is good for, in a user's words.
        fit: Fits it to a scene.
        compared: Whether the first comparison includes it.
        needs_strokes: Whether it works only from painted pixels.
    """

    title: str
    summary: str
    fit: Callable[[Scene, Settings, Work], Fit]
    compared: bool = False
    needs_strokes: bool = False


MODELS = {
    "kmeans": Model("K-means", "Sorts pixels by value alone, like a threshold.", fit_kmeans),
}
