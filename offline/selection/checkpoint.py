"""The journal of a search: a header, then a line for each evaluation as soon as it ends.

A search follows from its seed and its scores alone. So resuming is starting again with the scores
at hand, and no population or generator has to be stored.
"""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from offline.scoring import Scores
from streamner.errors import UsageError

FORMAT = 1


class Header(msgspec.Struct):
    format: int
    made_from: dict[str, str]


class Checkpoint:
    """Scores by key. `made_from` names everything that they depend on."""

    def __init__(self, path: Path, made_from: Mapping[str, str]) -> None:
        self._path = path
        self.scores: dict[str, Scores] = {}
        header = Header(FORMAT, dict(made_from))
        lines = path.read_bytes().splitlines() if path.exists() else []
        if not lines:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(msgspec.json.encode(header))
            return
        if problem := _mismatch(lines[0], header):
            raise UsageError(
                f"The checkpoint {path} {problem}: choose another --output, or delete it to "
                "start afresh."
            )
        for line in lines[1:]:
            with suppress(ValueError):  # a line cut short by a kill is scored again
                key, scores = msgspec.json.decode(line, type=tuple[str, Scores])
                self.scores[key] = scores

    def add(self, key: str, scores: Scores) -> None:
        self.scores[key] = scores
        with self._path.open("ab") as journal:
            journal.write(b"\n" + msgspec.json.encode((key, scores)))


def _mismatch(line: bytes, wanted: Header) -> str | None:
    try:
        found = msgspec.json.decode(line, type=Header)
    except ValueError:
        return "is damaged"
    if found.format != wanted.format:
        return f"has format {found.format}, and this streamner reads {wanted.format}"
    changed = [
        name for name, value in wanted.made_from.items() if found.made_from.get(name) != value
    ]
    if changed:
        return f"was made from other data or settings ({', '.join(changed)})"
    return None
