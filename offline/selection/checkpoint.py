"""The journal of a search: a header, then a line for each evaluation as soon as it ends.

A search follows from its seed and its scores alone. So resuming is starting again with the scores
at hand, and no population or generator has to be stored.
"""

from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import msgspec

from offline.journal import Journal
from offline.scoring import Scores
from streamner.errors import UsageError

FORMAT = 1
OTHER_INPUTS = "was made from other data or settings (tweets, folds or features)"


class Header(msgspec.Struct):
    format: int
    # The first release wrote none of these.
    inputs: str | None = None
    version: str | None = None
    sets_aside: bool = False


class Checkpoint:
    """Scores by key. They depend on the digest `inputs`, and not on how a search came by them."""

    def __init__(self, path: Path, inputs: str, sets_aside: bool = False) -> None:
        self._path = path
        self._header = Header(FORMAT, inputs, version("streamner"), sets_aside)
        self._journal = _open(path)
        found = self._journal.header
        if found is None:
            self._journal.set_header(self._header)
        elif found.version == self._header.version and found.inputs != inputs:
            raise _refusal(path, OTHER_INPUTS)
        self.scores = dict(self._journal.entries)  # those on a damaged line are scored again

    def adopt(self, scores_hold: Callable[[], bool]) -> None:
        """Take over a checkpoint from another version, if this one gives the same scores."""
        if self._journal.header == self._header:
            return
        if not scores_hold():
            raise _refusal(
                self._path,
                f"{OTHER_INPUTS}, or by a version of streamner that scores them otherwise",
            )
        self._journal.set_header(self._header)

    def add(self, key: str, scores: Scores) -> None:
        self.scores[key] = scores
        self._journal.append([(key, scores)])


def sets_aside(path: Path) -> bool:
    """Whether the search there keeps posts aside. A new one does."""
    header = _open(path).header
    return header is None or header.sets_aside


def _open(path: Path) -> Journal[Header, tuple[str, Scores]]:
    try:
        journal = Journal(path, Header, tuple[str, Scores])
    except ValueError:
        raise _refusal(path, "is damaged") from None
    if journal.header and journal.header.format != FORMAT:
        raise _refusal(
            path, f"has format {journal.header.format}, and this streamner reads {FORMAT}"
        )
    return journal


def _refusal(path: Path, problem: str) -> UsageError:
    return UsageError(
        f"The checkpoint {path} {problem}: choose another --output, or delete it to start afresh."
    )
