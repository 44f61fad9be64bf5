"""Teaching numba the vector of `lanes`: its type, its arithmetic and its loads and stores."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin, models, register_model

from .lanes import (
    ELEMENTWISE,
    FOLDED,
    FUSED,
    INTEGERS,
    LANES,
    VECTOR,
    add_products,
    load,
    store,
    total,
)


class Lanes(types.Type):  # type: ignore[misc]
    """numba's name for the vector."""


_LANES = Lanes("Lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))


def _declare(name: Any, lower: Callable[..., Any], result: Any, *forms: tuple[Any, ...]) -> None:
    """Let kernels call `name` on any of `forms`, which `lower` then compiles."""

    def generic(_: Any, arguments: tuple[Any, ...], keywords: Any) -> Any:
        if any(isinstance(each, types.Array) and not _is_usable(each) for each in arguments):
            return None
        for form in forms:
            if len(form) == len(arguments) and all(map(isinstance, arguments, form)):
                return signature(result, *arguments)
        return None

    template = type("Template", (AbstractTemplate,), {"key": name, "generic": generic})
    infer_global(name, types.Function(template))
    for form in forms:
        lower_builtin(name, *form)(lower)


def _is_usable(array: Any) -> bool:
    return bool(array.layout == "C" and array.dtype in (types.float32, types.uint8))


def _widened(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """A vector as it is, or a scalar copied to every lane."""
    if kind == _LANES:
        return value
    scalar = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(ir.Constant(VECTOR, None), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.Constant(INTEGERS, None))


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        pairs = zip(call.args, values, strict=True)
        return emit(builder, *(_widened(context, builder, *pair) for pair in pairs))

    return lower


def _instruction(name: str) -> Callable[..., Any]:
    return _lowering(lambda builder, left, right: getattr(builder, name)(left, right, flags=FUSED))


def _address(context: Any, builder: Any, call: Any, values: Any, width: int = LANES) -> Any:
    """Where `array[index]` starts; an index one short of the array's axes means column 0."""
    kind, index_kind = call.args[:2]
    pairs = zip(cgutils.unpack_tuple(builder, values[1]), index_kind, strict=True)
    index = [context.cast(builder, value, each, types.intp) for value, each in pairs]
    array = context.make_array(kind)(context, builder, values[0])
    shape = cgutils.unpack_tuple(builder, array.shape)
    if len(index) < kind.ndim:
        index.append(context.get_constant(types.intp, 0))
        shape[-1] = context.get_constant(types.intp, width)
    pointer = cgutils.get_item_pointer2(context, builder, array.data, shape, None, "C", index)
    element = context.get_data_type(kind.dtype)
    return builder.bitcast(pointer, ir.VectorType(element, width).as_pointer())


def _load(context: Any, builder: Any, call: Any, values: Any) -> Any:
    loaded = builder.load(_address(context, builder, call, values), align=1)
    return loaded if call.args[0].dtype == types.float32 else builder.uitofp(loaded, VECTOR)


def _store(context: Any, builder: Any, call: Any, values: Any) -> Any:
    builder.store(values[2], _address(context, builder, call, values), align=4)
    return context.get_dummy_value()


def _slice(builder: Any, vector: Any, first: int, width: int) -> Any:
    lanes = ir.VectorType(ir.IntType(32), width)(list(range(first, first + width)))
    return builder.shuffle_vector(vector, vector, lanes)


def _add_products(context: Any, builder: Any, call: Any, values: Any) -> Any:
    address = _address(context, builder, call, values, FOLDED)
    added = builder.load(address, align=4)
    factors = [_widened(context, builder, call.args[at], values[at]) for at in (2, 3)]
    for first in range(0, LANES, FOLDED):
        parts = (_slice(builder, factor, first, FOLDED) for factor in factors)
        added = builder.fadd(added, builder.fmul(*parts, flags=FUSED), flags=FUSED)
    builder.store(added, address, align=4)
    return context.get_dummy_value()


def _total(context: Any, builder: Any, call: Any, values: Any) -> Any:
    vector, width = values[0], LANES
    while width := width // 2:
        low, high = (_slice(builder, vector, first, width) for first in (0, width))
        vector = builder.fadd(low, high, flags=FUSED)
    return builder.extract_element(vector, ir.IntType(32)(0))


def _declare_all() -> None:
    operands = (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)
    for name, operators in {
        "fadd": (operator.add, operator.iadd),
        "fsub": (operator.sub, operator.isub),
        "fmul": (operator.mul, operator.imul),
        "fdiv": (operator.truediv, operator.itruediv),
    }.items():
        for each in operators:
            _declare(each, _instruction(name), _LANES, *operands)
    for emit in ELEMENTWISE:
        _declare(emit, _lowering(emit), _LANES, (types.Type,) * (emit.__code__.co_argcount - 1))
    place = types.Array, types.BaseTuple
    _declare(load, _load, _LANES, place)
    _declare(store, _store, types.none, (*place, Lanes))
    _declare(add_products, _add_products, types.none, (*place, types.Type, types.Type))
    _declare(total, _total, types.float32, (Lanes,))


_declare_all()
