"""The ways to fit and to decode a chain, side by side."""

from functools import partial

import numpy as np

from images import blobs
from peanoseg.core import DRAWINGS, add_noise, draw_classes, error_rate, segment
from peanoseg.core.internal import DECODINGS, FITTINGS, MODELS
from timing import THREADS, side_of, steady

_WAYS = {f"{name.upper()}, MPM": {"fitting": name} for name in FITTINGS} | {
    f"EM, {name.upper()}": {"decoding": name} for name in DECODINGS
}


def fitting_and_decoding(options):
    """Fitting and decoding

    Wrong pixels in % on the drawings at 256×256, with classes 1σ apart; then seconds on 1 Mpixel.
    """
    yield "Model", *_WAYS
    truths = [draw_classes(name, side_of(256, options)) for name in DRAWINGS]
    large = add_noise(blobs(side_of(1024, options)))
    for name, model in MODELS.items():
        if "fitting" in model.own_settings:
            runs = (partial(segment, model=name, threads=THREADS, **way) for way in _WAYS.values())
            yield model.title, *(_cell(run, truths, large, options) for run in runs)


def _cell(run, truths, large, options):
    found = [run(add_noise(truth, level=1), int(truth.max()) + 1).labels for truth in truths]
    seconds = steady(partial(run, large), options, 3)[0]
    return f"{100 * np.mean([*map(error_rate, found, truths)]):.2f}%, {seconds:.2f} s"
