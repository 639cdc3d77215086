"""Every value of an attribute is a 64-bit key, and an index numbers the keys.

Stored models hold keys, so a change to how they are made needs a new format version.
"""

import numpy as np
from numpy.typing import NDArray

from streamner.jit import Records, Rows, aligned_zeros, inner, kernel, prefetch
from streamner.lanes import PAIRS, paired_with

Keys = NDArray[np.uint64]
Index = NDArray[np.void]  # of _ENTRY

ABSENT = np.uint64(0)  # the attribute says nothing here
SEED = np.uint64(0x243F6A8885A308D3)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_LOOK_AHEAD = 40
_FULLEST = 0.6
KEYS_AT_ONCE = 1024
_HIT = np.dtype([("place", np.uint32), ("number", np.uint32)], align=True)
_ENTRY = np.dtype([("key", np.uint64), ("number", np.int64)], align=True)
_BUCKET = PAIRS  # a search starts at the first entry of a cache line


@inner
def mix(key: np.uint64, value: int | np.integer) -> np.uint64:
    key = (key ^ np.uint64(value)) * _MULTIPLIER
    return key ^ (key >> _HALF)


def empty_index(capacity: int) -> Index:
    """An open-addressed table of keys and their numbers. Number 0 means not found.

    A search ends only at its key or at a free slot, so never enter more than `capacity` keys.
    """
    return aligned_zeros((_BUCKET * (1 + int(capacity / _FULLEST) // _BUCKET),), _ENTRY)


def build_index(keys: Keys, room: float = 1) -> Index:
    """Number the keys from 1. Of equal keys, the first keeps its number.

    With more `room`, as a multiple of the keys, a search for an absent key ends sooner.
    """
    index = empty_index(int(room * len(keys)))
    _insert(index, keys)
    return index


def keep_first(index: Index, count: int) -> None:
    """Forget every key with a higher number than this."""
    entries = index.compress((index["number"] > 0) & (index["number"] <= count))
    index.view(np.uint8).fill(0)
    _insert(index, entries["key"][entries["number"].argsort()])


def look_up(index: Index, keys: Keys) -> Rows:
    rows = np.zeros(keys.shape, np.int32)
    _look_up(index, keys.ravel(), room_for_hits(keys.size), rows.ravel())
    return rows


def room_for_hits(keys: int) -> Records:
    return np.empty(min(keys, KEYS_AT_ONCE), _HIT)


@inner
def find_hits(index: Index, keys: Keys, hits: Records) -> int:
    """Fill in the place and number of each key that the index has, and return their count.

    Absent and unknown keys come at random, so both are sifted out without a branch.
    """
    present = found = 0
    for at in range(len(keys)):
        hits[np.uint64(present)]["place"] = at
        present += keys[at] != ABSENT
    for hit in hits[: min(present, _LOOK_AHEAD)]:
        fetch(index, keys[hit["place"]])
    for turn in range(present):
        if turn + _LOOK_AHEAD < present:
            fetch(index, keys[hits[turn + _LOOK_AHEAD]["place"]])
        hit, place = hits[np.uint64(found)], hits[turn]["place"]
        hit["place"], hit["number"] = place, number_of(index, keys[place])
        found += hit["number"] != 0
    return found


@inner
def slot_of(index: Index, key: np.uint64) -> int:
    """Where the key is, or else the free slot where it belongs."""
    slot = _home(index, key)
    while index[slot]["key"] != key and index[slot]["key"] != ABSENT:
        slot = slot + 1 if slot + 1 < len(index) else 0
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
    bucket = (key * _MULTIPLIER >> _HALF) * np.uint64(len(index) // _BUCKET) >> _HALF
    return _BUCKET * np.int64(bucket)  # type: ignore[return-value]


@inner
def number_of(index: Index, key: np.uint64) -> int:
    """Reads a whole bucket at a time, since where in it a search ends can't be foreseen."""
    first = _home(index, key)
    number: int = paired_with(index, first, key)
    while number | (index[first + _BUCKET - 1]["key"] == ABSENT) == 0:  # it may have spilled over
        first = first + _BUCKET if first + _BUCKET < len(index) else 0
        number = paired_with(index, first, key)
    return number


@kernel
def _insert(index: Index, keys: Keys) -> None:
    for number in range(len(keys)):
        expect(index, keys, number)
        entry = index[slot_of(index, keys[number])]
        if entry["key"] != keys[number]:
            entry["key"], entry["number"] = keys[number], number + 1


@kernel
def _look_up(index: Index, keys: Keys, room: Records, rows: Rows) -> None:
    for first in range(0, len(keys), KEYS_AT_ONCE):
        for hit in room[: find_hits(index, keys[first : first + KEYS_AT_ONCE], room)]:
            rows[first + hit["place"]] = hit["number"]
