"""Entities on their way from the decoder to the caller, while they are still rows of an array."""

from typing import NamedTuple

import numpy as np

from streamner.formats.names import NONE, NameList
from streamner.jit import Ints, Records, kernel, record_type
from streamner.model.model import Calibration
from streamner.text.characters import Chars
from streamner.text.plain import Written, written_span
from streamner.text.tokens import Tokens

# Start and end are in `Tokens.chars`. `name` is a row of the user's list, or NONE.
FINDING = record_type("start end type name", floats="confidence")
# The same, with start and end in the text of that number, as it was written. `at` is where it
# starts in `Tagged.chars`.
PLACED = record_type("text at start end type name", floats="confidence")


class Tagged(NamedTuple):
    chars: Chars  # as they were written
    found: Records  # PLACED


def findings_of(spans: Records, tokens: Tokens, calibration: Calibration) -> Records:
    """From each TOKEN_SPAN to a FINDING."""
    findings = np.empty(len(spans), FINDING)
    if len(spans):
        curve = calibration.slope, calibration.intercept
        _from_spans(spans, tokens.starts, tokens.ends, curve, findings)
    return findings


def placed(findings: Records, tokens: Tokens, first_text: int = 0) -> Records:
    """From each FINDING to one that is PLACED."""
    found = np.empty(len(findings), PLACED)
    if len(findings):
        _place(findings, tokens.written, tokens.origins, first_text, found)
    return found


def ids_of(rows: Ints, names: NameList) -> list[str | None]:
    """Given the findings' `name`."""
    return [None if row == NONE else names.ids[row] or None for row in rows.tolist()]


@kernel
def _from_spans(
    spans: Records, starts: Ints, ends: Ints, curve: tuple[float, float], findings: Records
) -> None:
    slope, intercept = curve
    for at in range(len(spans)):
        span, finding = spans[at], findings[at]
        finding["start"] = starts[span["first_token"]]
        finding["end"] = ends[span["end_token"] - 1]
        finding["type"], finding["name"] = span["type"], NONE
        against = (1 - span["probability"]) / span["probability"]
        finding["confidence"] = np.rint(1e4 / (1 + against**slope * np.exp(-intercept))) / 1e4


@kernel
def _place(
    findings: Records, written: Written, origins: Ints, first_text: int, found: Records
) -> None:
    text = 0
    for number, finding in enumerate(findings):
        start, end = written_span(written, finding["start"], finding["end"])
        while origins[text + 1] <= start:
            text += 1
        own = found[number]
        own["text"], own["at"] = first_text + text, start
        own["start"], own["end"] = start - origins[text], end - origins[text]
        own["type"], own["name"] = finding["type"], finding["name"]
        own["confidence"] = finding["confidence"]
