"""The user's own names, which overrule the model."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from streamner.crf.spans import END, SPAN_COLUMNS, START, TYPE
from streamner.features.gazetteer import Gazetteer
from streamner.features.keys import Keys
from streamner.formats.name_lists import LONGEST_NAME, SUPPRESS, typings
from streamner.jit import Ints, kernel
from streamner.text.labels import type_spellings
from streamner.text.tokens import Tokens

Confidences = NDArray[np.float64]


class Names:
    def __init__(self, names: Mapping[str, str], model_types: Sequence[str]) -> None:
        spellings = type_spellings([*model_types, *names.values()])
        self.types = (*model_types, *sorted(set(spellings.values()) - {*model_types, SUPPRESS}))
        numbers = {kind.lower(): number for number, kind in enumerate([*self.types, SUPPRESS], 1)}
        kinds = {
            typed: numbers[kind.lower()] for name, kind in names.items() for typed in typings(name)
        }
        self._gazetteer = Gazetteer(
            list(kinds), np.array([*kinds.values()], np.int64), LONGEST_NAME
        )
        self._suppress = numbers[SUPPRESS]

    def overrule(
        self, tokens: Tokens, lower: Keys, spans: Ints, confidences: Confidences
    ) -> tuple[Ints, Confidences]:
        matches = self._gazetteer.find(tokens, lower)
        if len(matches) == 0:
            return spans, confidences
        size = len(spans) + len(matches)
        merged, certainty = np.empty((size, SPAN_COLUMNS), np.int64), np.empty(size)
        count = _merge(spans, confidences, matches, self._suppress, merged, certainty)
        return merged[:count], certainty[:count]


@kernel
def _merge(
    spans: Ints,
    confidences: Confidences,
    matches: Ints,
    suppress: int,
    merged: Ints,
    certainty: Confidences,
) -> int:
    """A name replaces every entity that it overlaps; a suppressed one, only its exact twin."""
    count = span = 0
    for match in range(len(matches) + 1):
        last = match == len(matches)
        while span < len(spans) and (last or spans[span, END] <= matches[match, START]):
            for column in range(SPAN_COLUMNS):
                merged[count, column] = spans[span, column]
            certainty[count] = confidences[span]
            count, span = count + 1, span + 1
        if last:
            break
        start, end = matches[match, START], matches[match, END]
        if matches[match, TYPE] == suppress:
            span += span < len(spans) and spans[span, START] == start and spans[span, END] == end
            continue
        while span < len(spans) and spans[span, START] < end:
            span += 1
        for column in range(SPAN_COLUMNS):
            merged[count, column] = matches[match, column]
        merged[count, TYPE] -= 1
        certainty[count] = 1.0
        count += 1
    return count
