"""A vector of floats for numba kernels, so that scalar-looking code runs on many lanes at once.

`Lanes` is an LLVM vector of `LANES` float32 values, which LLVM lowers to whatever registers the
processor has. It takes + - * / with itself and with scalars. All but `aligned` works inside
kernels only, once `lowering` has taught it to numba.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir

from ..arrays import Array, Floats

LANES = 64

FOLDED = 16
"""The width of the running sums that `add_products` keeps in memory."""

ELEMENTWISE: list[Callable[..., Any]] = []

_KERNELS_ONLY = "lanes exist only inside kernels"
VECTOR = ir.VectorType(ir.FloatType(), LANES)
INTEGERS = ir.VectorType(ir.IntType(32), LANES)
# numba gives an instruction without flags all of fast-math, whose reordering would undo `exp2`.
FUSED = ("contract",)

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


def _floats(value: float) -> Any:
    return ir.Constant(VECTOR, [value] * LANES)


def _integers(value: int) -> Any:
    return ir.Constant(INTEGERS, [value] * LANES)


def _elementwise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Turn a function that emits LLVM code into one that kernels call on vectors or scalars."""
    ELEMENTWISE.append(emit)
    return emit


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
    kind = ir.FunctionType(VECTOR, [VECTOR])
    root = builder.module.declare_intrinsic(f"llvm.sqrt.v{LANES}f32", fnty=kind)
    return builder.call(root, [value])


@_elementwise
def exponent(builder: Any, value: Any) -> Any:
    """`exponent(x)`: floor(log2 x) of a positive x."""
    biased = builder.lshr(builder.bitcast(value, INTEGERS), _integers(23))
    return builder.sitofp(builder.sub(biased, _integers(127)), VECTOR)


@_elementwise
def unscale(builder: Any, value: Any) -> Any:
    """`unscale(x)`: 2^-exponent(x), which brings x into [1, 2) with no division or rounding."""
    field = builder.and_(builder.bitcast(value, INTEGERS), _integers(0xFF << 23))
    return builder.bitcast(builder.sub(_integers(254 << 23), field), VECTOR)


def _polynomial(builder: Any, coefficients: tuple[float, ...], value: Any) -> Any:
    result = _floats(coefficients[0])
    for coefficient in coefficients[1:]:
        product = builder.fmul(result, value, flags=FUSED)
        result = builder.fadd(product, _floats(coefficient), flags=FUSED)
    return result


@_elementwise
def exp2(builder: Any, value: Any) -> Any:
    """`exp2(x)` for x in [-125, 125], to a relative 2e-7."""
    # Adding 1.5 * 2^23 rounds to a whole number and leaves it in the low bits.
    rounder = _floats(1.5 * 2**23)
    rounded = builder.fadd(value, rounder, flags=FUSED)
    fraction = builder.fsub(value, builder.fsub(rounded, rounder, flags=FUSED), flags=FUSED)
    power = builder.shl(builder.bitcast(rounded, INTEGERS), _integers(23))
    mantissa = builder.bitcast(_polynomial(builder, _EXP2, fraction), INTEGERS)
    return builder.bitcast(builder.add(mantissa, power), VECTOR)


@_elementwise
def log2(builder: Any, value: Any) -> Any:
    """`log2(x)` of a positive x, to about 1e-6."""
    centred = builder.fmul(value, _floats(2**0.5))
    fraction = builder.fsub(builder.fmul(value, unscale(builder, centred)), _floats(1.0))
    series = builder.fmul(fraction, _polynomial(builder, _LOG2, fraction), flags=FUSED)
    return builder.fadd(series, exponent(builder, centred), flags=FUSED)


def load(array: Array, index: tuple[Any, ...]) -> Any:
    """The last axis, of length `LANES`, of a float32 or uint8 array.

    With an index for every axis, it reads the `LANES` values that start there. No bounds are
    checked, and the array must be C-contiguous.
    """
    raise TypeError(_KERNELS_ONLY)


def store(array: Floats, index: tuple[Any, ...], vector: Any) -> None:
    """The inverse of `load`."""
    raise TypeError(_KERNELS_ONLY)


def add_products(sums: Floats, index: tuple[Any, ...], left: Any, right: Any) -> None:
    """Add `left` × `right`, folded, to a last axis of length `FOLDED`."""
    raise TypeError(_KERNELS_ONLY)


def total(vector: Any) -> float:
    """The sum of the lanes, in the same order on every processor."""
    raise TypeError(_KERNELS_ONLY)
