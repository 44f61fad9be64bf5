"""What each of Auto's steps earns."""

from contextlib import ExitStack
from functools import partial
from unittest.mock import patch

import numpy as np

from accuracy import kinds
from peanoseg.core import compare, segment
from peanoseg.core.methods.context.learning import Margins
from peanoseg.core.settings import LAWS

# A step is left out through a keyword of `segment`, or by replacing names in the library.
STEPS = {
    "More than one scan": ({"scans": 1}, {}),
    "Regimes": ({"regimes": 1}, {}),
    "Blind-spot stage": ({}, {"methods.context.learning.Margins": partial(Margins, settled=-1e9)}),
    "Bootstrap stage": ({}, {"methods.context.learning.Margins": partial(Margins, result=0.0)}),
    "Choice of noise law": ({}, {"methods.chains.laws.LAWS": {"shared": LAWS["shared"]}}),
    "Outliers": ({"outliers": False}, {}),
    "Any lighting correction": ({"lighting": False}, {}),
    "The field": ({}, {"auto.choosing.fit_field_if_suited": lambda *_: None}),
    "Whiteness test (always the chain)": (
        {},
        {"auto.choosing.leaves_white_noise": lambda *_: True},
    ),
    "The chain (never trusted)": ({}, {"auto.choosing.leaves_white_noise": lambda *_: False}),
    "Coarser views": ({}, {"methods.network.fitting._FEWEST_PIXELS": {1: 0}}),
    "All views but the surest": ({}, {"methods.network.fitting._LEAST_WEIGHT": 1.0}),
}


def without_each_step(options):
    """Auto's errors with one step left out, over its errors with all

    "Overall" is the geometric mean over the accuracy section's kinds of image.
    """
    yield "Left out", "Overall", "Most where", "There"
    groups = {kind: group for kind, group in kinds(options) if group[0].scribbles is None}
    whole = _errors(groups, {}, {})
    for step, change in STEPS.items():
        ratios = _errors(groups, *change) / whole
        worst = list(groups)[ratios.argmax()] if ratios.max() > 1.005 else ""
        yield step, f"{np.exp(np.log(ratios).mean()):.2f}", worst, f"{ratios.max():.2f}"


def _errors(groups, keywords, replacements):
    with ExitStack() as stack:
        for name, value in replacements.items():
            stack.enter_context(patch(f"peanoseg.core.{name}", value))
        return np.array(
            [np.mean([_error(case, keywords) for case in group]) for group in groups.values()]
        )


def _error(case, keywords):
    labels = segment(case.pixels, case.classes, **keywords).labels
    return compare(labels, case.truth, case.classes).error_rate + 5e-4  # steadies ratios near 0
