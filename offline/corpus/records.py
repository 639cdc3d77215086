"""The records of a JSON file: one on each line, indented, or in an array."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from offline.corpus.unreadable import Place, Unreadable
from streamner.formats.files import open_input
from streamner.formats.posts.mending import mend_surrogates

OPENS_JSON = re.compile(r'^[ \t\[]*+\{\s*+"[^"\n]++" *+:|\A\[\]\Z', re.MULTILINE)
OPENS_ARRAY = re.compile(rb"(\xef\xbb\xbf)?\[\s*+\{")
BETWEEN = re.compile(r"[\s\ufeff]*+")  # files joined by `cat` keep their BOMs
EXPECTED = 'write {"text": "...", "entities": [[start, end, "type"]]} on each line'


def is_json(lines: Sequence[str]) -> bool:
    """On any of the first lines, so that a title is blamed as a title."""
    return OPENS_JSON.search("\n".join(lines[:100])) is not None


def array_lines(path: Path) -> list[str]:
    """The lines of a file that is an array, which may be longer than `read_lines` allows."""
    if path.is_file():  # a pipe can be read only once
        with open_input(path) as stream, suppress(UnicodeDecodeError):  # `read_lines` explains it
            if OPENS_ARRAY.match(stream.peek()):
                return stream.read().decode("utf-8-sig").split("\n")
    return []


def records(lines: Sequence[str]) -> Iterator[tuple[Place, Any]]:
    """Each with its place. An array is often all on one line, so its items are counted."""
    text = mend_surrogates("\n".join(lines).encode()).decode()
    decoder, line, start, end = json.JSONDecoder(), 1, 0, 0
    while (following := BETWEEN.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line, start = line + text.count("\n", start, following), following
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            if text[start] == "[":
                line = getattr(error, "lineno", line)
                raise Unreadable(line, "not valid JSON, or cut short; export it again") from None
            raise Unreadable(line, f"not valid JSON; {EXPECTED}") from None
        if isinstance(value, list):
            yield from (
                (f"item {n} of the array at line {line}", x) for n, x in enumerate(value, 1)
            )
        else:
            yield line, value
