"""numba's cache of machine code, made so that trouble with it only costs a compilation."""

import pickle
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core import caching, serialize


class _Checked(caching.CompileResultCacheImpl):  # type: ignore[misc]
    """zlib's checksum stops damaged code before it runs."""

    def reduce(self, compiled: Any) -> bytes:
        # The last part names the modules of all that it calls. Only code that handles Python's
        # objects needs those, and importing one of numba's brings SciPy with it.
        parts = *super().reduce(compiled)[:-1], ()
        return zlib.compress(serialize.dumps(parts), level=0)

    def rebuild(self, context: Any, payload: bytes) -> Any:
        return super().rebuild(context, pickle.loads(zlib.decompress(payload)))


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Checked

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Unlike numba's, it does not import the compiler's library, which takes 60 MB."""
        try:
            return self._load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise anything
            self._forget()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception:  # a full disk, or a damaged index that we may not delete
            self._forget()

    def _forget(self) -> None:
        """The index is written first, so after a failure it may name another signature's code."""
        with suppress(OSError):
            Path(self._cache_file._index_path).unlink()
