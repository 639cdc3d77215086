"""Entities on their way from the decoder to the caller, while they are still rows of an array."""

from collections.abc import Iterator

import numpy as np

from streamner.formats.names import NONE, NameList
from streamner.jit import Ints, Records, kernel, record_type
from streamner.model.model import Calibration
from streamner.text.plain import Written, written_span
from streamner.text.tokens import Tokens

# Start and end are in `Tokens.chars`. `name` is a row of the user's list, or NONE.
FINDING = record_type("start end type name", floats="confidence")


def findings_of(spans: Records, tokens: Tokens, calibration: Calibration) -> Records:
    """From each TOKEN_SPAN to a FINDING."""
    findings = np.empty(len(spans), FINDING)
    if len(spans):
        curve = calibration.slope, calibration.intercept
        _from_spans(spans, tokens.starts, tokens.ends, curve, findings)
    return findings


def placed(findings: Records, tokens: Tokens) -> Iterator[tuple[int, int, int, int, float]]:
    """For each, the number of its text, its start and end in that text, its type and confidence."""
    if len(findings) == 0:
        return iter(())
    columns = *places_of(findings, tokens), findings["type"], findings["confidence"]
    return zip(*[column.tolist() for column in columns], strict=True)


def places_of(findings: Records, tokens: Tokens) -> tuple[Ints, Ints, Ints]:
    """The numbers of their texts, and their starts and ends in those."""
    texts, starts, ends = np.empty((3, len(findings)), np.int64)
    _place(findings, tokens.written, tokens.origins, texts, starts, ends)
    return texts, starts, ends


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
    findings: Records, written: Written, origins: Ints, texts: Ints, starts: Ints, ends: Ints
) -> None:
    text = 0
    for at, finding in enumerate(findings):
        start, end = written_span(written, finding["start"], finding["end"])
        while origins[text + 1] <= start:
            text += 1
        texts[at], starts[at], ends[at] = text, start - origins[text], end - origins[text]
