"""What the tagger returns."""

import dataclasses
from typing import Any

import msgspec


# A Struct is the quickest to make and to encode. Declaring it a dataclass too changes none of its
# methods, and is how pandas and Polars find its columns.
@dataclasses.dataclass(init=False, repr=False, eq=False, match_args=False)
class Entity(msgspec.Struct, frozen=True, gc=False, omit_defaults=True, repr_omit_defaults=True):
    """A name in a text. `start` and `end` slice `text` out of the string that was tagged.

    `confidence` is the probability that exactly this span has this type, to four decimals.
    `id` is the one that your list gives this name, if any.
    """

    text: str
    type: str
    start: int
    end: int
    confidence: float
    id: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Every field as a plain value, ready for `json.dumps`."""
        return msgspec.structs.asdict(self)
