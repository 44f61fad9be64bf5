"""A fitted model as a JSON file."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from ...errors import InputError
from ...fitted import FittedModel
from ..legend import Legend
from ..reading.opening import PathLike, reading
from ..writing.atomic import atomic_write
from .documents import DocumentKind, software
from .format_1 import upgrade
from .values import check_tree, from_json, to_json

_MODEL = DocumentKind("model", 5)
_MAX_BYTES = 1 << 28


def save_model(
    model: FittedModel,
    path: PathLike,
    overwrite: bool = False,
    *,
    legend: Legend | None = None,
    inputs: Iterable[PathLike | None] = (),
) -> None:
    """Write `model`, with its classes' names and colours if given. `inputs` are never replaced."""
    with atomic_write(path, overwrite, inputs) as file:
        file.write(dump_model(model, legend))


def dump_model(model: FittedModel, legend: Legend | None = None) -> bytes:
    """The content of a model file."""
    stored = to_json(model)
    content = {
        "software": software(),
        "description": model.description,
        **asdict(legend or Legend()),
        "checksum": _checksum(stored),
        "model": stored,
    }
    return _MODEL.dump(content)


def load_model(path: PathLike) -> FittedModel:
    """Read what `save_model` wrote. Nothing in the file is run, or trusted.

    Raises:
        InputError: The file is not a model, is damaged, or needs a newer release.
    """
    with reading(path):
        return parse_model(_content(path))


def parse_model(content: bytes) -> FittedModel:
    """Undo `dump_model`."""
    document = _MODEL.parse(content)
    if document.get("checksum") != _checksum(document.get("model")):
        raise InputError("the model is damaged or was edited: it does not match its checksum")
    try:
        model = from_json(
            upgrade(document["model"]) if document["version"] < 2 else document["model"],
            FittedModel,
        )
        # Kernels trust their arrays' shapes.
        check_tree(model, {"K": model.settings.classes, "C": len(model.units.kept)})
    except InputError:
        raise
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(f"the model is damaged ({error})") from error
    return model


def load_legend(path: PathLike) -> Legend:
    """The names and colours that were saved with a model."""
    with reading(path):
        document = _MODEL.parse(_content(path))
        return Legend(document.get("names", ()), document.get("colours", ()))


def _content(path: PathLike) -> bytes:
    if Path(path).stat().st_size > _MAX_BYTES:
        raise InputError(f"it is not a model file: those are under {_MAX_BYTES >> 20} MB")
    return Path(path).read_bytes()


def _checksum(stored: object) -> str:
    """Of the values alone, so that layout, key order and the spelling of numbers do not matter."""
    values = json.loads(json.dumps(stored), parse_int=float, parse_float=lambda x: float(x) + 0.0)
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
