"""JSON that holds texts with character spans, or tokens with tags."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from offline.corpus import conll
from offline.corpus.labels import UNTYPED, Sentence, sentences_of
from offline.corpus.offsets import (
    CODE_POINTS,
    POSITIONS,
    STATED,
    UTF_16,
    Mark,
    Post,
    in_code_points,
)
from offline.corpus.records import EXPECTED, records
from offline.corpus.tools import SPAN_LISTS, Labelled, Record, is_short_task, labelled
from offline.corpus.unreadable import Place, Unreadable, excerpt

TOKEN_LISTS = ("tokens", "words")
TAG_LISTS = ("ner_tags", "ner", "tags", "labels")


def parse_entities(lines: Sequence[str]) -> list[Sentence]:
    found: list[Sentence | Post] = []
    place, stated, is_doccano = None, None, False
    everything = list(records(lines))
    has_short_tasks = any(isinstance(x, dict) and is_short_task(x) for _, x in everything)
    for place, record in everything:
        try:
            if has_short_tasks and not record.keys() & {"annotation_id", *SPAN_LISTS, *TAG_LISTS}:
                continue  # a task that nobody opened
            stated = _stated_unit(record, stated)
            if sentence := _tokens_with_tags(place, record):
                found.append(sentence)
            elif parts := labelled(record):
                found.append(_post(place, parts))
                is_doccano |= parts.is_doccano
        except Unreadable:
            raise
        except ValueError as problem:
            raise Unreadable(place, str(problem)) from None
        except (AttributeError, LookupError, TypeError):
            raise Unreadable(place, f"not a text with spans; {EXPECTED}") from None
    if place and not found:
        raise Unreadable(
            place,
            "like all the others, this post was skipped or rejected, or has no labels or only a "
            "model's guesses; submit some labels, and export them again",
        )
    # doccano has no usual unit: it depends on a project's setting, and on who made the spans.
    units, usual = ([*POSITIONS], None) if is_doccano else ([CODE_POINTS, UTF_16], CODE_POINTS)
    posts = [item for item in found if isinstance(item, Post)]
    made = sentences_of(in_code_points(posts, units, usual, stated))
    sentences = (next(made) if isinstance(item, Post) else item for item in found)
    return [sentence for sentence in sentences if sentence.tokens]


def _stated_unit(record: Record, earlier: str | None) -> str | None:
    unit = record.get(STATED)
    if not isinstance(unit, str):
        return earlier
    if unit not in POSITIONS:
        raise ValueError(f"{STATED} can't be {excerpt(unit)}; choose from {', '.join(POSITIONS)}")
    if earlier not in (None, unit):
        raise ValueError(
            f"{STATED} is {unit} here but {earlier} above; give each unit its own file"
        )
    return unit


def _tokens_with_tags(place: Place, record: Record) -> Sentence | None:
    """None for a record of another kind. One that also has a text with spans is read by those."""
    tokens = next((record[key] for key in TOKEN_LISTS if key in record), None)
    key = next((key for key in TAG_LISTS if isinstance(record.get(key), list)), None)
    if not isinstance(tokens, list) or key is None:
        return None
    tags = record[key]
    has_spans = any(isinstance(record.get(other), list) for other in SPAN_LISTS if other != key)
    if "text" in record and (has_spans or not tags or isinstance(tags[0], list | dict)):
        return None
    if any(isinstance(tag, int) for tag in tags):
        raise ValueError(f"{key} holds numbers; replace each by its name, such as B-person")
    if not all(isinstance(item, str) for item in (*tokens, *tags)):
        raise ValueError("not every token and tag is a string; write each of them in quotes")
    if len(tokens) != len(tags):
        raise ValueError(f"{len(tokens)} tokens have {len(tags)} tags; give each token one tag")
    pairs = zip(map(str.strip, tokens), tags, strict=True)
    return conll.sentence_of([conll.Row(place, [token, tag]) for token, tag in pairs if token])


def _post(place: Place, parts: Labelled) -> Post:
    if not isinstance(parts.text, str):
        raise TypeError
    marks = sorted({mark[:3]: mark for mark in map(_mark, parts.spans)}.values())
    for first, second in pairwise(marks):
        if second.start < first.end:
            shared = excerpt(parts.text[second.start : first.end])
            raise ValueError(f"two spans overlap at {shared}; keep one of them")
    return Post(place, parts.text, marks)


def _mark(span: Any) -> Mark:
    if isinstance(span, list):
        span = dict(zip(("start", "end", "label"), span, strict=False))
    start, end = (span.get(key, span.get(f"{key}_offset")) for key in ("start", "end"))
    kind = span.get("label") or span.get("type") or span.get("labels", [UNTYPED])[0]
    quote = span.get("text")
    if not (type(start) is type(end) is int and kind.strip() and isinstance(quote, str | None)):
        raise TypeError
    return Mark(start, end, " ".join(kind.split()), quote)
