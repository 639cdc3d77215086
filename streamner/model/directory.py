"""The model directory: `model.json`, and the file of arrays that it names.

The arrays' file is named after its checksum, so replacing `model.json` switches from one whole
model to another in a single step.
"""

import hashlib
import json
import os
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

import msgspec
import numpy as np

from streamner.cache.prepared import prepared
from streamner.errors import StreamnerError, UsageError
from streamner.formats.files import write_atomically
from streamner.model.model import About, Model
from streamner.model.soundness import check_model
from streamner.model.storage import (
    Arrays,
    Stored,
    StoredCrf,
    as_npz,
    read_array,
    restore,
    restore_crf,
    store_all,
)

FORMAT = 2
MANIFEST = "model.json"
SHIPPED = Path(__file__).parent / "tweets-en"


class _Manifest(msgspec.Struct):
    format: int
    about: About
    crf: StoredCrf
    resources: dict[str, Stored]
    arrays_sha256: str


def save_model(model: Model, directory: Path) -> Model:
    """Returns the model under the id that it has on disk."""
    arrays: Arrays = {"vocabulary": model.vocabulary}
    crf, resources = store_all(model.crf, model.resources, arrays)
    archive = as_npz(arrays)
    digest = hashlib.sha256(archive).hexdigest()
    fields = msgspec.to_builtins(_Manifest(FORMAT, model.about, crf, resources, digest))
    fields["sha256"] = _checksum(fields)

    directory.mkdir(parents=True, exist_ok=True)
    current = directory / _arrays_name(digest)
    write_atomically(current, archive)
    write_atomically(directory / MANIFEST, json.dumps(fields, indent=1).encode() + b"\n")
    for stale in set(directory.glob(_arrays_name("?" * 16))) - {current}:
        stale.unlink()
    return model.as_stored(fields["sha256"])


def load_model(path: str | os.PathLike[str] | None = None) -> Model:
    directory = SHIPPED if path is None else Path(path)
    manifest, checksum = _read_manifest(directory)
    file = directory / _arrays_name(manifest.arrays_sha256)
    if not file.is_file():
        raise _damaged(directory, f"{file.name} is missing")
    with file.open("rb") as arrays:  # once, since a newer model may take its place at any time
        if hashlib.file_digest(arrays, "sha256").hexdigest() != manifest.arrays_sha256:
            raise _damaged(directory, f"{file.name} does not match its checksum")

        def unpack() -> Model:
            try:
                model = _restore(manifest, arrays)
                check_model(model)
            except (ValueError, EOFError, UsageError, zipfile.BadZipFile, zlib.error) as error:
                raise _damaged(directory, str(error).rstrip(".")) from error
            model.build_tables()
            return model.as_stored(checksum)

        return prepared(f"model-{checksum}", unpack)


def shipped_checksum() -> str:
    return _read_manifest(SHIPPED)[1]


def format_of(path: Path | None) -> int:
    return _read_manifest(path or SHIPPED)[0].format


def _restore(manifest: _Manifest, file: IO[bytes]) -> Model:
    with np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
        resources = {
            name: restore(entry, f"resources/{name}/", arrays)
            for name, entry in manifest.resources.items()
        }
        crf = restore_crf(manifest.crf, "crf/", arrays)
        return Model(crf, resources, manifest.about, read_array(arrays, "vocabulary", 1, "u8"))


def _read_manifest(directory: Path) -> tuple[_Manifest, str]:
    if not (directory / MANIFEST).is_file():
        raise UsageError(f"{directory} is not a model: give the directory that holds {MANIFEST}.")
    try:
        fields = msgspec.json.decode((directory / MANIFEST).read_bytes(), type=dict[str, Any])
        if fields.get("format", FORMAT) not in range(1, FORMAT + 1):
            raise StreamnerError(
                f"The model in {directory} has format {fields['format']!r}, and this streamner "
                f"reads formats up to {FORMAT}: upgrade streamner."
            )
        checksum = fields.pop("sha256", None)
        if checksum != _checksum(fields):
            raise _damaged(directory, f"{MANIFEST} does not match its checksum")
        return msgspec.convert(fields, _Manifest), checksum
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise _damaged(directory, f"{MANIFEST} is unreadable") from error


def _damaged(directory: Path, cause: str) -> StreamnerError:
    return StreamnerError(f"The model in {directory} is damaged ({cause}): copy or train it again.")


def _checksum(fields: dict[str, Any]) -> str:
    """Of the content, so that a change of line ends does no harm."""
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


def _arrays_name(digest: str) -> str:
    return f"arrays-{digest[:16]}.npz"
