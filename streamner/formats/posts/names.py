"""The names of an object's members or of a table's columns, which tell what it may hold."""

from collections.abc import Sequence

from streamner.formats.posts.values import MISSING


class Names:
    """Of an object's members."""

    empty: frozenset[str | None] = frozenset({None, ""})

    def __init__(self, names: Sequence[str]) -> None:
        self._keys: dict[str, str | int] = {name: name for name in names}
        self.used: set[str | int] = set()  # the keys that some function reads

    def key(self, name: str) -> str | int | None:
        """What to index the values with."""
        return self._keys.get(name)

    def has(self, name: str) -> bool:
        return self.key(name) is not None

    def are_marked(self, marks: str) -> bool:
        """Whether one of the marks is here, where "a+b" needs both. With no marks, any will do."""
        return not marks or any(all(map(self.has, mark.split("+"))) for mark in marks.split())


class Columns(Names):
    empty = frozenset({None, " ", *MISSING})

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__(())
        firsts_last = list(enumerate(names))[::-1]
        self._exact = {name: index for index, name in firsts_last}
        self._keys = {column_key(name): index for index, name in firsts_last}
        self._parents = {key.partition(".")[0] for key in self._keys}

    def key(self, name: str) -> str | int | None:
        return self._exact.get(name, self._keys.get(column_key(name)))

    def has(self, name: str) -> bool:
        return column_key(name) in self._parents or super().has(name)


def column_key(name: str) -> str:
    """So that "Tweet ID", "tweet_id" and "tweetId" are one name."""
    return "".join(name.casefold().replace("_", " ").split())
