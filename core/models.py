"""The table of models, from which the window and the command line take their lists."""

from collections.abc import Callable
from dataclasses import dataclass

from .auto.painted import fit_auto
from .methods.chains.fitting import chain_model
from .methods.chains.hemc import hemc_starts
from .methods.chains.hmc import hmc_starts
from .methods.chains.pmc import fit_pmc
from .methods.chains.shemc import shemc_starts
from .methods.chains.shmc import shmc_starts
from .methods.classifier import Fit
from .methods.kmeans import fit_kmeans
from .methods.spatial.field_fitting import fit_field
from .methods.spatial.plugin import fit_plugin
from .numerics.sampling import Sampler
from .settings import Settings


@dataclass(frozen=True)
class Model:
    """One way to segment.

    Attributes:
        title: Its name on screen.
        summary: What it is good for, in a user's words.
        fit: Fits it to what a sampler reads.
        own_settings: The fields of `Settings` that are meant for it, and not for every model.
        compared: Whether the first comparison includes it.
        needs_strokes: Whether it works only from painted pixels.
    """

    title: str
    summary: str
    fit: Callable[[Sampler, Settings], Fit]
    own_settings: tuple[str, ...] = ()
    compared: bool = False
    needs_strokes: bool = False


_OF_CHAINS = ("fitting", "decoding")

MODELS = {
    "auto": Model(
        "Auto",
        "The best result knowing only the number of classes. Start here.",
        fit_auto,
        own_settings=("alternative",),
        compared=True,
    ),
    "hmc": Model(
        "HMC",
        "Hidden Markov chain: smooths the whole image alike. Good for large plain regions.",
        chain_model(hmc_starts),
        own_settings=_OF_CHAINS,
        compared=True,
    ),
    "shmc": Model(
        "SHMC",
        "Switching chain: finds calm and busy areas, and smooths each as much as it needs.",
        chain_model(shmc_starts),
        own_settings=(*_OF_CHAINS, "regimes"),
        compared=True,
    ),
    "hemc": Model(
        "HEMC",
        "Evidential chain: smooths plain regions, and trusts each pixel in fine detail.",
        chain_model(hemc_starts),
        own_settings=_OF_CHAINS,
        compared=True,
    ),
    "shemc": Model(
        "SHEMC",
        "Switching evidential chain: an HEMC for each kind of area, from calm to busy.",
        chain_model(shemc_starts),
        own_settings=(*_OF_CHAINS, "regimes"),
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
        own_settings=("estimator",),
        needs_strokes=True,
    ),
    "pmc": Model(
        "PMC",
        "Pairwise chain: finds sharp edges under cloudy noise, where neighbours err alike.",
        fit_pmc,
        own_settings=_OF_CHAINS,
    ),
    "kmeans": Model("K-means", "Sorts pixels by value alone, like a threshold.", fit_kmeans),
}
