"""A vector of floats for numba kernels, so that scalar-looking code runs on many lanes at once.

`Lanes` is an LLVM vector of `LANES` float32 values, which LLVM lowers to whatever registers the
processor has. It takes + - * / with itself and with scalars. All but `aligned` works inside
kernels only.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import intrinsic, lower_builtin, models, register_model

from ..arrays import Floats

LANES = 64

FOLDED = 16
"""The width of the running sums that `add_products` keeps in memory."""

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
# numba gives an instruction without flags all of fast-math, whose reordering would undo `exp2`.
_FUSED = ("contract",)

# Near-minimax polynomials, highest power first: 2^x on [-1/2, 1/2], and log2(1 + x) / x on
# [sqrt(1/2) - 1, sqrt(2) - 1].
_EXP2 = (0.0013390863, 0.0096760319, 0.055503571, 0.24022107, 0.69314719, 1.0000001)
_LOG2 = (0.16818659, -0.26796387, 0.29611956, -0.35952446, 0.48061313, -0.72136018, 1.4426965)


def aligned(*shape: int) -> Floats:
    """An empty array that starts on a cache line, so that no load straddles two."""
    size = math.prod(shape)
    room = np.empty(size + 16, np.float32)
    first = -room.ctypes.data % 64 // 4
    return room[first : first + size].reshape(shape)


class Lanes(types.Type):  # type: ignore[misc]
    """numba's name for the vector."""


_LANES = Lanes("Lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _floats(value: float) -> Any:
    return ir.Constant(_FLOATS, [value] * LANES)


def _integers(value: int) -> Any:
    return ir.Constant(_INTEGERS, [value] * LANES)


def _widened(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """A vector as it is, or a scalar copied to every lane."""
    if kind == _LANES:
        return value
    scalar = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(ir.Constant(_FLOATS, None), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.Constant(_INTEGERS, None))


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        pairs = zip(call.args, values, strict=True)
        return emit(builder, *(_widened(context, builder, *pair) for pair in pairs))

    return lower


def _declare(name: Any, emit: Callable[..., Any], *forms: tuple[Any, ...]) -> None:
    """Teach numba that calling `name` on any of `forms` emits `emit` and gives a vector."""

    def generic(_: Any, arguments: tuple[Any, ...], keywords: Any) -> Any:
        for form in forms:
            if len(form) == len(arguments) and all(map(isinstance, arguments, form)):
                return signature(_LANES, *arguments)
        return None

    template = type("Template", (AbstractTemplate,), {"key": name, "generic": generic})
    infer_global(name, types.Function(template))
    for form in forms:
        lower_builtin(name, *form)(_lowering(emit))


def _elementwise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Turn a function that emits LLVM code into one that kernels call on vectors or scalars."""
    _declare(emit, emit, (types.Type,) * (emit.__code__.co_argcount - 1))
    return emit


def _arithmetic(instruction: str, *operators: Any) -> None:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        return getattr(builder, instruction)(left, right, flags=_FUSED)

    for each in operators:
        _declare(each, emit, (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes))


_arithmetic("fadd", operator.add, operator.iadd)
_arithmetic("fsub", operator.sub, operator.isub)
_arithmetic("fmul", operator.mul, operator.imul)
_arithmetic("fdiv", operator.truediv, operator.itruediv)


@_elementwise
def splat(builder: Any, value: Any) -> Any:
    """`splat(x)`: the scalar x in every lane."""
    return value


@_elementwise
def if_less(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`if_less(a, b, x, y)`: x where a < b, else y."""
    return builder.select(builder.fcmp_ordered("<", left, right), then, otherwise)


@_elementwise
def if_equal(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`if_equal(a, b, x, y)`: x where a == b, else y."""
    return builder.select(builder.fcmp_ordered("==", left, right), then, otherwise)


@_elementwise
def maximum(builder: Any, left: Any, right: Any) -> Any:
    """`maximum(a, b)`, lane by lane."""
    return if_less(builder, right, left, left, right)


@_elementwise
def minimum(builder: Any, left: Any, right: Any) -> Any:
    """`minimum(a, b)`, lane by lane."""
    return if_less(builder, left, right, left, right)


@_elementwise
def sqrt(builder: Any, value: Any) -> Any:
    """`sqrt(x)`, lane by lane."""
    kind = ir.FunctionType(_FLOATS, [_FLOATS])
    root = cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{LANES}f32")
    return builder.call(root, [value])


@_elementwise
def exponent(builder: Any, value: Any) -> Any:
    """`exponent(x)`: floor(log2 x) of a positive x."""
    biased = builder.lshr(builder.bitcast(value, _INTEGERS), _integers(23))
    return builder.sitofp(builder.sub(biased, _integers(127)), _FLOATS)


@_elementwise
def unscale(builder: Any, value: Any) -> Any:
    """`unscale(x)`: 2^-exponent(x), which brings x into [1, 2) with no division or rounding."""
    field = builder.and_(builder.bitcast(value, _INTEGERS), _integers(0xFF << 23))
    return builder.bitcast(builder.sub(_integers(254 << 23), field), _FLOATS)


def _polynomial(builder: Any, coefficients: tuple[float, ...], value: Any) -> Any:
    result = _floats(coefficients[0])
    for coefficient in coefficients[1:]:
        product = builder.fmul(result, value, flags=_FUSED)
        result = builder.fadd(product, _floats(coefficient), flags=_FUSED)
    return result


@_elementwise
def exp2(builder: Any, value: Any) -> Any:
    """`exp2(x)` for x in [-125, 125], to a relative 2e-7."""
    # Adding 1.5 * 2^23 rounds to a whole number and leaves it in the low bits.
    rounder = _floats(1.5 * 2**23)
    rounded = builder.fadd(value, rounder, flags=_FUSED)
    fraction = builder.fsub(value, builder.fsub(rounded, rounder, flags=_FUSED), flags=_FUSED)
    power = builder.shl(builder.bitcast(rounded, _INTEGERS), _integers(23))
    mantissa = builder.bitcast(_polynomial(builder, _EXP2, fraction), _INTEGERS)
    return builder.bitcast(builder.add(mantissa, power), _FLOATS)


@_elementwise
def log2(builder: Any, value: Any) -> Any:
    """`log2(x)` of a positive x, to about 1e-6."""
    centred = builder.fmul(value, _floats(2**0.5))
    fraction = builder.fsub(builder.fmul(value, unscale(builder, centred)), _floats(1.0))
    series = builder.fmul(fraction, _polynomial(builder, _LOG2, fraction), flags=_FUSED)
    return builder.fadd(series, exponent(builder, centred), flags=_FUSED)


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


def _load(_: Any, array: Any, index: Any) -> Any:
    """`load(array, (i, j))`: the last axis, of length `LANES`, of a float32 or uint8 array.

    With an index for every axis, it reads the `LANES` values that start there. No bounds are
    checked, and the array must be C-contiguous.
    """

    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        loaded = builder.load(_address(context, builder, call, values), align=1)
        return loaded if array.dtype == types.float32 else builder.uitofp(loaded, _FLOATS)

    if array.layout == "C" and array.dtype in (types.float32, types.uint8):
        return _LANES(array, index), lower
    return None


def _store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """`store(array, (i, j), vector)`: the inverse of `load`, for float32."""

    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, call, values), align=4)

    if array.layout == "C" and array.dtype == types.float32:
        return types.none(array, index, _LANES), lower
    return None


def _slice(builder: Any, vector: Any, first: int, width: int) -> Any:
    lanes = ir.VectorType(ir.IntType(32), width)(list(range(first, first + width)))
    return builder.shuffle_vector(vector, vector, lanes)


def _add_products(_: Any, array: Any, index: Any, left: Any, right: Any) -> Any:
    """`add_products(sums, (i,), a, b)`: add a × b, folded, to a last axis of length `FOLDED`."""

    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        address = _address(context, builder, call, values, FOLDED)
        added = builder.load(address, align=4)
        factors = [_widened(context, builder, call.args[at], values[at]) for at in (2, 3)]
        for first in range(0, LANES, FOLDED):
            parts = (_slice(builder, factor, first, FOLDED) for factor in factors)
            added = builder.fadd(added, builder.fmul(*parts, flags=_FUSED), flags=_FUSED)
        builder.store(added, address, align=4)

    if array.layout == "C" and array.dtype == types.float32:
        return types.none(array, index, left, right), lower
    return None


def _total(_: Any, value: Any) -> Any:
    """`total(vector)`: the sum of the lanes, in the same order on every processor."""

    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        vector, width = values[0], LANES
        while width := width // 2:
            low, high = (_slice(builder, vector, first, width) for first in (0, width))
            vector = builder.fadd(low, high, flags=_FUSED)
        return builder.extract_element(vector, ir.IntType(32)(0))

    return types.float32(_LANES), lower


load: Callable[..., Any] = intrinsic(_load)
store: Callable[..., None] = intrinsic(_store)
add_products: Callable[..., None] = intrinsic(_add_products)
total: Callable[..., float] = intrinsic(_total)
