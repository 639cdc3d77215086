"""Messages as a table with an entity a row, for CSV and Parquet."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from streamner.formats.posts import STANDARD_FIELDS, Wanted
from streamner.formats.posts.mending import mend_surrogates
from streamner.messages.message import Deletion, Message, Output

CONTEXT_CHARACTERS = 280
USUAL_COLUMNS = ("id", "text", "type", "start", "end", "confidence", "context")
FIELDS = "fields."  # before the name of each of the user's own


class EntityRows:
    def __init__(self, wanted: Wanted, with_entity_ids: bool) -> None:
        self._standard = [name for name in STANDARD_FIELDS if name in wanted.keep]
        self._fields, self._keeps = wanted.fields, bool(wanted.keep)
        self._deleted = [False] if wanted.deletions else []
        self._with_entity_ids = with_entity_ids
        self.columns = [*USUAL_COLUMNS, *self._standard, *(FIELDS + name for name in self._fields)]
        self.columns += ["deleted"] * wanted.deletions + ["entity_id"] * with_entity_ids

    def of(self, outputs: Sequence[Output]) -> Iterator[list[Any]]:
        """A deletion has a row of its own. A cell with no value is None."""
        for output in outputs:
            if isinstance(output, Deletion):
                yield list(map({"id": output.id, "deleted": True}.get, self.columns))
            elif output.entities:
                kept = self._kept(output) if self._keeps else self._deleted
                for entity in output.entities:
                    start, end = entity.start, entity.end
                    first, last = max(start - CONTEXT_CHARACTERS, 0), end + CONTEXT_CHARACTERS
                    row = [output.id, entity.text, entity.type, start, end, entity.confidence]
                    row += output.text[first:last], *kept
                    yield [*row, entity.id] if self._with_entity_ids else row

    def _kept(self, message: Message) -> list[Any]:
        fields = message.fields or {}
        standard = [getattr(message, name) for name in self._standard]
        return [*standard, *(as_text(fields.get(name)) for name in self._fields), *self._deleted]


def as_text(value: object) -> str | None:
    """For a column, which has one type. Anything but a string or null is its JSON."""
    if value is None or isinstance(value, str):
        return value
    written = msgspec.json.encode(value)
    if written.startswith(b'"') or written == b"null":
        text: str | None = msgspec.json.decode(mend_surrogates(written))
        return text
    return written.decode()
