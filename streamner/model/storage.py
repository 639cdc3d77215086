"""The stored form of a CRF and of each kind of resource: a description, and named arrays."""

import io
import zipfile
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamner.features.feature import Feature
from streamner.features.gazetteer import Gazetteer
from streamner.features.lexicon import Lexicon
from streamner.features.words import Words
from streamner.model.weights import Crf, Resource
from streamner.text.characters import decode, encode

Arrays = dict[str, NDArray[Any]]
Archive = Mapping[str, NDArray[Any]]


class StoredCrf(msgspec.Struct, tag="crf"):
    labels: tuple[str, ...]
    features: list[str]
    reads_mentions: bool
    splits_compounds: bool = False  # format 1 lacks it


class StoredLexicon(msgspec.Struct, tag="lexicon"):
    columns: list[str]


class StoredGazetteer(msgspec.Struct, tag="gazetteer"):
    longest: int
    columns: list[str] = []  # format 1 has none


Stored = StoredCrf | StoredLexicon | StoredGazetteer


def as_npz(arrays: Arrays) -> bytes:
    """`np.savez_compressed` takes seven times as long, for a file that is 8% smaller."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=2) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.save(file, array, allow_pickle=False)
    return content.getvalue()


def store_all(
    crf: Crf, resources: Mapping[str, Resource], arrays: Arrays
) -> tuple[StoredCrf, dict[str, Stored]]:
    stored = store_crf(crf, "crf/", arrays)
    return stored, {name: store(x, f"resources/{name}/", arrays) for name, x in resources.items()}


def store(resource: Resource, prefix: str, arrays: Arrays) -> Stored:
    match resource:
        case Crf():
            return store_crf(resource, prefix, arrays)
        case Lexicon():
            _store_words(resource.words, prefix, arrays)
            arrays |= {f"{prefix}columns/{name}": x for name, x in resource.columns.items()}
            return StoredLexicon(list(resource.columns))
        case Gazetteer():
            _store_words(Words.of(list(resource.phrases)), prefix, arrays)
            arrays[prefix + "kinds"] = resource.kinds.astype(np.int32)
            for name, column in resource.columns.items():
                arrays[f"{prefix}columns/{name}"] = column.astype(np.int32)
            return StoredGazetteer(resource.longest, list(resource.columns))
    raise TypeError(f"no stored form for {type(resource).__name__}")


def restore(entry: Stored, prefix: str, arrays: Archive) -> Resource:
    """Raises ValueError if an array is missing, or is not what the entry needs."""
    match entry:
        case StoredCrf():
            return restore_crf(entry, prefix, arrays)
        case StoredLexicon():
            words = _restore_words(prefix, arrays)
            columns = {
                name: _restore_column(f"{prefix}columns/{name}", arrays, len(words) + 1)
                for name in entry.columns
            }
            return Lexicon(words, columns)
        case StoredGazetteer():
            phrases = _restore_words(prefix, arrays)
            kinds = _restore_kinds(prefix + "kinds", arrays, len(phrases))
            columns = {
                name: _restore_kinds(f"{prefix}columns/{name}", arrays, len(phrases))
                for name in entry.columns
            }
            if not 0 < entry.longest < 1 << 31:
                raise ValueError(f"the longest phrase of {prefix} is out of range")
            return Gazetteer(phrases, kinds, entry.longest, columns)


def read_array(arrays: Archive, name: str, dimensions: int | None, types: str) -> NDArray[Any]:
    """`types` lists numpy's codes for those that it may have."""
    if name not in arrays:
        raise ValueError(f"the array {name} is missing")
    array = arrays[name]
    if array.dtype not in map(np.dtype, types.split()) or dimensions not in (None, array.ndim):
        raise ValueError(f"the array {name} has the wrong type or shape")
    return np.ascontiguousarray(array)


def store_crf(crf: Crf, prefix: str, arrays: Arrays) -> StoredCrf:
    halved = crf.weights.astype(np.float16)
    arrays[prefix + "weights"] = halved if np.array_equal(halved, crf.weights) else crf.weights
    arrays[prefix + "keys"], arrays[prefix + "transitions"] = crf.keys, crf.transitions
    features = [str(feature) for feature in crf.features]
    return StoredCrf(crf.labels, features, crf.reads_mentions, crf.splits_compounds)


def restore_crf(entry: StoredCrf, prefix: str, arrays: Archive) -> Crf:
    return Crf(
        entry.labels,
        tuple(map(Feature.parse, entry.features)),
        read_array(arrays, prefix + "keys", 1, "u8"),
        read_array(arrays, prefix + "weights", 2, "f2 f4"),
        read_array(arrays, prefix + "transitions", 2, "f4"),
        entry.reads_mentions,
        entry.splits_compounds,
    )


def _store_words(words: Words, prefix: str, arrays: Arrays) -> None:
    text = decode(words.chars).encode("utf-8", "surrogatepass")
    arrays[prefix + "text"] = np.frombuffer(text, np.uint8)
    arrays[prefix + "lengths"] = words.length.astype(np.int32)


def _restore_words(prefix: str, arrays: Archive) -> Words:
    text = read_array(arrays, prefix + "text", 1, "u1").tobytes().decode("utf-8", "surrogatepass")
    lengths = read_array(arrays, prefix + "lengths", 1, "i4").astype(np.int64)
    edges = np.concatenate([[0], np.cumsum(lengths + 1)])
    if lengths.min(initial=0) < 0 or edges[-1] != len(text):
        raise ValueError(f"{prefix}lengths do not fit {prefix}text")
    return Words(encode(text).copy(), edges)


def _restore_kinds(name: str, arrays: Archive, phrases: int) -> NDArray[Any]:
    kinds = read_array(arrays, name, 1, "i4").astype(np.int64)
    if len(kinds) != phrases or kinds.min(initial=1) < 1:
        raise ValueError(f"{name} lacks a number above 0 for each phrase")
    return kinds


def _restore_column(name: str, arrays: Archive, rows: int) -> NDArray[Any]:
    column = read_array(arrays, name, None, "i1 u1 u2 u4 u8")
    if len(column) != rows or column.ndim != (2 if column.dtype == np.int8 else 1):
        raise ValueError(f"{name} lacks a number or a vector for each word")
    return column
