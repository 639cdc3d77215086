"""The model directory: `model.json`, and the file of arrays that it names.

The arrays' file is named after its checksum, so replacing `model.json` switches from one whole
model to another in a single step.
"""

import hashlib
import io
import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamner.errors import StreamnerError, UsageError
from streamner.features.attributes import Resource
from streamner.features.feature import Feature
from streamner.features.gazetteer import Gazetteer
from streamner.features.lexicon import Lexicon
from streamner.features.words import Words
from streamner.model.model import About, Model
from streamner.model.weights import Crf
from streamner.text.characters import decode, encode

FORMAT = 1
MANIFEST = "model.json"
SHIPPED = Path(__file__).parent / "tweets-en"

Arrays = dict[str, NDArray[Any]]


class _Crf(msgspec.Struct, tag="crf"):
    labels: tuple[str, ...]
    features: list[str]
    reads_mentions: bool


class _Lexicon(msgspec.Struct, tag="lexicon"):
    columns: list[str]


class _Gazetteer(msgspec.Struct, tag="gazetteer"):
    longest: int


class _Manifest(msgspec.Struct):
    format: int
    about: About
    crf: _Crf
    resources: dict[str, _Crf | _Lexicon | _Gazetteer]
    arrays_sha256: str


def save_model(model: Model, directory: Path) -> Model:
    """Returns the model under the id that it has on disk."""
    arrays: Arrays = {"vocabulary": model.vocabulary}
    crf = _store_crf(model.crf, "crf/", arrays)
    resources = {
        name: _store(resource, f"resources/{name}/", arrays)
        for name, resource in model.resources.items()
    }
    archive = io.BytesIO()
    np.savez_compressed(archive, allow_pickle=False, **arrays)
    digest = hashlib.sha256(archive.getbuffer()).hexdigest()
    fields = msgspec.to_builtins(_Manifest(FORMAT, model.about, crf, resources, digest))
    fields["sha256"] = _checksum(fields)

    directory.mkdir(parents=True, exist_ok=True)
    current = directory / _arrays_name(digest)
    write_atomically(current, archive.getvalue())
    write_atomically(directory / MANIFEST, json.dumps(fields, indent=1).encode() + b"\n")
    for stale in set(directory.glob(_arrays_name("?" * 16))) - {current}:
        stale.unlink()
    return replace(model, checksum=fields["sha256"])


def load_model(path: str | os.PathLike[str] | None = None) -> Model:
    directory = SHIPPED if path is None else Path(path)
    manifest, checksum = _read_manifest(directory)
    file = directory / _arrays_name(manifest.arrays_sha256)
    if not file.is_file():
        raise _damaged(directory, f"{file.name} is missing")
    content = file.read_bytes()
    if hashlib.sha256(content).hexdigest() != manifest.arrays_sha256:
        raise _damaged(directory, f"{file.name} does not match its checksum")
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        resources = {
            name: _restore(entry, f"resources/{name}/", arrays)
            for name, entry in manifest.resources.items()
        }
        crf = _restore_crf(manifest.crf, "crf/", arrays)
        return Model(crf, resources, manifest.about, arrays["vocabulary"], checksum)


def write_atomically(path: Path, content: bytes) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _read_manifest(directory: Path) -> tuple[_Manifest, str]:
    if not (directory / MANIFEST).is_file():
        raise UsageError(f"{directory} is not a model: give the directory that holds {MANIFEST}.")
    try:
        fields = msgspec.json.decode((directory / MANIFEST).read_bytes(), type=dict[str, Any])
        if fields.get("format", FORMAT) != FORMAT:
            raise StreamnerError(
                f"The model in {directory} has format {fields['format']!r}, and this streamner "
                f"reads format {FORMAT}: upgrade streamner."
            )
        checksum = fields.pop("sha256", None)
        if checksum != _checksum(fields):
            raise _damaged(directory, f"{MANIFEST} does not match its checksum")
        return msgspec.convert(fields, _Manifest), checksum
    except ValueError as error:
        raise _damaged(directory, f"{MANIFEST} is unreadable") from error


def _damaged(directory: Path, cause: str) -> StreamnerError:
    return StreamnerError(f"The model in {directory} is damaged ({cause}): copy or train it again.")


def _checksum(fields: dict[str, Any]) -> str:
    """Of the content, so that a change of line ends does no harm."""
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


def _arrays_name(digest: str) -> str:
    return f"arrays-{digest[:16]}.npz"


def _store(resource: Resource, prefix: str, arrays: Arrays) -> _Crf | _Lexicon | _Gazetteer:
    match resource:
        case Crf():
            return _store_crf(resource, prefix, arrays)
        case Lexicon():
            _store_words(resource.words, prefix, arrays)
            arrays |= {f"{prefix}columns/{name}": x for name, x in resource.columns.items()}
            return _Lexicon(list(resource.columns))
        case Gazetteer():
            _store_words(Words.of(resource.phrases), prefix, arrays)
            arrays[prefix + "kinds"] = resource.kinds.astype(np.int32)
            return _Gazetteer(resource.longest)
    raise TypeError(f"no stored form for {type(resource).__name__}")


def _restore(entry: _Crf | _Lexicon | _Gazetteer, prefix: str, arrays: Arrays) -> Resource:
    match entry:
        case _Crf():
            return _restore_crf(entry, prefix, arrays)
        case _Lexicon():
            columns = {name: arrays[f"{prefix}columns/{name}"] for name in entry.columns}
            return Lexicon(_restore_words(prefix, arrays), columns)
        case _Gazetteer():
            phrases = _restore_words(prefix, arrays).strings()
            return Gazetteer(phrases, arrays[prefix + "kinds"].astype(np.int64), entry.longest)


def _store_crf(crf: Crf, prefix: str, arrays: Arrays) -> _Crf:
    halved = crf.weights.astype(np.float16)
    arrays[prefix + "weights"] = halved if np.array_equal(halved, crf.weights) else crf.weights
    arrays[prefix + "keys"], arrays[prefix + "transitions"] = crf.keys, crf.transitions
    return _Crf(crf.labels, [str(feature) for feature in crf.features], crf.reads_mentions)


def _restore_crf(entry: _Crf, prefix: str, arrays: Arrays) -> Crf:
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


def _restore_words(prefix: str, arrays: Arrays) -> Words:
    text = arrays[prefix + "text"].tobytes().decode("utf-8", "surrogatepass")
    edges = np.concatenate([[0], np.cumsum(arrays[prefix + "lengths"] + 1, dtype=np.int64)])
    return Words(encode(text).copy(), edges)
