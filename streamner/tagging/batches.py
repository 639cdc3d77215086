"""How the tagger takes a caller's batch: checked, in pieces, and with no garbage collection."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

Sized = TypeVar("Sized", bound=Sequence[Any])


def listed(strings: Iterable[str], what: str) -> Sequence[str]:
    if isinstance(strings, str):
        raise TypeError(f"expected a list of {what}, not one string")
    return strings if isinstance(strings, list) else list(strings)


def check_strings(strings: Iterable[object], what: str, remedy: str = "") -> None:
    for position, string in enumerate(strings):
        if not isinstance(string, str):
            kind = type(string).__name__
            raise TypeError(f"{what} {position} is {kind}, not str{remedy}") from None


def pieces(items: Sequence[Sized], size: int) -> Iterator[Sequence[Sized]]:
    """Consecutive runs of about this total length. An item that is longer comes alone."""
    if len(items) < 100 and sum(map(len, items)) < size:
        yield items
        return
    lengths = np.fromiter(map(len, items), np.int64, len(items))
    full = np.diff(np.cumsum(lengths + 1) // size) | (lengths[:-1] >= size)
    cuts = (np.flatnonzero(full) + 1).tolist()
    for start, end in pairwise([0, *cuts, len(items)]):
        yield items[start:end]


@contextmanager
def collection_paused() -> Iterator[None]:
    """Only the thread that will resume it may pause it, or a race could leave it off for good."""
    collecting = gc.isenabled()
    if collecting:
        gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()
