"""Paths say where a field is, in a JSON object and in a table's row alike.

user.screen_name                 a member of a member, or a column of that whole name
referenced_tweets[retweeted].id  a member of the item whose `type` is "retweeted"
at://{did}/{rkey}                a text that is put together from other paths
"""

import ast
import re
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, TypedDict

import msgspec
from msgspec import Raw

Members = dict[str, Any]
Tree = dict[str, "Tree"]

SLOT = re.compile(r"\{(.*?)\}")
SELECTOR = re.compile(r"\[(\w+)\]")
SCALAR = str | int | float | bool | None
LONGEST_PRINTED = 100_000  # characters, since Python's parser takes hundreds of bytes for each

# A fraction stays as it was written, so that an id is never rounded.
decode_any = msgspec.json.Decoder(float_hook=Raw).decode


def dotted(path: str) -> str:
    """The name that a table gives this path's column."""
    return SELECTOR.sub(r".\1", path)


@cache
def parts_of(path: str) -> list[str]:
    """The paths that it is put together from, or itself."""
    return SLOT.findall(path) or [path]


@cache
def splits_of(path: str) -> list[tuple[str, list[str]]]:
    """Each start of it, longest first, with the steps that remain."""
    steps = dotted(path).split(".")
    return [(".".join(steps[:size]), steps[size:]) for size in range(len(steps), 0, -1)]


def look_up(value: Any, path: str) -> Any:
    """The value at a dotted path, or None. A key that itself holds dots comes first."""
    value = opened(value)
    step, dot, rest = path.partition(".")
    if type(value) is dict:
        step, dot = (path, "") if path in value else (step, dot)
        value = value.get(step)
    else:
        value = _item(value, step) if type(value) is list else None
    return look_up(value, rest) if dot and value is not None else undeferred(value)


def undeferred(value: Any) -> Any:
    """The parser leaves some members for later."""
    return decode_any(value) if type(value) is Raw else value


def opened(value: Any) -> Any:
    """An object or an array may be in a string, as JSON or as pandas prints it in a cell."""
    value = undeferred(value)
    value = value.decode(errors="replace") if type(value) is bytes else value
    return _parsed(value) if type(value) is str and value.startswith(("{", "[")) else value


@lru_cache(4)  # several paths lead into one cell
def _parsed(text: str) -> Any:
    with suppress(msgspec.DecodeError, RecursionError):
        return decode_any(text)
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        if len(text) <= LONGEST_PRINTED:
            with warnings.catch_warnings(action="ignore"):  # which would quote the text
                return decode_any(msgspec.json.encode(ast.literal_eval(text)))
    return None


def _item(items: list[Any], step: str) -> Any:
    if step.isdecimal():
        return items[int(step)] if int(step) < len(items) else None
    for item in items:
        if type(item) is dict and item.get("type") == step:
            return item
    return None


def decoder_of(
    paths: Iterable[str], whole: Iterable[str], undecoded: Iterable[str], marks: Iterable[str]
) -> Callable[[bytes], Members]:
    """Decodes these members of an object and skips the rest. Each may be of any type."""
    tree: Tree = {}
    for part in [part for path in paths for part in parts_of(path)]:
        branch = tree
        for step in part.split("."):
            name, selects, _ = step.partition("[")
            branch = branch.setdefault(name, {"type": {}} if selects else {})
    members = dict.fromkeys(marks, Raw) | _members(tree)
    members |= dict.fromkeys(whole, Any) | dict.fromkeys(undecoded, Raw)
    return msgspec.json.Decoder(_object(members), float_hook=Raw).decode


def _members(tree: Tree) -> dict[str, Any]:
    def anything_with(branch: Tree) -> Any:
        known = _object(_members(branch))
        return known | SCALAR | list[known | SCALAR | list[Raw]]  # type: ignore[valid-type]

    return {name: anything_with(branch) if branch else Any for name, branch in tree.items()}


def _object(members: dict[str, Any]) -> Any:
    return TypedDict("Object", members, total=False)  # type: ignore[operator]
