"""An option for each field of `Settings`. Lists, limits and defaults come from the library."""

import argparse
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from peanoseg.core import Settings
from peanoseg.core.internal import (
    DECODINGS,
    ESTIMATORS,
    FITTINGS,
    MAX_ALTERNATIVE,
    MAX_CLASSES,
    MAX_REGIMES,
    MAX_SCANS,
    MODELS,
    NOISES,
)


def add_settings(parser: argparse.ArgumentParser) -> None:
    """Options that are not given stay out of the parsed namespace."""
    group = parser.add_argument_group("the model", argument_default=argparse.SUPPRESS)
    default = Settings()

    def whole(*names: str, metavar: str = "N", help: str) -> None:
        group.add_argument(*names, type=int, metavar=metavar, help=help)

    def choice(name: str, table: Mapping[str, object], help: str) -> None:
        listed = f"{', '.join(table)} {help}"
        group.add_argument(name, type=str.lower, choices=table, metavar="NAME", help=listed)

    def switch(name: str, help: str) -> None:
        group.add_argument(name, action=argparse.BooleanOptionalAction, help=help)

    group.add_argument(
        "-k",
        "--classes",
        type=_count_or_auto,
        metavar="K|auto",
        help=f"2 to {MAX_CLASSES}, or auto (default: {default.classes}, or as many as are painted)",
    )
    choice("--model", MODELS, f"(default: {default.model})")
    whole(
        "--alternative", help=f"take another of Auto's answers, 1 to {MAX_ALTERNATIVE}; see --sheet"
    )
    switch(
        "--keep-margins", "count frames, padding and data bars as part of the image (default: no)"
    )
    whole("--regimes", metavar="M", help=f"of SHMC and SHEMC, 1 to {MAX_REGIMES} (default: chosen)")
    choice("--noise", NOISES, "(default: auto for Auto, else shared)")
    switch(
        "--lighting",
        "correct smooth uneven lighting (default: left to the model; "
        "a chain corrects only when its noise is auto)",
    )
    switch("--outliers", "allow for stray pixels that belong to no class (default: yes)")
    whole("--scans", help=f"scans to decode over, 1 to {MAX_SCANS} (default: the model's own)")
    choice("--fitting", FITTINGS, f"for the chains (default: {default.fitting})")
    choice("--decoding", DECODINGS, f"for the chains (default: {default.decoding})")
    choice("--estimator", ESTIMATORS, f"for the spatial rules (default: {default.estimator})")
    whole("--max-iterations", help=f"of a fit (default: {default.max_iterations})")
    group.add_argument(
        "--tolerance",
        type=float,
        metavar="GAIN",
        help=f"least gain in log-likelihood per pixel to go on for (default: {default.tolerance})",
    )
    group.add_argument(
        "--fit-pixels",
        type=_count_or_all,
        metavar="N|all",
        help=f"the most pixels that a fit looks at (default: {default.fit_pixels})",
    )
    whole("--seed", help=f"seeds every random choice (default: {default.seed})")


def given_settings(options: argparse.Namespace) -> dict[str, Any]:
    """The fields of `Settings` that the command line states."""
    names = [field.name for field in fields(Settings)]
    given = {name: getattr(options, name) for name in names if name in options}
    return given | {"classes": 2, "auto_classes": True} if given.get("classes") == "auto" else given


def _count_or_auto(text: str) -> int | str:
    if text != "auto" and not text.removeprefix("-").isdecimal():
        raise argparse.ArgumentTypeError(f"must be a whole number or auto, got {text!r}")
    return text if text == "auto" else int(text)


def _count_or_all(text: str) -> int | None:
    if text != "all" and not text.isdecimal():
        raise argparse.ArgumentTypeError(f"must be a whole number or all, got {text!r}")
    return None if text == "all" else int(text)
