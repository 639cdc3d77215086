"""The user's own names, which overrule the model."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from streamner.features.keys import Keys
from streamner.features.phrases import PHRASES_AT_ONCE, build_trie, find_phrases, lower_keys
from streamner.formats.names import ALWAYS, EXACT, LONGEST_NAME, NONE, SUPPRESS, NameList
from streamner.jit import Ints, Records, Rows, inner, kernel
from streamner.model.model import Model
from streamner.tagging.findings import FINDING
from streamner.tagging.ordinary import TRAITS, CommonWords, is_meant, spelling_of
from streamner.tagging.pieces import alphabet, cut
from streamner.text.characters import KINDS, Kinds
from streamner.text.labels import type_spellings
from streamner.text.scanner import AT, DOLLAR
from streamner.text.tokens import Tokens, tokenize

LOOK_AGAIN = -1


class _Rows(NamedTuple):
    """Of the list."""

    types: Rows  # NONE for a suppressed name
    matches: np.ndarray
    twins: Rows
    traits: Records


class Names:
    def __init__(self, names: NameList, model: Model) -> None:
        spellings = type_spellings([*model.types, *names.types])
        self.types = (*model.types, *sorted(set(spellings.values()) - {*model.types, SUPPRESS}))
        numbers = {kind.lower(): n for n, kind in enumerate(self.types)} | {SUPPRESS: NONE}
        types = np.array([numbers[kind.lower()] for kind in names.types], np.int32)[names.kinds]
        self._rows = _Rows(types, names.matches, names.twins, np.empty(len(names), TRAITS))
        pieces = self._read(names, model)
        self._trie = build_trie(pieces, len(names), LONGEST_NAME, alphabet(), handles=True)

    def _read(self, names: NameList, model: Model) -> Iterator[tuple[Tokens, Keys]]:
        """The names in pieces, noting their traits on the way."""
        common = CommonWords(model)
        for first in range(0, len(names), PHRASES_AT_ONCE):
            tokens = tokenize(names.names.rows(first, PHRASES_AT_ONCE), model.crf.splits_compounds)
            tokens, lower = cut(tokens, lower_keys(tokens))
            self._rows.traits[first : first + PHRASES_AT_ONCE] = common.traits(tokens, lower)
            yield tokens, lower

    def overrule(self, tokens: Tokens, lower: Keys, findings: Records, foreign: bool) -> Records:
        """In a foreign text, the model's findings only help to judge the names, and are dropped."""
        tokens, lower = cut(tokens, lower)
        limits, count = np.zeros(len(lower), np.int64), LOOK_AGAIN
        while count == LOOK_AGAIN:
            matches = find_phrases(tokens, lower, self._trie, alphabet(), True, limits)
            merged = np.empty(len(findings) + len(matches), FINDING)
            count = _merge(findings, matches, tokens, self._rows, KINDS, foreign, limits, merged)
        findings = merged[:count]
        return findings[findings["name"] != NONE] if foreign else findings


@kernel
def _merge(
    findings: Records,
    matches: Records,
    tokens: Tokens,
    rows: _Rows,
    kinds: Kinds,
    foreign: bool,
    limits: Ints,
    merged: Records,
) -> int:
    """A name replaces every entity that it overlaps; a suppressed one, only one of its own span.

    A match that is not meant may hide a shorter one, so it sets a limit, and we must LOOK_AGAIN.
    """
    count = at = first = 0
    again = False
    for match in matches:
        start, end = match["start"], match["end"]
        if tokens.chars[start] == AT:  # a handle's host is part of it
            end = max(end, tokens.ends[match["first_token"]])
        while first < len(findings) and findings[first]["end"] <= start:
            first += 1
        limit = first
        while limit < len(findings) and findings[limit]["start"] < end:
            limit += 1
        row = _row_meant(match, tokens, rows, kinds, findings[first:limit], foreign)
        if row == NONE:
            if match["end_token"] - match["first_token"] > 1:
                limits[match["first_token"]], again = match["end_token"] - 1, True
            continue
        while at < first:
            merged[count] = findings[at]
            count, at = count + 1, at + 1
        if rows.types[row] == NONE:
            if at < limit and findings[at]["start"] == start and findings[at]["end"] == end:
                at += 1
            continue
        name, at = merged[count], limit
        name["start"], name["end"], name["name"] = start, end, row
        name["type"], name["confidence"] = rows.types[row], 1.0
        count += 1
    for finding in findings[at:]:
        merged[count] = finding
        count += 1
    return LOOK_AGAIN if again else count


@inner
def _row_meant(
    match: Any, tokens: Tokens, rows: _Rows, kinds: Kinds, nearby: Records, foreign: bool
) -> int:
    """The first of the twins whose rule accepts this match, or NONE."""
    row, text, start = match["phrase"], tokens.chars, match["start"]
    while row != NONE:
        name = rows.traits[row]
        if name["mention"] and match["by_letters"] and (text[start] == AT or text[start] == DOLLAR):
            meant = False  # @some_bot and @somebot are two accounts
        elif rows.matches[row] == EXACT:
            meant = spelling_of(text, start, match["end"], kinds).key == name["spelling"]
        elif rows.matches[row] == ALWAYS or rows.types[row] == NONE:
            meant = True
        else:
            meant = is_meant(name, match, tokens, kinds, nearby, foreign)
        if meant:
            break
        row = rows.twins[row]
    return row  # type: ignore[no-any-return]
