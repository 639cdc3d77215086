"""A feature is an attribute at an offset, or a conjunction of those: `lower[-1]|shape[0]`."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from streamner.errors import UsageError

_PART = re.compile(r"([^\[\]|\s]+?)(?:\[([+-]?\d)\])?")


class Part(NamedTuple):
    attribute: str
    offset: int


class Feature(NamedTuple):
    parts: tuple[Part, ...]

    @classmethod
    def parse(cls, name: str) -> "Feature":
        matches = [_PART.fullmatch(part.strip()) for part in name.split("|")]
        if not all(matches):
            raise UsageError(f"{name!r} is not a feature: write one like lower[-1]|shape[0].")
        return cls(tuple(Part(match[1], int(match[2] or 0)) for match in matches if match))

    def __str__(self) -> str:
        return "|".join(f"{attribute}[{offset}]" for attribute, offset in self.parts)

    @property
    def resources(self) -> set[str]:
        return {part.attribute.rpartition(".")[0] for part in self.parts} - {""}


def window(names: str, offsets: Iterable[int] = (0,)) -> tuple[Feature, ...]:
    """Each of these features, separated by white space, moved by each of the offsets."""
    return tuple(
        Feature(tuple(Part(attribute, offset + shift) for attribute, offset in feature.parts))
        for shift in offsets
        for feature in map(Feature.parse, names.split())
    )
