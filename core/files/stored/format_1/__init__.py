"""From a model of format 1 to the same model in format 2.

Format 1 named its parts after Python classes, and left to the code some numbers that decoding
depends on. They are written out here as they were then, and must never change.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ....arrays import BITS, Array
from ....numerics.surface import orders
from ..documents import Json
from ..values import to_json
from . import regimes, smoothed  # noqa: F401 - only such files have their tags

_TAGS = {
    "FittedModel": "model",
    "Settings": "settings",
    "Units": "units",
    "FitRecord": "record",
    "NearestMean": "nearest mean",
    "ChainClassifier": "chain",
    "HiddenChain": "hidden chain",
    "SwitchingChain": "switching chain",
    "EvidentialChain": "evidential chain",
    "PairChain": "pairwise chain",
    "WhiteNoise": "white noise",
    "CorrelatedNoise": "correlated noise",
    "PowerScale": "power scale",
    "LearnedContext": "learned context",
    "Referee": "perceptron",
    "Perceptron": "perceptron",
    "Appearance": "appearance",
    "Components": "components",
    "JointField": "field",
    "PluginRule": "plug-in rule",
    "Levels": "levels",
    "WithRegimes": "with regimes",
    "Smoothed": "smoothed",
    "Denoiser": "denoiser",
    "Cut": "cut",
    "Shading": "shading",
}


def upgrade(stored: Any) -> Any:
    """The JSON of a part, and of all the parts in it."""
    if not (isinstance(stored, dict) and "$type" in stored):
        return stored
    name, part = stored["$type"], {key: upgrade(value) for key, value in stored.items()}
    return _CHANGES.get(name, dict)(part) | {"$type": _TAGS[name]}


def _array(stored: Json) -> Array:
    return np.reshape(np.array(stored["values"], np.float64), stored["shape"])


def _cutting(side: int, halo: int, alike: bool) -> Json:
    return {
        "$type": "cutting",
        "side": side,
        "halo": halo,
        "alike": alike,
        "multiple": 1,
        "axes": 2,
    }


def _surface(coefficients: Array) -> Json:
    return {"$type": "surface", "coefficients": to_json(coefficients)}


def _chain(part: Json) -> Json:
    classes, channels = part["noise"]["means"]["shape"]
    copies = part["chain"].get("switching", {"shape": [1]})["shape"][0]
    products = (copies * part["chain"]["transitions"]["shape"][-1]) ** 2 + classes * channels**2 / 2
    if part["chain"]["$type"] == "pairwise chain":
        products = classes**3 + (classes * channels) ** 2
    side = max(512 // (1 + int(math.sqrt(products * part["scans"] / 1000))), 40)
    if part["lighting"] is not None:
        by_row = sorted(orders(15))
        part["lighting"] = _surface(_array(part["lighting"])[:, [*map(by_row.index, orders(15))]])
    return part | {"cutting": _cutting(side, 10, True), "farther": 0.25, "light_pixels": None}


def _levels(part: Json) -> Json:
    """The drift was in powers, and x² is (1 + 2 P₂(x)) / 3."""
    x, y, xx, xy, yy = drift = _array(part["drift"])
    legendre = np.transpose([(xx + yy) / 3, x, y, 2 * xx / 3, xy, 2 * yy / 3])
    return part | {"drift": _surface(legendre) if drift.any() else None, "stray": 5.0}


def _field(part: Json) -> Json:
    side = min(384, int(704 / part["levels"]["means"]["shape"][0] ** 0.5))
    return part | {
        "cutting": _cutting(side, 32, False),
        "shortening": 0.75,
        "boundary": 0.5,
        "signal_boundary": 3.0,
    }


def _context(part: Json) -> Json:
    margins = {"$type": "context margins", "prior": 6.0, "settled": 7.0, "result": 4.0}
    return {
        "chain": part["chain"],
        "blind_spot": part["blind"],
        "bootstrap": part["rehearsed"],
        "margins": margins,
    }


def _perceptron(hidden: Array, output: Array, linear: Array, rectified: bool) -> Json:
    return {
        "hidden": to_json(hidden),
        "output": to_json(output),
        "linear": to_json(linear),
        "rectified": rectified,
    }


def _context_network(part: Json) -> Json:
    """A row for each input, of which the last was 1; then the output's and the linear term's."""
    weights = _array(part["weights"])
    return _perceptron(
        weights[:-2], weights[-2, :, None], weights[-1, : len(weights) - 2, None], False
    )


def _stroke_network(part: Json) -> Json:
    """It gave a natural logarithm for every class. Each layer's last column was its bias."""
    hidden, output = _array(part["hidden"]).T, _array(part["output"]).T
    output = (output[:, 1:] - output[:, :1]) * BITS
    return _perceptron(
        hidden, output[:-1], np.pad(output[-1:], ((len(hidden) - 1, 0), (0, 0))), True
    )


_CHANGES: dict[str, Callable[[Json], Json]] = {
    "FittedModel": lambda part: part | {"exposure": None},
    "Settings": lambda part: part | {"alternative": 0, "keep_margins": True, "auto_classes": False},
    "ChainClassifier": _chain,
    "Levels": _levels,
    "JointField": _field,
    "PluginRule": lambda part: part | {"neighbours": 8, "horizon": 5.0},
    "LearnedContext": _context,
    "Referee": _context_network,
    "Perceptron": _stroke_network,
    "Appearance": lambda part: part | {"cell": 16, "width": 4, "least_share": 0.01},
    "Smoothed": lambda part: {
        "levels" if key == "cut" else key: each for key, each in part.items()
    },
}
