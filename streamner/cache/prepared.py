"""Values that are slow to make, in files from which their arrays are mapped.

Only the pages that are read take memory, and processes share those. A file has the arrays, then a
pickle of the rest, then where that pickle starts, and a checksum. Trouble with it only costs time.
"""

import mmap
import os
import pickle
import struct
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np
import regex
from crc32c import crc32c
from platformdirs import user_cache_path

from streamner.cache.fingerprint import PACKAGE, fingerprint

Value = TypeVar("Value")

MOST_BYTES = 800_000_000  # the files that were used longest ago make way
_ALIGNMENT = 64  # so that each array starts on a cache line
_WORD = struct.Struct("<Q")
_READ_AT_ONCE = 1 << 18


class _UnfitError(Exception):
    """The file is damaged, is not what its name says, or would be too large."""


def prepared(name: str, make: Callable[[], Value]) -> Value:
    """What `make` returns. Its result may depend only on `name` and on our code."""
    versions = f"{sys.version} {np.__version__} {regex.__version__}".encode()
    stem = f"{name}-{crc32c(versions, fingerprint(PACKAGE / 'model')):08x}"
    value: Value
    with suppress(OSError, _UnfitError):
        value = _read(stem)
        return value
    value = make()
    with suppress(OSError, _UnfitError):
        _write(stem, value)
        value = _read(stem)
    return value


def _folder() -> Path:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(chosen) / "prepared"
    # For a user with no home, platformdirs raises, or in older versions leaves the ~ in the path.
    with suppress(RuntimeError):
        if (usual := user_cache_path("streamner")).is_absolute():
            return usual / "prepared"
    raise FileNotFoundError("there is no cache folder")


def _read(stem: str) -> Any:
    with (_folder() / stem).open("rb") as file:
        size = file.seek(0, os.SEEK_END) - _WORD.size
        if size < _WORD.size or _checksum(stem, file, size) != file.read():
            raise _UnfitError
        # Copy on write keeps the arrays writable, and so of the type that kernels are compiled for.
        content = memoryview(mmap.mmap(file.fileno(), size, access=mmap.ACCESS_COPY))
    with suppress(OSError):
        os.utime(file.name)
    [start] = _WORD.unpack(content[-_WORD.size :])
    spans, rest = pickle.loads(content[start:])
    return pickle.loads(rest, buffers=[content[first:end] for first, end in spans])


def _write(stem: str, value: object) -> None:
    arrays: list[pickle.PickleBuffer] = []
    rest, spans = pickle.dumps(value, 5, buffer_callback=arrays.append), []
    _folder().mkdir(0o700, parents=True, exist_ok=True)
    _make_room(sum(array.raw().nbytes for array in arrays))
    descriptor, unfinished = tempfile.mkstemp(dir=_folder())
    try:
        with os.fdopen(descriptor, "w+b") as file:
            for array in arrays:
                first = file.seek(-file.tell() % _ALIGNMENT, os.SEEK_CUR)
                spans.append((first, first + file.write(array.raw())))
            file.write(pickle.dumps((spans, rest)) + _WORD.pack(file.tell()))
            file.write(_checksum(stem, file, file.tell()))
        Path(unfinished).replace(_folder() / stem)  # others may have the old file mapped
    finally:
        Path(unfinished).unlink(missing_ok=True)


def _checksum(stem: str, file: IO[bytes], size: int) -> bytes:
    """Of its name and this much of it. Reading through the map would keep every page in memory."""
    checksum = crc32c(stem.encode())
    file.seek(0)
    for first in range(0, size, _READ_AT_ONCE):
        checksum = crc32c(file.read(min(_READ_AT_ONCE, size - first)), checksum)
    return _WORD.pack(checksum)


def _make_room(size: int) -> None:
    if size > MOST_BYTES // 2:  # it and the rest would push each other out at every start
        raise _UnfitError
    files = [(file.stat(), file) for file in _folder().iterdir()]
    for status, file in sorted(files, key=lambda pair: -pair[0].st_mtime):
        size += status.st_size
        if size > MOST_BYTES:
            file.unlink()
