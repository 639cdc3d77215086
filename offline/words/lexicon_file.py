"""The file that `streamner embed` writes and `--words` reads."""

import zipfile
import zlib
from pathlib import Path
from typing import cast

import numpy as np

from streamner.errors import UsageError
from streamner.features.lexicon import Lexicon
from streamner.formats.files import write_atomically
from streamner.model.storage import Arrays, StoredLexicon, as_npz, restore, store

FORMAT = 1


def save_lexicon(lexicon: Lexicon, path: Path) -> None:
    arrays: Arrays = {"format": np.array(FORMAT), "columns": np.array(list(lexicon.columns))}
    store(lexicon, "lexicon/", arrays)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, as_npz(arrays))


def load_lexicon(path: Path) -> Lexicon:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            if arrays["format"] != FORMAT:
                raise UsageError(f"{path} is from a later streamner: upgrade streamner.")
            stored = StoredLexicon(arrays["columns"].tolist())
            return cast(Lexicon, restore(stored, "lexicon/", arrays))
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise UsageError(f"{path} is not a whole file from `streamner embed`.") from error
