"""The names of an object's members or of a table's columns, which tell what it may hold."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from streamner.formats.posts.paths import look_up, parts_of, splits_of, undeferred
from streamner.formats.posts.values import MISSING

Key = str | int | None  # what to index the values with, if the name is there

SEPARATORS = str.maketrans("", "", "_./")


class Names:
    """Of an object's members."""

    missing: frozenset[str] = frozenset()  # the words that stand for no value

    def __init__(self, names: Iterable[str]) -> None:
        self._keys: dict[str, str | int] = {name: name for name in names}
        self.used: set[str | int] = set()  # the keys that some path leads through

    def key(self, name: str) -> Key:
        return self._keys.get(name)

    def has(self, name: str) -> bool:
        return self.key(name) is not None

    def are_marked(self, marks: str) -> bool:
        """Whether one of the marks is here, where "a+b" needs both. With no marks, any will do."""
        return not marks or any(all(map(self.has, mark.split("+"))) for mark in marks.split())

    def among(self, paths: str) -> list[str]:
        """Those of a declaration's paths that can exist here."""
        return [
            path
            for path in dict.fromkeys(paths.split())
            if all(self.route(part)[0] is not None for part in parts_of(path))
        ]

    def route(self, path: str) -> tuple[Key, list[str]]:
        """The key of the longest start of the path that is a name, and the steps that remain."""
        for start, steps in splits_of(path):
            if (key := self.key(start)) is not None:
                self.used.add(key)
                return key, steps
        return None, []

    def named(self, path: str | None) -> Callable[[Any], Any] | None:
        """Gets the value at one of the user's paths, in which only dots have a meaning."""
        head, _, rest = (path or "").partition(".")
        if path and (whole := self.key(path)) is not None:
            self.used.add(whole)
            return lambda values: undeferred(values[whole])
        if path and (parent := self.key(head)) is not None:
            self.used.add(parent)
            return lambda values: look_up(values[parent], rest)
        return None


class Columns(Names):
    missing = MISSING

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__(())
        firsts_last = list(enumerate(names))[::-1]
        self._exact = {name: index for index, name in firsts_last}
        self._keys = {column_key(name): index for index, name in firsts_last}
        self._parents = {column_key(name.partition(".")[0]) for name in names}

    def key(self, name: str) -> Key:
        return self._exact.get(name, self._keys.get(column_key(name)))

    def has(self, name: str) -> bool:
        return column_key(name) in self._parents or super().has(name)


def column_key(name: str) -> str:
    """So that "Tweet ID", "tweet_id", "tweet.id", "tweet/id" and "tweetId" are one name."""
    return "".join(name.casefold().translate(SEPARATORS).split())
