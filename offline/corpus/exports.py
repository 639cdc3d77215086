"""JSON Lines with character spans, as doccano, Prodigy, Label Studio, spaCy and we write it."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import msgspec

from offline.corpus.labels import UNTYPED, Marked, Sentence, sentences_of
from offline.corpus.unreadable import UnreadableLine, excerpt
from streamner.formats.posts.surrogates import mend_surrogates
from streamner.text.labels import Span

SPAN_LISTS = ("entities", "spans", "label", "labels", "ents", "annotations")
EXPECTED = 'write {"text": "...", "entities": [[start, end, "type"]]} on each line'


def parse_entities(lines: Sequence[str]) -> list[Sentence]:
    examples = []
    for number, record in _records(lines):
        try:
            if record.get("answer", "accept") == "accept" and not record.get("skipped"):
                examples.append(_example(record))
        except ValueError as problem:
            raise UnreadableLine(number, str(problem)) from None
        except (AttributeError, LookupError, TypeError):
            raise UnreadableLine(number, f"not a text with spans; {EXPECTED}") from None
    return [sentence for sentence in sentences_of(examples) if sentence.tokens]


def _records(lines: Sequence[str]) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield number, msgspec.json.decode(mend_surrogates(line.lstrip("\ufeff").encode()))
            except (msgspec.DecodeError, RecursionError):
                raise UnreadableLine(number, f"not valid JSON; {EXPECTED}") from None


def _example(record: dict[str, Any]) -> Marked:
    text = record["text"] if "text" in record else record["data"]
    text = text["text"] if isinstance(text, dict) else text
    if not isinstance(text, str):
        raise TypeError
    if record.get("predictions") and not record.get("annotations"):
        raise ValueError("this task has only a model's guesses; submit its labels, or remove it")
    items: Any = next((record[key] for key in SPAN_LISTS if record.get(key)), [])
    if isinstance(items[:1] and items[0], dict) and "result" in items[0]:  # Label Studio
        items = [result["value"] for result in items[0]["result"] if result["type"] == "labels"]
    entities = sorted({_span(item, text) for item in items})
    for (_, end, _), (start, _, _) in pairwise(entities):
        if start < end:
            raise ValueError(f"two spans overlap at {excerpt(text[start:end])}; keep one of them")
    return Marked(text, entities)


def _span(item: Any, text: str) -> Span:
    if isinstance(item, list):
        item = dict(zip(("start", "end", "label"), item, strict=False))
    start, end = (item.get(key, item.get(f"{key}_offset")) for key in ("start", "end"))
    kind = item.get("label") or item.get("type") or item.get("labels", [UNTYPED])[0]
    if not (type(start) is type(end) is int and isinstance(kind, str) and kind.strip()):
        raise TypeError
    # Tools in JavaScript count an emoji as two, which moves every later span.
    shifted = _cuts_word(text, start) and max(text[:start]) > "\uffff"
    covered = text[start:end].strip()
    if not 0 <= start < end <= len(text) or shifted or item.get("text", covered).strip() != covered:
        raise ValueError(
            f"the span from {start} to {end} does not fit the text, where it covers "
            f"{excerpt(covered)}; count code points from 0, with the end excluded"
        )
    return start, end, " ".join(kind.split())


def _cuts_word(text: str, position: int) -> bool:
    pair = text[max(position - 1, 0) : position + 1]
    return len(pair) == 2 and pair.isalpha() and pair[1].islower()
