"""Trees of dataclasses and arrays, to strict JSON and back without losing a bit."""

import math
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from types import UnionType
from typing import TYPE_CHECKING, Any, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from ..arrays import Array
from ..errors import InputError

if TYPE_CHECKING:
    from cattrs import Converter

Value = TypeVar("Value")


def to_json(value: object) -> Any:
    """Plain JSON values. A dataclass notes its class, and an array its type and shape."""
    if is_dataclass(value):
        stored = {f.name: to_json(getattr(value, f.name)) for f in fields(value) if f.init}
        return {"$type": type(value).__name__, **stored}
    if isinstance(value, np.ndarray):
        values = value.tolist() if np.isfinite(value).all() else to_json(value.tolist())
        return {"dtype": value.dtype.name, "shape": list(value.shape), "values": values}
    if isinstance(value, np.generic):
        return to_json(value.item())
    if isinstance(value, tuple | list):
        return [to_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)  # JSON has no number for it
    return value


def from_json(stored: object, kind: type[Value]) -> Value:
    """Undo `to_json`. Only classes that the fields' annotations allow are ever built."""
    return _converter().structure(stored, kind)


@cache
def _converter() -> "Converter":
    from cattrs import Converter

    converter = Converter(detailed_validation=False)
    converter.register_structure_hook_func(lambda kind: _origin(kind) is np.ndarray, _array)
    converter.register_structure_hook_func(lambda kind: bool(_classes(kind)), _dataclass)
    return converter


def _origin(kind: Any) -> Any:
    origin = get_origin(kind) or kind
    # Newer numpy makes `NDArray` an alias that only stands for the array type.
    return _origin(origin.__value__) if hasattr(origin, "__value__") else origin


def _array(stored: Any, _: object) -> Array:
    dtype = np.dtype(stored["dtype"])
    if dtype.kind not in "biuf":
        raise TypeError(f"an array must hold numbers, got {dtype}")
    return np.array(stored["values"], dtype).reshape(stored["shape"])


def _classes(kind: Any) -> dict[str, type]:
    """The dataclasses that an annotation allows, by name: subclasses and members of a union."""
    roots = get_args(kind) if get_origin(kind) in (Union, UnionType) else [kind]
    return {
        found.__name__: found
        for root in roots
        if isinstance(root, type) and root is not object
        for found in _family(root)
        if is_dataclass(found)
    }


def _family(root: type) -> Iterator[type]:
    yield root
    children: list[type] = root.__subclasses__()
    for child in children:
        yield from _family(child)


def _dataclass(stored: Any, kind: Any) -> object:
    if stored is None and type(None) in get_args(kind):
        return None
    found = _classes(kind).get(stored["$type"])
    if found is None:
        raise InputError(f"it needs a newer peanoseg: this one has no {stored['$type']!r}")
    hints = get_type_hints(found)
    names = [name for name in stored if name != "$type"]
    if unknown := [name for name in names if name not in hints]:
        raise InputError(f"it needs a newer peanoseg: this one has no {unknown[0]!r}")
    return found(**{name: from_json(stored[name], hints[name]) for name in names})
