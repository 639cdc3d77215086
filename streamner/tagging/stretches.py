"""Tags a very long text a stretch at a time, so that the memory for the work does not grow."""

from collections.abc import Callable, Sequence

import numpy as np

from streamner.jit import Records
from streamner.tagging.findings import Tagged
from streamner.text.characters import encode

MARGIN = 2_000  # characters read on either side too, since its neighbours decide what a word is


def in_stretches(text: str, size: int, tag: Callable[[Sequence[str]], Tagged]) -> list[Tagged]:
    """An entity that crosses a cut is found on both sides of it, and is kept from the first.

    It is a list because objects made between stretches would pin memory that is then not freed.
    """
    stretches, done = [], 0
    for first in range(0, len(text), size):
        skipped = max(first - MARGIN, 0)
        found = tag([text[skipped : first + size + MARGIN]]).found
        found["start"] += skipped
        found["end"] += skipped
        inside = (found["end"] > first) & (found["start"] < first + size)
        found = found[inside & (found["start"] >= done)]
        done = found["end"].max(initial=done)
        stretches.append(_with_own_characters(found, text))
    return stretches


def _with_own_characters(found: Records, text: str) -> Tagged:
    starts, ends = found["start"], found["end"]
    found["at"] = np.cumsum(ends - starts) - (ends - starts)
    return Tagged(encode("".join([text[span] for span in map(slice, starts, ends)])), found)
