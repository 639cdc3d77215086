"""How numba compiles our loops, and the array types that they take."""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]
Function = TypeVar("Function", bound=Callable[..., Any])

# Callers allocate every array, so compiled code can do without reference counting, which
# would otherwise cost two atomic operations for each array passed to each inner call.
_OPTIONS = {"_nrt": False, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep its machine code on disk."""
    folder = Path(function.__code__.co_filename).parent
    function.__qualname__ += f"_{_fingerprint(folder):08x}"  # which names the cached files
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # no writable cache folder: compile at every start
        return cast(Function, numba.njit(**_OPTIONS)(function))


@cache
def _fingerprint(folder: Path) -> int:
    """Of the code that kernels call: numba itself only notices changes to a kernel's own file."""
    package = Path(__file__).parent
    shared = "jit.py", "crf/*.py", "features/*.py", "text/characters.py", "text/scanner.py"
    files = sorted({*folder.glob("*.py"), *(file for x in shared for file in package.glob(x))})
    return zlib.crc32(b"".join(file.read_bytes() for file in files))


def inner(function: Function) -> Function:
    """Compile a function that only other compiled functions call."""
    return cast(Function, numba.extending.register_jitable(**_OPTIONS)(function))


def _prefetch(_: Any, rows: Any, row: Any, column: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        item = builder.bitcast(item_address(context, builder, signature, args), cgutils.voidptr_t)
        for_reading, keep_near, of_data = map(ir.IntType(32), (0, 3, 1))
        call_llvm(builder, "prefetch.p0", ir.VoidType(), item, for_reading, keep_near, of_data)

    return numba.none(rows, numba.intp, numba.intp), generate


# prefetch(rows, row, column) starts to bring that item in from memory, without waiting for it.
prefetch = numba.extending.intrinsic(_prefetch)


def item_address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Of the item that an intrinsic's first arguments name: a matrix, a row and a column."""
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, args[0])
    return cgutils.get_item_pointer(context, builder, kind, array, args[1:3])


def call_llvm(builder: Any, name: str, returns: Any, *args: Any, fast: bool = False) -> Any:
    kind = ir.FunctionType(returns, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}")
    return builder.call(function, args, fastmath=("fast",) if fast else ())
