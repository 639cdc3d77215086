"""Where the public corpora are on this machine."""

import os
from pathlib import Path

from platformdirs import user_cache_path

from streamner.errors import UsageError


def cache_directory() -> Path:
    return user_cache_path("streamner")


def data_directory() -> Path:
    return Path(os.environ.get("STREAMNER_DATA") or cache_directory() / "data")


def public_file(name: str) -> Path:
    path = data_directory() / name
    if not path.exists():
        raise UsageError(
            f"{path} is missing: download the public corpora with `streamner data`, or set "
            "STREAMNER_DATA to the folder that holds them."
        )
    return path
