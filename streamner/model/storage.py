"""The stored form of a CRF and of each kind of resource: a description, and named arrays."""

from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamner.features.attributes import Resource
from streamner.features.feature import Feature
from streamner.features.gazetteer import Gazetteer
from streamner.features.lexicon import Lexicon
from streamner.features.words import Words
from streamner.model.weights import Crf
from streamner.text.characters import decode, encode

Arrays = dict[str, NDArray[Any]]
Archive = Mapping[str, NDArray[Any]]


class StoredCrf(msgspec.Struct, tag="crf"):
    labels: tuple[str, ...]
    features: list[str]
    reads_mentions: bool


class StoredLexicon(msgspec.Struct, tag="lexicon"):
    columns: list[str]


class StoredGazetteer(msgspec.Struct, tag="gazetteer"):
    longest: int


Stored = StoredCrf | StoredLexicon | StoredGazetteer


def store(resource: Resource, prefix: str, arrays: Arrays) -> Stored:
    match resource:
        case Crf():
            return store_crf(resource, prefix, arrays)
        case Lexicon():
            _store_words(resource.words, prefix, arrays)
            arrays |= {f"{prefix}columns/{name}": x for name, x in resource.columns.items()}
            return StoredLexicon(list(resource.columns))
        case Gazetteer():
            _store_words(Words.of(resource.phrases), prefix, arrays)
            arrays[prefix + "kinds"] = resource.kinds.astype(np.int32)
            return StoredGazetteer(resource.longest)
    raise TypeError(f"no stored form for {type(resource).__name__}")


def restore(entry: Stored, prefix: str, arrays: Archive) -> Resource:
    match entry:
        case StoredCrf():
            return restore_crf(entry, prefix, arrays)
        case StoredLexicon():
            columns = {name: arrays[f"{prefix}columns/{name}"] for name in entry.columns}
            return Lexicon(_restore_words(prefix, arrays), columns)
        case StoredGazetteer():
            phrases = _restore_words(prefix, arrays).strings()
            return Gazetteer(phrases, arrays[prefix + "kinds"].astype(np.int64), entry.longest)


def store_crf(crf: Crf, prefix: str, arrays: Arrays) -> StoredCrf:
    halved = crf.weights.astype(np.float16)
    arrays[prefix + "weights"] = halved if np.array_equal(halved, crf.weights) else crf.weights
    arrays[prefix + "keys"], arrays[prefix + "transitions"] = crf.keys, crf.transitions
    return StoredCrf(crf.labels, [str(feature) for feature in crf.features], crf.reads_mentions)


def restore_crf(entry: StoredCrf, prefix: str, arrays: Archive) -> Crf:
    return Crf(
        entry.labels,
        tuple(map(Feature.parse, entry.features)),
        arrays[prefix + "keys"],
        arrays[prefix + "weights"],
        arrays[prefix + "transitions"],
        entry.reads_mentions,
    )


def _store_words(words: Words, prefix: str, arrays: Arrays) -> None:
    text = decode(words.chars).encode("utf-8", "surrogatepass")
    arrays[prefix + "text"] = np.frombuffer(text, np.uint8)
    arrays[prefix + "lengths"] = words.length.astype(np.int32)


def _restore_words(prefix: str, arrays: Archive) -> Words:
    text = arrays[prefix + "text"].tobytes().decode("utf-8", "surrogatepass")
    edges = np.concatenate([[0], np.cumsum(arrays[prefix + "lengths"] + 1, dtype=np.int64)])
    return Words(encode(text).copy(), edges)
