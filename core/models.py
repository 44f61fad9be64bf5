"""The table of models, from which the window and the command line take their lists."""

from collections.abc import Callable
from dataclasses import dataclass

from .auto.choosing import fit_auto
from .chains.fitting import chain_model
from .chains.hemc import hemc_starts
from .chains.hmc import hmc_starts
from .chains.pmc import fit_pmc
from .chains.shmc import REGIMES_TRIED, shmc_starts
from .classifier import Fit
from .kmeans import fit_kmeans
from .scene import Scene
from .settings import Settings
from .spatial.field_fitting import fit_field
from .spatial.plugin import fit_plugin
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
        auxiliary_values: How many planes of P(u) it may hold at once, for the memory estimate.
    """

    title: str
    summary: str
    fit: Callable[[Scene, Settings, Work], Fit]
    compared: bool = False
    needs_strokes: bool = False
    auxiliary_values: Callable[[Settings], int] = lambda settings: 0


MODELS = {
    "auto": Model(
        "Auto",
        "The best result knowing only the number of classes. Start here.",
        fit_auto,
        compared=True,
    ),
    "hmc": Model(
        "HMC",
        "Hidden Markov chain: smooths the whole image alike. Good for large plain regions.",
        chain_model(hmc_starts),
        compared=True,
    ),
    "shmc": Model(
        "SHMC",
        "Switching chain: finds calm and busy areas, and smooths each as much as it needs.",
        chain_model(shmc_starts),
        compared=True,
        auxiliary_values=lambda settings: settings.regimes or max(REGIMES_TRIED),
    ),
    "hemc": Model(
        "HEMC",
        "Evidential chain: smooths plain regions, and trusts each pixel in fine detail.",
        chain_model(hemc_starts),
        compared=True,
        auxiliary_values=lambda settings: settings.classes + 2,
    ),
    "field": Model(
        "Field",
        "Finds sharp edges under cloudy noise. Strokes help it, but it can do without.",
        fit_field,
    ),
    "plugin": Model(
        "Plug-in",
        "The published spatial rule: judges each pixel from the strokes nearest to it.",
        fit_plugin,
        needs_strokes=True,
    ),
    "pmc": Model(
        "PMC",
        "Pairwise chain: finds sharp edges under cloudy noise, where neighbours err alike.",
        fit_pmc,
    ),
    "kmeans": Model("K-means", "Sorts pixels by value alone, like a threshold.", fit_kmeans),
}
