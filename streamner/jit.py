"""How numba compiles our loops, and the array types that they take."""

import math
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numpy.typing import NDArray

from streamner.cache.fingerprint import fingerprint
from streamner.cache.kernels import KernelCache

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]
Rows = NDArray[np.int32]  # numbers of rows in some table
Records = NDArray[np.void]  # of a `record_type`
Function = TypeVar("Function", bound=Callable[..., Any])

CACHE_LINE = 64  # bytes

# Callers allocate every array, so compiled code can do without reference counting, which
# would otherwise cost two atomic operations for each array passed to each inner call.
_OPTIONS = {"_nrt": False, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def record_type(integers: str, floats: str = "") -> np.dtype[np.void]:
    """Named fields, which compiled code and numpy both read as `record["name"]`."""
    fields = [(name, "i8") for name in integers.split()] + [(name, "f8") for name in floats.split()]
    return np.dtype(fields, align=True)


def aligned_zeros(shape: tuple[int, ...], kind: np.dtype[Any]) -> NDArray[Any]:
    """An array that starts on a cache line."""
    size = math.prod(shape) * kind.itemsize
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    skip = -memory.ctypes.data % CACHE_LINE
    return memory[skip : skip + size].view(kind).reshape(shape)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep its machine code on disk."""
    folder = Path(function.__code__.co_filename).parent
    # This names the cached files. numba itself only notices changes to a kernel's own file.
    function.__qualname__ += f"_{fingerprint(folder):08x}"
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # no writable cache folder: compile at every start
        compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def inner(function: Function) -> Function:
    """Compile a function for other compiled functions, into which it is inlined."""
    return cast(Function, numba.extending.register_jitable(forceinline=True, **_OPTIONS)(function))


def _prefetch(_: Any, array: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        indices = cgutils.unpack_tuple(builder, args[1])
        item = item_address(context, builder, array, args[0], indices)
        item = builder.bitcast(item, cgutils.voidptr_t)
        for_reading, keep_near, of_data = map(ir.IntType(32), (0, 3, 1))
        call_llvm(builder, "prefetch.p0", ir.VoidType(), item, for_reading, keep_near, of_data)

    return numba.none(array, numba.types.UniTuple(numba.intp, array.ndim)), generate


# prefetch(array, indices) starts to bring that item in from memory, without waiting for it.
prefetch = numba.extending.intrinsic(_prefetch)


def item_address(context: Any, builder: Any, kind: Any, array: Any, indices: Any) -> Any:
    """For an intrinsic. Under NUMBA_BOUNDSCHECK it is checked, as numba's own indexing is."""
    array = context.make_array(kind)(context, builder, array)
    checked = context.enable_boundscheck
    return cgutils.get_item_pointer(context, builder, kind, array, indices, boundscheck=checked)


def call_llvm(builder: Any, name: str, returns: Any, *args: Any, fast: bool = False) -> Any:
    kind = ir.FunctionType(returns, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}")
    return builder.call(function, args, fastmath=("fast",) if fast else ())
