"""Running the shipped network with ONNX Runtime. No graph is ever taken from a user's file."""

import os
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Array, Floats
from ...errors import InputError
from .inputs import SHARES, SIGNAL_ROWS

FOR_TWO, FOR_MORE = "2", "3"
"""The weights that new fits use for two classes, and for more.

A retraining adds a file: saved models keep using their own.
"""

MULTIPLE = 32
"""The network halves its input five times."""

READINGS = len(SHARES)
MAPS = READINGS + 5
"""After the readings come two levels, the log-odds of the second, and their two log-spreads."""

SUMMARY = 288

_FOLDER = Path(__file__).with_name("weights")
_STRETCH, _OVERLAP = 192, 32  # of a signal, in each row of its picture


class Outputs(NamedTuple):
    """What the network makes of some windows of one image.

    Attributes:
        maps: (`MAPS`, N, H, W).
        summary: (`SUMMARY`,) of all the windows.
        counts: The probabilities of 1, 2, … or at least 6 classes.
        shares: Those of the readings.
    """

    maps: Floats
    summary: Floats
    counts: Floats
    shares: Floats


def require_weights(name: str) -> None:
    """Refuse a name that is not that of shipped weights."""
    if name not in (path.stem for path in _FOLDER.glob("*.onnx")):
        raise InputError(f"it needs a newer peanoseg: this one has no network {name!r}")


def run(
    weights: str,
    inputs: Floats,
    classes: int,
    summary: Floats | None = None,
    wanted: Any = slice(None),
) -> Outputs:
    """On `inputs` (`INPUTS`, N, H, W), told K or 0, under a `summary` of the image or their own.

    Only the `wanted` maps are returned.
    """
    if inputs.shape[2] == 1:
        found = run(weights, _folded(inputs), classes, summary, wanted)
        rows = found.maps[:, 0, 1::SIGNAL_ROWS, _OVERLAP:-_OVERLAP]
        maps = rows.reshape(len(rows), inputs.shape[1], 1, -1)[..., : inputs.shape[3]]
        return found._replace(maps=maps)
    count, height, width = inputs.shape[1:]
    padded = np.pad(
        inputs.swapaxes(0, 1), ((0, 0), (0, 0), (0, -height % MULTIPLE), (0, -width % MULTIPLE))
    )
    given = {
        "inputs": padded,
        "classes": [[classes]],
        "given": [np.zeros(SUMMARY) if summary is None else summary],
        "trust": [summary is not None],
    }
    halves, *rest = _session(weights).run(None, {k: np.asarray(v, "f4") for k, v in given.items()})
    # Each map comes as four planes of half the size, one for each pixel of a 2 × 2 square.
    halves = halves.reshape(count, MAPS, 2, 2, *halves.shape[2:])[:, wanted].swapaxes(0, 1)
    maps = np.empty((len(halves), count, *padded.shape[2:]), np.float32)
    for down, across in np.ndindex(2, 2):
        maps[..., down::2, across::2] = halves[:, :, down, across]
    return Outputs(maps[..., :height, :width], *(each[0] for each in rest))


def _folded(signals: Floats) -> Array:
    """(`INPUTS`, 1, H, W) a picture of overlapping stretches of `signals` (`INPUTS`, N, 1, W)."""
    ends = _OVERLAP, _OVERLAP + -signals.shape[3] % _STRETCH
    padded, width = np.pad(signals[:, :, 0], ((0, 0), (0, 0), ends)), _STRETCH + 2 * _OVERLAP
    rows = np.lib.stride_tricks.sliding_window_view(padded, width, axis=2)[:, :, ::_STRETCH]
    return rows.reshape(len(signals), 1, -1, width).repeat(SIGNAL_ROWS, axis=2)


@cache
def _session(weights: str) -> Any:
    # Or it keeps a record of this machine and its runs, for its makers. It reads this as it loads.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # blocks share out the threads, so these change no result
    options.enable_mem_pattern, options.log_severity_level = False, 3
    graph = (_FOLDER / f"{weights}.onnx").read_bytes()
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
