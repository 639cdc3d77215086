"""Entities on their way from the decoder to the caller, while they are still rows of an array."""

import numpy as np

from streamner.jit import Records, kernel, record_type
from streamner.model.model import Calibration
from streamner.text.tokens import Tokens

FINDING = record_type("start end type", floats="confidence")  # in the whole batch's characters
PLACED = record_type("text start end type", floats="confidence")  # in its own text's


def findings_of(spans: Records, tokens: Tokens, calibration: Calibration) -> Records:
    """From each TOKEN_SPAN to a FINDING."""
    findings = np.empty(len(spans), FINDING)
    _from_spans(spans, tokens, calibration.slope, calibration.intercept, findings)
    return findings


def placed(findings: Records, tokens: Tokens) -> Records:
    found = np.empty(len(findings), PLACED)
    _place(findings, tokens, found)
    return found


@kernel
def _from_spans(
    spans: Records, tokens: Tokens, slope: float, intercept: float, findings: Records
) -> None:
    for at in range(len(spans)):
        span, finding = spans[at], findings[at]
        finding["start"] = tokens.starts[span["first_token"]]
        finding["end"] = tokens.ends[span["end_token"] - 1]
        finding["type"] = span["type"]
        against = (1 - span["probability"]) / span["probability"]
        finding["confidence"] = np.rint(1e4 / (1 + against**slope * np.exp(-intercept))) / 1e4


@kernel
def _place(findings: Records, tokens: Tokens, found: Records) -> None:
    text = 0
    for at in range(len(findings)):
        finding, entity = findings[at], found[at]
        while tokens.origins[text + 1] <= finding["start"]:
            text += 1
        entity["text"], entity["type"] = text, finding["type"]
        entity["start"] = finding["start"] - tokens.origins[text]
        entity["end"] = finding["end"] - tokens.origins[text]
        entity["confidence"] = finding["confidence"]
