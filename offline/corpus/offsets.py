"""What a file's offsets count. Tools differ, and none of them says so in its export."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

import regex

from offline.corpus.labels import Marked
from offline.corpus.unreadable import Place, Unreadable, excerpt

CODE_POINTS, UTF_16, GRAPHEMES = "code-points", "utf-16", "graphemes"
STATED = "offsets"  # the field in which a record may name its file's unit

TWO_UNITS = regex.compile(r"(?<=[\U00010000-\U0010ffff])")
# Flags come first, because \X takes quadratic time on a run of them.
GRAPHEME = regex.compile(r"\p{RI}{2}(?![\p{GCB=Extend}\p{GCB=ZWJ}\p{GCB=SpacingMark}])|\X")
# Names do end inside #VisitParis, and between the letters of scripts that have no spaces.
IN_WORD = regex.compile(r"(?<=\p{Cased})\p{Ll}|(?<=\p{Lu})\p{Lu}(?!\p{Ll})|(?<=\d)\d")
# Label Studio quotes a line break as a backslash and an n.
SPACING = regex.compile(r"\s|\\n")


class Mark(NamedTuple):
    """A span as the file has it."""

    start: int
    end: int
    type: str
    quote: str | None  # the words that it covers, if the file repeats them


class Post(NamedTuple):
    place: Place
    text: str
    marks: list[Mark]  # in order, and not overlapping


class _Flaws(NamedTuple):
    """Signs that a unit is the wrong one, gravest first."""

    misfits: int  # past the end, inside a character, or not on the words that it quotes
    cuts: int  # through a word
    oddities: int  # white space at an edge, or no letter or digit


class _Reading(NamedTuple):
    """A mark, in one unit."""

    start: int
    end: int
    flaws: _Flaws


def _utf16_positions(text: str) -> Sequence[int]:
    doubled = [found.start() - 1 for found in TWO_UNITS.finditer(text)]
    return sorted([*range(len(text) + 1), *doubled]) if doubled else range(len(text) + 1)


# For each offset in the unit, the code point that it points at or into.
POSITIONS: dict[str, Callable[[str], Sequence[int]]] = {
    CODE_POINTS: lambda text: range(len(text) + 1),
    UTF_16: _utf16_positions,
    GRAPHEMES: lambda text: [0, *(found.end() for found in GRAPHEME.finditer(text))],
}


def in_utf16(marked: Marked) -> list[tuple[int, int, str]]:
    positions = _utf16_positions(marked.text)
    return [
        (bisect_left(positions, start), bisect_left(positions, end), kind)
        for start, end, kind in marked.entities
    ]


def in_code_points(
    posts: Sequence[Post], units: Sequence[str], usual: str | None, stated: str | None
) -> list[Marked]:
    """Reads all the posts in the stated unit, or else in the one of `units` that fits them best.

    A tie goes to the `usual` unit. Without one, it is refused.
    """
    readings = {
        unit: [_readings(post, unit) for post in posts]
        for unit in dict.fromkeys([*units, stated or units[0]])
    }

    def rank(unit: str) -> tuple[int, ...]:
        misfits, cuts, oddities = _total([x for own in readings[unit] for x in own])
        return misfits + cuts, misfits, unit != usual, oddities

    ranks = {unit: rank(unit) for unit in readings}
    best = stated or min(ranks, key=ranks.__getitem__)
    for number, post in enumerate(posts):
        _check(post, best, {unit: own[number] for unit, own in readings.items()})
    for rival in readings:
        if not stated and ranks[rival] == ranks[best]:
            _check_agreement(posts, {unit: readings[unit] for unit in (best, rival)})
    return [
        Marked(text, [(x.start, x.end, mark.type) for mark, x in zip(marks, own, strict=True)])
        for (_, text, marks), own in zip(posts, readings[best], strict=True)
    ]


def _readings(post: Post, unit: str) -> list[_Reading]:
    positions = POSITIONS[unit](post.text) if post.marks else ()
    return [_reading(post.text, mark, positions) for mark in post.marks]


def _reading(text: str, mark: Mark, positions: Sequence[int]) -> _Reading:
    edges, last = (mark.start, mark.end), len(positions) - 1
    start, end = (positions[min(max(edge, 0), last)] for edge in edges)
    covered = text[start:end]
    fits = 0 <= mark.start < mark.end <= last and not any(
        edge and positions[edge] == positions[edge - 1] for edge in edges
    )
    if mark.quote is not None:
        fits = fits and SPACING.sub("", mark.quote) == SPACING.sub("", covered)
    if not fits or mark.quote is not None:
        return _Reading(start, end, _Flaws(not fits, 0, 0))
    is_cut = any(IN_WORD.match(text, edge) for edge in (start, end))
    is_odd = covered != covered.strip() or not any(map(str.isalnum, covered))
    return _Reading(start, end, _Flaws(0, is_cut, is_odd))


def _total(readings: Sequence[_Reading]) -> _Flaws:
    return _Flaws(*map(sum, zip((0, 0, 0), *(x.flaws for x in readings), strict=True)))


def _check(post: Post, unit: str, readings: dict[str, list[_Reading]]) -> None:
    """A unit that suits the file must not hide a post that was counted in another."""
    if not any(x.flaws.misfits or x.flaws.cuts for x in readings[unit]):
        return
    suits_another = any(not any(_total(own)) for own in readings.values())
    for number, (mark, reading) in enumerate(zip(post.marks, readings[unit], strict=True)):
        start, end, flaws = reading
        is_disputed = any(own[number].start != start for own in readings.values())
        starts_in_word = post.text[start : start + 1].islower() and IN_WORD.match(post.text, start)
        if flaws.misfits or (flaws.cuts and (suits_another or (is_disputed and starts_in_word))):
            remedy = (
                "count all the spans of a file in one unit, and label whole words"
                if suits_another or is_disputed
                else "count from 0, with the end excluded"
            )
            raise Unreadable(
                post.place,
                f"the span from {mark.start} to {mark.end} does not fit the text, where it covers "
                f"{excerpt(post.text[start:end].strip())} with offsets in {unit}; {remedy}",
            )


def _check_agreement(posts: Sequence[Post], readings: dict[str, list[list[_Reading]]]) -> None:
    for post, *versions in zip(posts, *readings.values(), strict=True):
        for rivals in zip(*versions, strict=True):
            if len(set(rivals)) > 1:
                choices = " or ".join(
                    f'"{STATED}": "{unit}" if the span covers {excerpt(post.text[x.start : x.end])}'
                    for unit, x in zip(readings, rivals, strict=True)
                )
                raise Unreadable(
                    post.place, f"the unit of the file's offsets is ambiguous; add here {choices}"
                )
