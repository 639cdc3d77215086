"""Every value of an attribute is a 64-bit key, and an index numbers the keys.

Stored models hold keys, so a change to how they are made needs a new format version.
"""

import numpy as np
from numpy.typing import NDArray

from streamner.jit import Ints, Rows, inner, kernel, prefetch

Keys = NDArray[np.uint64]
Index = NDArray[np.void]  # of _ENTRY

ABSENT = np.uint64(0)  # the attribute says nothing here
SEED = np.uint64(0x243F6A8885A308D3)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_LOOK_AHEAD = 40
_AT_ONCE = 1024
_ENTRY = np.dtype([("key", np.uint64), ("number", np.int64)], align=True)


@inner
def mix(key: np.uint64, value: int | np.integer) -> np.uint64:
    key = (key ^ np.uint64(value)) * _MULTIPLIER
    return key ^ (key >> _HALF)


def empty_index(capacity: int) -> Index:
    """An open-addressed table of keys and their numbers. Number 0 means not found.

    A search ends only at its key or at a free slot, so never enter more than `capacity` keys.
    """
    return np.zeros(1 << (3 * capacity // 2 + 1).bit_length(), _ENTRY)


def build_index(keys: Keys, room: int = 1) -> Index:
    """Number the keys from 1. Of equal keys, the first keeps its number.

    With more `room`, as a multiple of the keys, a search for an absent key ends sooner.
    """
    index = empty_index(room * len(keys))
    _insert(index, keys)
    return index


def keep_first(index: Index, count: int) -> None:
    """Forget every key with a higher number than this."""
    entries = index.compress((index["number"] > 0) & (index["number"] <= count))
    index.view(np.uint8).fill(0)
    _insert(index, entries["key"][entries["number"].argsort()])


def look_up(index: Index, keys: Keys) -> Rows:
    rows = np.empty(keys.shape, np.int32)
    _find(index, keys.ravel(), np.empty(min(keys.size, _AT_ONCE), np.int64), rows.ravel())
    return rows


@inner
def slot_of(index: Index, key: np.uint64) -> int:
    """Where the key is, or else the free slot where it belongs."""
    slot = _home(index, key)
    while index[slot]["key"] != key and index[slot]["key"] != ABSENT:
        slot = (slot + 1) & (len(index) - 1)
    return slot


@inner
def expect(index: Index, keys: Keys, at: int) -> None:
    """Prepare for a key that is some way past this one. Waiting for memory is most of a look-up."""
    if at + _LOOK_AHEAD < len(keys):
        fetch(index, keys[at + _LOOK_AHEAD])


@inner
def fetch(index: Index, key: np.uint64) -> None:
    prefetch(index, (_home(index, key),))


@inner
def _home(index: Index, key: np.uint64) -> int:
    return np.int64(key * _MULTIPLIER >> _HALF) & (len(index) - 1)  # type: ignore[return-value]


@inner
def number_of(index: Index, key: np.uint64) -> int:
    return index[slot_of(index, key)]["number"]  # type: ignore[no-any-return]


@kernel
def _insert(index: Index, keys: Keys) -> None:
    for number in range(len(keys)):
        expect(index, keys, number)
        entry = index[slot_of(index, keys[number])]
        if entry["key"] != keys[number]:
            entry["key"], entry["number"] = keys[number], number + 1


@kernel
def _find(index: Index, keys: Keys, wanted: Ints, rows: Rows) -> None:
    """Absent keys come at random, so they are sifted out without a branch."""
    for first in range(0, len(keys), _AT_ONCE):
        count = 0
        for at in range(first, min(first + _AT_ONCE, len(keys))):
            rows[at], wanted[count] = 0, at
            count += keys[at] != ABSENT
        for turn in range(count + _LOOK_AHEAD):
            if turn < count:
                fetch(index, keys[wanted[turn]])
            if turn >= _LOOK_AHEAD:
                at = wanted[turn - _LOOK_AHEAD]
                rows[at] = number_of(index, keys[at])
