"""Where passwords and keys are read from."""

import os
from pathlib import Path

from streamner.daemon.settings import Secret
from streamner.errors import UsageError


def read_secret(name: str, given: Secret | None, file: Path | None) -> str:
    if given and file:
        raise UsageError(f"{name} and {name}_file are both set: keep one.")
    if file is None:
        return given.reveal() if given else ""
    try:
        return readable_copy(file).read_text(encoding="utf-8-sig").rstrip("\n")
    except (OSError, UnicodeDecodeError):
        raise UsageError(f"Cannot read {file} as text: check {name}_file.") from None


def readable_copy(file: Path) -> Path:
    """systemd hands a service its own copy of a file that only root can read."""
    folder = os.environ.get("CREDENTIALS_DIRECTORY")
    return Path(folder, file.name) if folder and not os.access(file, os.R_OK) else file
