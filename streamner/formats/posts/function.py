"""Writes a function that picks fields out of `values`, an object or a row with known names.

It is compiled as `dataclasses` compiles an `__init__`, since following the paths afresh for each
post takes twice as long as parsing its JSON. No part of a payload ever becomes code.
"""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec import Raw

from streamner.formats.posts.names import Names
from streamner.formats.posts.paths import SLOT, decode_any, dotted, look_up
from streamner.formats.posts.values import as_word


class AnyBut(NamedTuple):
    text: str


Conditions = Mapping[
    str, str | AnyBut | re.Pattern[str]
]  # what the text at each path is, or matches
NOTHING = "None"

_compile = lru_cache(1024)(compile)


class Function:
    """Methods that find something add the lines for it, and return an expression for it."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._lines: list[str] = []
        self._found: dict[str, str] = {}  # by path
        self._filled: dict[tuple[str, object], str] = {}
        self._globals: dict[str, Any] = {"EMPTY": names.empty, "Raw": Raw}

    def add(self, line: str) -> None:
        self._lines.append(line)

    def assign(self, expression: str) -> str:
        variable = f"x{len(self._lines)}"
        self.add(f"{variable} = {expression}")
        return variable

    def constant(self, value: object) -> str:
        name = f"C{len(self._globals)}"
        self._globals[name] = value
        return name

    def call(self, function: Callable[..., Any], *arguments: str) -> str:
        return f"{self.constant(function)}({', '.join(arguments)})"

    def first(self, paths: str, convert: Callable[[Any], Any]) -> str:
        """The first value that is not empty. `convert` makes use of any that is not a string."""
        values = [
            value for value in map(self._at, dict.fromkeys(paths.split())) if value != NOTHING
        ]
        if not values:
            return NOTHING
        first, *others = (self.converted(value, convert) for value in values)
        found = self.assign(first)
        for other in others:
            self.add(f"if {found} in EMPTY and (other := {other}) is not None: {found} = other")
        return found

    def filled(self, paths: str, convert: Callable[[Any], Any]) -> str:
        """The same with no space around it, and None if all are empty."""
        if (paths, convert) not in self._filled:
            if (found := self.first(paths, convert)) != NOTHING:
                self.add(f"if type({found}) is str: {found} = {found}.strip()")
                self.add(f"if {found} in EMPTY: {found} = None")
            self._filled[paths, convert] = found
        return self._filled[paths, convert]

    def converted(self, value: str, convert: Callable[[Any], Any]) -> str:
        return (
            f"({value} if type({value}) is str or {value} is None else {self.call(convert, value)})"
        )

    def named(self, path: str) -> str:
        """The value at one of the user's paths, in which only dots have a meaning."""
        head, _, rest = path.partition(".")
        if (value := self._member(path)) != NOTHING:
            return self.assign(
                f"{self.call(decode_any, value)} if type({value}) is Raw else {value}"
            )
        if (value := self._member(head)) != NOTHING:
            return self.assign(self.call(look_up, value, repr(rest)))
        return self.assign(NOTHING)

    def require(self, conditions: Conditions) -> None:
        """The function returns None unless they all hold."""
        for path, wanted in conditions.items():
            word = self.first(path, as_word)
            if isinstance(wanted, str):
                self.add(f"if {word} != {wanted!r}: return None")
            elif isinstance(wanted, AnyBut):
                self.add(f"if {word} == {wanted.text!r}: return None")
            else:
                matches = self.call(wanted.fullmatch, f"{word} or ''")
                self.add(f"if not {matches}: return None")

    def returning(self, expression: str) -> Callable[[Any], Any]:
        text = "\n    ".join(["def read(values):", *self._lines, f"return {expression}"])
        exec(_compile(text, "<a source's declaration>", "exec"), self._globals)
        return self._globals["read"]  # type: ignore[no-any-return]

    def _at(self, path: str) -> str:
        path = dotted(path)
        if path not in self._found:
            self._found[path] = self._composed(path) if "{" in path else self._followed(path)
        return self._found[path]

    def _followed(self, path: str) -> str:
        parent, _, step = path.rpartition(".")
        if (value := self._member(path)) != NOTHING or not parent:
            return value
        if (above := self._at(parent)) == NOTHING:
            return NOTHING
        return self.assign(
            f"{above}.get({step!r}) if type({above}) is dict "
            f"else None if {above} is None else {self.call(look_up, above, repr(step))}"
        )

    def _composed(self, form: str) -> str:
        slots = [self._at(path) for path in SLOT.findall(form)]
        if NOTHING in slots:
            return NOTHING
        text = SLOT.sub(lambda slot: "{" + self._at(slot[1]) + "}", form)
        all_texts = " and ".join(f"type({slot}) is str" for slot in slots)
        return self.assign(f"f{text!r} if {all_texts} else None")

    def _member(self, name: str) -> str:
        if (key := self._names.key(name)) is None:
            return NOTHING
        self._names.used.add(key)
        return self.assign(f"values[{key!r}]")
