"""Trees of tagged dataclasses and arrays, to strict JSON and back without losing a bit."""

import math
from dataclasses import fields, is_dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from ...arrays import Array
from ...errors import InputError
from .tags import KINDS, TAGS

if TYPE_CHECKING:
    from cattrs import Converter

Value = TypeVar("Value")


def to_json(value: object) -> Any:
    """Plain JSON values. A dataclass notes its tag, and an array its type and shape."""
    if is_dataclass(value):
        stored = {each.name: to_json(getattr(value, each.name)) for each in fields(value)}
        return {"$type": TAGS[type(value)], **stored}
    if isinstance(value, np.ndarray):
        return {"dtype": value.dtype.name, "shape": list(value.shape), "values": value.tolist()}
    if isinstance(value, np.generic):
        return to_json(value.item())
    if isinstance(value, tuple | list):
        return [to_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)  # JSON has no number for it
    return value


def from_json(stored: object, kind: type[Value]) -> Value:
    """Undo `to_json`. Only tagged classes that the fields' annotations allow are ever built."""
    return _converter().structure(stored, kind)


def check_tree(value: object, sizes: dict[str, int]) -> None:
    """Raise `ValueError` unless every field keeps the rules in its annotation; see `tags`."""
    for item in value if isinstance(value, tuple) else ():
        check_tree(item, sizes)
    if getattr(value, "classes", sizes["K"]) != sizes["K"]:
        raise ValueError(f"{TAGS[type(value)]} must have {sizes['K']} classes")
    own = dict(sizes)
    for name, hint in _hints(type(value)).items() if is_dataclass(value) else ():
        check_tree(field := getattr(value, name), sizes)
        optional = get_args(hint)[0] if type(None) in get_args(hint) else hint
        for rule in getattr(optional, "__metadata__", ()):
            if field is not None and not _keeps(field, rule, own):
                found = f"shape {field.shape}" if isinstance(field, np.ndarray) else field
                raise ValueError(f"{name} in {TAGS[type(value)]} must be {rule}, got {found}")


def _keeps(field: Any, rule: str | range, sizes: dict[str, int]) -> bool:
    if isinstance(rule, range):
        return field in rule
    if rule == "positive":
        return bool(np.all(field > 0))
    if field.ndim != len(rule.split()) or not field.size or not np.isfinite(field).all():
        return False
    for length, word in zip(field.shape, rule.split(), strict=True):
        rest = length - int(word.lstrip("ABCDEFGHIJKLMNOPQRSTUVWXYZ") or 0)
        if rest != (sizes.setdefault(word[0], rest) if word[0].isalpha() else 0):
            return False
    return True


def _hints(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind, include_extras=True)
    return {each.name: hints[each.name] for each in fields(kind)}


@cache
def _converter() -> "Converter":
    from cattrs import Converter

    converter = Converter(detailed_validation=False)
    converter.register_structure_hook_func(lambda kind: _origin(kind) is np.ndarray, _array)
    converter.register_structure_hook_func(_is_part, _part)
    return converter


def _origin(kind: Any) -> Any:
    origin = get_origin(kind) or kind
    # Newer numpy makes `NDArray` an alias that only stands for the array type.
    return _origin(origin.__value__) if hasattr(origin, "__value__") else origin


def _array(stored: Any, kind: Any) -> Array:
    """In the type that the annotation names, for that is what the kernels are compiled for."""
    precision = np.float32 if "float32" in repr(get_args(kind)) else np.float64
    with np.errstate(over="ignore"):
        return np.array(stored["values"], precision).reshape(stored["shape"])


def _is_part(kind: Any) -> bool:
    return isinstance(kind, type) and any(kind in each.__mro__[:-1] for each in TAGS)


def _part(stored: Any, allowed: type) -> object:
    if (kind := KINDS.get(stored["$type"])) is None:
        raise InputError(f"it needs a newer peanoseg: this one has no {stored['$type']!r}")
    if not issubclass(kind, allowed):
        raise ValueError(f"it has {stored['$type']!r} in the wrong place")
    if unknown := stored.keys() - {"$type", *_hints(kind)}:
        raise InputError(f"it needs a newer peanoseg: this one has no {min(unknown)!r}")
    given = {name: hint for name, hint in _hints(kind).items() if name in stored}
    return kind(**{name: from_json(stored[name], hint) for name, hint in given.items()})
