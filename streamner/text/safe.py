"""Keeps users' text as text in places that would otherwise obey it."""

import re

# Control characters, line separators, the marks that reorder a line, and half surrogate pairs.
ACTIVE_IN_TERMINALS = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
OPEN_FORMULAS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def for_terminal(text: str) -> str:
    r"""One inert line, with each control character spelled out, as in `\x1b` or `\n`."""
    if text.isprintable():  # which is far quicker to tell
        return text
    return ACTIVE_IN_TERMINALS.sub(lambda found: ascii(found[0])[1:-1], text)


def for_spreadsheet(text: str) -> str:
    """A cell that is never a formula: a leading apostrophe marks it as text."""
    formula = text.lstrip().startswith(OPEN_FORMULAS)
    return f"'{text}" if formula or text.startswith(("\t", "\r", "\n")) else text
