"""A streaming named-entity tagger for tweets."""

import importlib
from typing import TYPE_CHECKING

from streamner.errors import StreamnerError

if TYPE_CHECKING:
    from streamner.tagging.tagger import Entity, Tagger, load

__all__ = ["Entity", "StreamnerError", "Tagger", "load"]


def __getattr__(name: str) -> object:
    """Import numba on first use, so that `streamner --help` answers at once."""
    if name not in __all__:
        raise AttributeError(f"module 'streamner' has no attribute {name!r}")
    return getattr(importlib.import_module("streamner.tagging.tagger"), name)
