"""Tells one version of our code from another, so that nothing stale is loaded."""

import zlib
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent.parent
_SHARED = "jit.py", "lanes.py", "cache/*.py", "crf/*.py", "features/*.py", "text/*.py"


@cache
def fingerprint(folder: Path) -> int:
    """Of the code in this folder, and of all that such code computes with."""
    files = sorted({*folder.glob("*.py"), *(file for x in _SHARED for file in PACKAGE.glob(x))})
    return zlib.crc32(b"".join(file.read_bytes() for file in files))
