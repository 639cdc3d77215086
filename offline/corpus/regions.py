"""The spans among Label Studio's results, which have a form for each control of its editor."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

Value = dict[str, Any]

# The first of these that a span has gives its type. The others only say more about it.
CONTROLS = ("labels", "taxonomy", "choices")


def is_labelled(value: Value) -> bool:
    """Whether it labels a part of the task, whatever the medium. A class for all of it does not."""
    return any(key.endswith("labels") or (key in CONTROLS and "start" in value) for key in value)


def spans_of(values: Iterable[Value]) -> list[Value]:
    regions = defaultdict(list)
    for value in values:
        if "start" in value or is_labelled(value):
            regions[_offsets(value)].append(value)
    return [span for region in regions.values() for span in _typed(region)]


def _offsets(value: Value) -> tuple[int, int]:
    start, end = value.get("start"), value.get("end")
    if type(start) is not int or type(end) is not int:
        raise ValueError(
            "a label is on HTML, paragraphs or another medium, with no offsets in a plain text; "
            "label the posts in a <Text> tag"
        )
    return start, end


def _typed(region: list[Value]) -> list[Value]:
    for control in CONTROLS:
        if spans := [x | {"label": _name(x[control][0])} for x in region if x.get(control)]:
            return spans
    start, end = _offsets(region[0])
    raise ValueError(
        f"the span from {start} to {end} has no type; give it one with <Labels> or <Taxonomy>, "
        "or delete it"
    )


def _name(choice: str | list[str]) -> str:
    """A taxonomy's whole path, since two branches may end in the same word."""
    return choice if isinstance(choice, str) else "/".join(choice)
