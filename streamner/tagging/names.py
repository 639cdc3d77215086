"""The user's own names, which overrule the model."""

from collections.abc import Mapping, Sequence

import numpy as np

from streamner.features.gazetteer import Gazetteer
from streamner.features.keys import Keys
from streamner.formats.name_lists import LONGEST_NAME, SUPPRESS, typings
from streamner.jit import Ints, Records, kernel
from streamner.tagging.findings import FINDING
from streamner.text.labels import type_spellings
from streamner.text.tokens import Tokens


class Names:
    def __init__(self, names: Mapping[str, str], model_types: Sequence[str]) -> None:
        spellings = type_spellings([*model_types, *names.values()])
        self.types = (*model_types, *sorted(set(spellings.values()) - {*model_types, SUPPRESS}))
        # A gazetteer's kinds count from 1: each type's number plus one, and then SUPPRESS.
        numbers = {kind.lower(): number for number, kind in enumerate([*self.types, SUPPRESS], 1)}
        kinds = {
            typed: numbers[kind.lower()] for name, kind in names.items() for typed in typings(name)
        }
        self._gazetteer = Gazetteer(
            list(kinds), np.array([*kinds.values()], np.int64), LONGEST_NAME
        )
        self._suppress = numbers[SUPPRESS]

    def overrule(self, tokens: Tokens, lower: Keys, findings: Records) -> Records:
        matches = self._gazetteer.find(tokens, lower)
        if len(matches) == 0:
            return findings
        merged = np.empty(len(findings) + len(matches), FINDING)
        return merged[: _merge(findings, matches, self._gazetteer.kinds, self._suppress, merged)]


@kernel
def _merge(findings: Records, matches: Records, kinds: Ints, suppress: int, merged: Records) -> int:
    """A name replaces every entity that it overlaps; a suppressed one, only its exact twin."""
    count = at = 0
    for match in matches:
        start, end = match["start"], match["end"]
        while at < len(findings) and findings[at]["end"] <= start:
            merged[count] = findings[at]
            count, at = count + 1, at + 1
        if kinds[match["phrase"]] == suppress:
            if at < len(findings) and findings[at]["start"] == start and findings[at]["end"] == end:
                at += 1
            continue
        while at < len(findings) and findings[at]["start"] < end:
            at += 1
        name = merged[count]
        name["start"], name["end"] = start, end
        name["type"], name["confidence"] = kinds[match["phrase"]] - 1, 1.0
        count += 1
    for finding in findings[at:]:
        merged[count] = finding
        count += 1
    return count
