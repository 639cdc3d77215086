"""Thirty-two label scores as one value that lives in vector registers.

Rows of scores are too short for numba to vectorise a loop over them well, so compiled code
works on blocks instead. LLVM maps each operation to whatever vector unit the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

from streamner.jit import (
    CACHE_LINE,
    Floats,
    aligned_zeros,
    call_llvm,
    inner,
    item_address,
    prefetch,
)
from streamner.lanes import some_lanes, splat

BLOCK = 32
IMPOSSIBLE = -1e30  # the score of the labels that only pad a row to whole blocks

Weights = NDArray[np.float32 | np.uint16]  # see `narrow`

_VECTOR = ir.VectorType(ir.FloatType(), BLOCK)
_HALVES, _BITS = (ir.VectorType(ir.IntType(bits), BLOCK) for bits in (16, 32))


class Block(types.Type):  # type: ignore[misc]
    """numba's name for the vector."""


_block = Block("Block")
register_model(Block)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def zeros(rows: int, labels: int, kind: type[np.floating] = np.float32) -> NDArray[Any]:
    """Rows that are whole blocks wide and start on a cache line."""
    return aligned_zeros((rows, -(-labels // BLOCK) * BLOCK), np.dtype(kind))


def padded(rows: Floats, fill: float = 0.0) -> Floats:
    wide = zeros(*rows.shape)
    wide[:, : rows.shape[1]] = rows
    wide[:, rows.shape[1] :] = fill
    return wide


def narrow(rows: Floats) -> Weights:
    """Padded with zeros, and kept in half precision if they have it. Only `load` can read those."""
    if rows.dtype != np.float16:
        return padded(rows)
    wide = zeros(len(rows), rows.shape[1], np.float16)
    wide[:, : rows.shape[1]] = rows
    return wide.view(np.uint16)  # numba has no float16


def _address(context: Any, builder: Any, signature: Any, args: Any, kind: Any = _VECTOR) -> Any:
    rows, row, column = args[:3]
    item = item_address(context, builder, signature.args[0], rows, [row, column])
    return builder.bitcast(item, kind.as_pointer())


def _splat(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _block:
        return value
    return splat(builder, context.cast(builder, value, kind, types.float32), BLOCK)


def _elementwise(emit: Callable[[Any, Any, Any], Any]) -> Any:
    """An operation on two blocks, either of which may be a number that stands for a block."""

    def operation(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            pairs = zip(args, signature.args, strict=True)
            return emit(builder, *(_splat(context, builder, *pair) for pair in pairs))

        return _block(left, right), generate

    return intrinsic(operation)


def _define(symbol: Any, instruction: str) -> None:
    operation = _elementwise(lambda b, x, y: getattr(b, instruction)(x, y, flags=["contract"]))
    overload(symbol)(lambda x, y: (lambda x, y: operation(x, y)) if _block in (x, y) else None)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
maximum = _elementwise(lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))


def _load(_: Any, rows: Any, row: Any, column: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if rows.dtype == types.float32:
            return builder.load(_address(context, builder, signature, args), align=4)
        halves = builder.load(_address(context, builder, signature, args, _HALVES), align=2)
        # Some processors can't widen a half, so its bits are moved and its exponent is rebased.
        bits = builder.and_(builder.shl(builder.sext(halves, _BITS), _BITS(13)), _BITS(0x8FFFE000))
        return builder.fmul(builder.bitcast(bits, _VECTOR), _VECTOR(2.0**112), flags=["contract"])

    return _block(rows, types.intp, types.intp), generate


def _store(_: Any, rows: Any, row: Any, column: Any, block: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[3], _address(context, builder, signature, args), align=4)

    return types.none(rows, types.intp, types.intp, block), generate


def _filled(_: Any, number: Any) -> Any:
    return _block(number), lambda context, b, _, args: _splat(context, b, args[0], number)


def _largest(_: Any, block: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name = f"vector.reduce.fmax.v{BLOCK}f32"
        return call_llvm(builder, name, ir.FloatType(), args[0], fast=True)

    return types.float32(block), generate


def _total(_: Any, block: Any) -> Any:
    """Adds halves, in a fixed order. Left to LLVM, the order differs once code has been cached."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums = args[0]
        while (half := sums.type.count // 2) > 0:
            sums = builder.fadd(*(some_lanes(builder, sums, range(x, x + half)) for x in (0, half)))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(block), generate


def _position(_: Any, block: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        equal = builder.fcmp_ordered("==", args[0], _splat(context, builder, args[1], number))
        first = builder.cttz(builder.bitcast(equal, ir.IntType(BLOCK)), ir.IntType(1)(0))
        return builder.zext(first, ir.IntType(64))

    return types.int64(block, number), generate


load = intrinsic(_load)  # load(rows, row, column): the block that starts there
store = intrinsic(_store)  # store(rows, row, column, block)
filled = intrinsic(_filled)  # filled(number)
largest = intrinsic(_largest)  # largest(block)
total = intrinsic(_total)  # total(block)
position = intrinsic(_position)  # position(block, number): where it first is


@inner
def exp(block: Any) -> Any:
    """e to a power of at most 0, as (e^(x/64))^64. The floor keeps products from underflowing."""
    x = maximum(block, -40.0) * (1 / 64)
    series = filled(1.0)
    for term in range(7, 0, -1):
        series = series * x * (1 / term) + 1.0
    for _ in range(6):
        series = series * series
    return series


@inner
def prefetch_row(rows: Weights, row: int) -> None:
    column = 0
    while column < rows.shape[1]:
        prefetch(rows, (row, column))
        column += CACHE_LINE // rows.itemsize
