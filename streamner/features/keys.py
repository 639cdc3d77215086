"""Every value of an attribute is a 64-bit key, and an index numbers the keys.

Stored models hold keys, so a change to how they are made needs a new format version.
"""

import numpy as np
from numpy.typing import NDArray

from streamner.jit import inner, kernel, prefetch

Keys = NDArray[np.uint64]
Rows = NDArray[np.int32]

ABSENT = np.uint64(0)  # the attribute says nothing here
SEED = np.uint64(0x243F6A8885A308D3)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_LOOK_AHEAD = 24


@inner
def mix(key: np.uint64, value: int | np.integer) -> np.uint64:
    key = (key ^ np.uint64(value)) * _MULTIPLIER
    return key ^ (key >> _HALF)


def empty_index(capacity: int) -> Keys:
    """An open-addressed table of (key, number), at most 2/3 full. Number 0 means not found."""
    return np.zeros((1 << (3 * capacity // 2 + 1).bit_length(), 2), np.uint64)


def build_index(keys: Keys) -> Keys:
    """Number the keys from 1. Of equal keys, the first keeps its number."""
    index = empty_index(len(keys))
    _insert(index, keys)
    return index


def keep_first(index: Keys, count: int) -> None:
    """Forget every key with a higher number than this."""
    entries = index[(index[:, 1] > 0) & (index[:, 1] <= count)]
    index[:] = 0
    _insert(index, entries[entries[:, 1].argsort(), 0].copy())


def look_up(index: Keys, keys: Keys) -> Rows:
    rows = np.empty(keys.shape, np.int32)
    _find(index, keys.ravel(), rows.ravel())
    return rows


@inner
def slot_of(index: Keys, key: np.uint64) -> int:
    """Where the key is, or else the free slot where it belongs."""
    slot = _home(index, key)
    while index[slot, 0] != key and index[slot, 0] != ABSENT:
        slot = (slot + 1) & (len(index) - 1)
    return slot


@inner
def expect(index: Keys, keys: Keys, at: int) -> None:
    """Prepare for a key that is some way past this one. Waiting for memory is most of a look-up."""
    if at + _LOOK_AHEAD < len(keys):
        prefetch(index, _home(index, keys[at + _LOOK_AHEAD]), 0)


@inner
def expect_pair(index: Keys, keys: Keys, at: int) -> None:
    """The same for the key that two neighbours make together."""
    if at + _LOOK_AHEAD < len(keys):
        prefetch(index, _home(index, mix(keys[at + _LOOK_AHEAD - 1], keys[at + _LOOK_AHEAD])), 0)


@inner
def _home(index: Keys, key: np.uint64) -> int:
    return np.int64(key * _MULTIPLIER >> _HALF) & (len(index) - 1)  # type: ignore[return-value]


@inner
def number_of(index: Keys, key: np.uint64) -> int:
    return np.int64(index[slot_of(index, key), 1])  # type: ignore[return-value]


@kernel
def _insert(index: Keys, keys: Keys) -> None:
    for number in range(len(keys)):
        expect(index, keys, number)
        slot = slot_of(index, keys[number])
        if index[slot, 0] != keys[number]:
            index[slot, 0], index[slot, 1] = keys[number], number + 1


@kernel
def _find(index: Keys, keys: Keys, rows: Rows) -> None:
    for at in range(len(keys)):
        expect(index, keys, at)
        rows[at] = number_of(index, keys[at])
