"""Short searches that compiled code makes in one step, in the lanes of a vector register.

A loop whose length can't be foreseen costs more in its one wrong guess than in all of its work.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from streamner.jit import call_llvm, item_address

LANES = 16
PAIRS = 4  # of 64-bit numbers, which fill a cache line
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


def splat(builder: Any, value: Any, lanes: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, _INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, lanes)(None))


def some_lanes(builder: Any, vector: Any, lanes: range) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT32, len(lanes))(list(lanes)))


def _load(context: Any, builder: Any, kind: Any, array: Any, at: Any, vector: Any) -> Any:
    first = item_address(context, builder, kind, array, [at])
    return builder.load(builder.bitcast(first, vector.as_pointer()), align=4)


def _slice(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """items[start:end], filled up with zeros. Nothing past the end is read."""
    lanes = ir.VectorType(_INT32, LANES)
    size = builder.trunc(builder.sub(args[2], args[1]), _INT32)
    inside = builder.icmp_signed("<", lanes(list(range(LANES))), splat(builder, size, LANES))
    first = item_address(context, builder, signature.args[0], args[0], [args[1]])
    first = builder.bitcast(first, lanes.as_pointer())
    name = f"masked.load.v{LANES}i32.p0"
    return call_llvm(builder, name, lanes, first, _INT32(4), inside, lanes(None))


def _has(_: Any, items: Any, start: Any, end: Any, item: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        items = _slice(context, builder, signature, args)
        equal = builder.icmp_unsigned("==", items, splat(builder, args[3], LANES))
        return call_llvm(builder, f"vector.reduce.or.v{LANES}i1", ir.IntType(1), equal)

    return types.boolean(items, types.intp, types.intp, types.uint32), generate


def _weighed(_: Any, items: Any, start: Any, end: Any, weights: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = ir.VectorType(_INT64, LANES)
        items = builder.zext(_slice(context, builder, signature, args), wide)
        products = builder.mul(items, _load(context, builder, weights, args[3], _INT64(0), wide))
        return call_llvm(builder, f"vector.reduce.add.v{LANES}i64", _INT64, products)

    return types.uint64(items, types.intp, types.intp, weights), generate


def _paired_with(_: Any, pairs: Any, at: Any, key: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        both = _load(context, builder, pairs, args[0], args[1], ir.VectorType(_INT64, 2 * PAIRS))
        keys, values = (some_lanes(builder, both, range(n, 2 * PAIRS, 2)) for n in (0, 1))
        equal = builder.icmp_unsigned("==", keys, splat(builder, args[2], PAIRS))
        found = builder.select(equal, values, values.type(None))
        return call_llvm(builder, f"vector.reduce.or.v{PAIRS}i64", _INT64, found)

    return types.int64(pairs, types.intp, types.uint64), generate


def _leading(_: Any, items: Any, at: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        some = _load(context, builder, items, args[0], args[1], ir.VectorType(_INT32, LANES))
        shared = builder.and_(some, splat(builder, args[2], LANES))
        lacking = builder.icmp_unsigned("==", shared, shared.type(None))
        count = builder.cttz(builder.bitcast(lacking, ir.IntType(LANES)), ir.IntType(1)(0))
        return builder.zext(count, _INT64)

    return types.int64(items, types.intp, types.uint32), generate


# paired_with(pairs, at, key): of the PAIRS from there, what goes with this key, or 0
paired_with = intrinsic(_paired_with)
# leading(items, at, bits): how many of the LANES items from there have one of these bits, in a row
leading = intrinsic(_leading)
# These two take items[start:end], which may have at most LANES.
has = intrinsic(_has)  # has(items, start, end, item)
weighed = intrinsic(_weighed)  # weighed(items, start, end, weights): the sum of their products
