"""`operator.itemgetter` for fields that have several paths, of which the first filled one wins.

For a tweet's text and id, `picker` writes and compiles much the same as:

    def pick(values):
        v0 = values["extended_tweet"]
        v1 = v0.get("full_text") if type(v0) is dict else look_up(v0, "full_text")
        v2 = values["text"]
        v3 = values["id_str"]
        return first_filled((v1, v2), as_text), first_filled((v3,), as_id)

Closures in its place make a Jetstream event take nearly twice as long to decode. Only the paths of
our own declarations become code.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import msgspec

from streamner.formats.posts.names import Names
from streamner.formats.posts.paths import SLOT, look_up
from streamner.formats.posts.values import as_word

Conditions = Mapping[str, str | Callable[[str], object]]  # the text at each path, or a test of it
Pick = Callable[[Any], Any]  # is given an object's members, or a row

_compile = lru_cache(1024)(compile)


class Field(msgspec.Struct):
    paths: str
    convert: Callable[[Any], Any]  # makes use of a value that is not a string, or gives None
    trims: bool = False  # otherwise it is as it was written, even if that is empty


def picker(
    names: Names,
    fields: Sequence[Field],
    when: Conditions,
    then: Callable[..., Any] | None = None,
    otherwise: object = None,
) -> Pick:
    """Gives the fields' values, or `then(values, *those)`, or `otherwise` if a condition fails."""
    code = _Code(names)
    for path, test in when.items():
        word = f"({code.field(Field(path, as_word))} or '')"
        holds = f"{word} == {test!r}" if isinstance(test, str) else f"{code.constant(test)}{word}"
        code.lines.append(f"if not {holds}: return {code.constant(otherwise)}")
    found = "".join(f"{code.field(field)}, " for field in fields)
    result = f"{code.constant(then)}(values, {found})" if then else f"({found})"
    text = "\n    ".join(["def pick(values):", *code.lines, f"return {result}"])
    exec(_compile(text, "<picker>", "exec"), code.globals)
    return code.globals["pick"]  # type: ignore[no-any-return]


def first_filled(values: tuple[Any, ...], field: Field, missing: frozenset[str]) -> Any:
    found = None
    for value in values:
        if value is None:
            continue
        if type(value) is str or type(value := field.convert(value)) is str:
            if (word := value.strip()) and word not in missing:
                return word if field.trims else value
            found = None if field.trims else value
        elif value is not None:
            return value
    return found


class _Code:
    def __init__(self, names: Names) -> None:
        self.lines: list[str] = []
        self.globals: dict[str, Any] = {"look_up": look_up, "first_filled": first_filled}
        self.globals["MISSING"] = names.missing
        self._names = names
        self._variables: dict[str, str] = {}  # by their expressions, so that none is repeated

    def constant(self, value: object) -> str:
        name = f"C{len(self.globals)}"
        self.globals[name] = value
        return name

    def field(self, field: Field) -> str:
        """Its expression, which is `first_filled` with short cuts for the usual cases."""
        values = list(map(self._at, self._names.among(field.paths)))
        if not values:
            return "None"
        choices = [f"{value} if {value} is not None" for value in values[:-1]]
        first = self._variable(" else ".join([*choices, values[-1]])) if choices else values[0]
        word = f"{first}.strip()"
        if len(values) == 1 and not field.trims:  # so there is nothing to choose
            converted = f"{self.constant(field.convert)}({first})"
            return f"({first} if type({first}) is str or {first} is None else {converted})"
        is_filled = f"{word} not in MISSING" if self._names.missing else word
        return (
            f"({word if field.trims else first} if type({first}) is str and {is_filled} "
            f"else None if {first} is None "
            f"else first_filled(({', '.join(values)},), {self.constant(field)}, MISSING))"
        )

    def _at(self, path: str) -> str:
        """The variable that holds its value."""
        if slots := SLOT.findall(path):
            text = SLOT.sub(lambda slot: "{" + self._at(slot[1]) + "}", path)
            all_texts = " and ".join(f"type({self._at(slot)}) is str" for slot in slots)
            return self._variable(f"f{text!r} if {all_texts} else None")
        key, steps = self._names.route(path)
        at = self._variable(f"values[{key!r}]")
        for step in steps:
            other = f"None if {at} is None else look_up({at}, {step!r})"
            at = self._variable(f"{at}.get({step!r}) if type({at}) is dict else {other}")
        return at

    def _variable(self, expression: str) -> str:
        if expression not in self._variables:
            self._variables[expression] = f"v{len(self._variables)}"
            self.lines.append(f"{self._variables[expression]} = {expression}")
        return self._variables[expression]
