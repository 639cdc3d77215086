"""The journal of a search: a header, then a line for each evaluation as soon as it ends.

A search follows from its seed and its scores alone. So resuming is starting again with the scores
at hand, and no population or generator has to be stored.
"""

from collections.abc import Callable, Mapping
from importlib.metadata import version
from pathlib import Path

import msgspec

from offline.journal import Journal
from offline.scoring import Scores
from streamner.errors import UsageError

FORMAT = 1
INPUTS = "tweets, folds or features"


class Header(msgspec.Struct):
    format: int
    made_from: dict[str, str]
    # A header without these is judged by its scores alone.
    inputs: str | None = None
    version: str | None = None


class Checkpoint:
    """Scores by key. They depend on the settings in `made_from`, and on the digest `inputs`."""

    def __init__(self, path: Path, made_from: Mapping[str, str], inputs: str) -> None:
        self._path = path
        self._header = Header(FORMAT, dict(made_from), inputs, version("streamner"))
        try:
            self._journal = Journal(path, Header, tuple[str, Scores])
        except ValueError:
            raise self._refusal("is damaged") from None
        if self._journal.header is None:
            self._journal.set_header(self._header)
        elif problem := _mismatch(self._journal.header, self._header):
            raise self._refusal(problem)
        self.scores = dict(self._journal.entries)  # those on a damaged line are scored again

    def adopt(self, scores_hold: Callable[[], bool]) -> None:
        """Take over a checkpoint from another version, if this one gives the same scores."""
        if self._journal.header == self._header:
            return
        if not scores_hold():
            raise self._refusal(
                f"was made from other data or settings ({INPUTS}), or by a version of streamner "
                "that scores them otherwise"
            )
        self._journal.set_header(self._header)

    def add(self, key: str, scores: Scores) -> None:
        self.scores[key] = scores
        self._journal.append([(key, scores)])

    def _refusal(self, problem: str) -> UsageError:
        return UsageError(
            f"The checkpoint {self._path} {problem}: choose another --output, or delete it to "
            "start afresh."
        )


def _mismatch(found: Header, wanted: Header) -> str | None:
    if found.format != wanted.format:
        return f"has format {found.format}, and this streamner reads {wanted.format}"
    changed = [INPUTS] if found.inputs not in (None, wanted.inputs) else []
    changed += [
        name for name, value in wanted.made_from.items() if found.made_from.get(name) != value
    ]
    if changed:
        return f"was made from other data or settings ({', '.join(changed)})"
    return None
