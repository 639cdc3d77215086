"""Where each labelling tool puts the text and the spans of a record."""

from collections.abc import Callable
from typing import Any, NamedTuple

from offline.corpus.regions import is_labelled, spans_of
from streamner.formats.posts.sources import TEXT_COLUMNS

Record = dict[str, Any]

SPAN_LISTS = ("entities", "spans", "label", "labels", "ents", "annotations")


class Labelled(NamedTuple):
    text: Any
    spans: Any
    is_doccano: bool = False


def labelled(record: Record) -> Labelled | None:
    """None for a post that nobody labelled, which is not the same as one with no entities."""
    read = next(read for recognises, read in TOOLS if recognises(record))
    return read(record)


def _is_task(record: Record) -> bool:
    if annotations := _annotations(record):
        return isinstance(annotations[0], dict) and "result" in annotations[0]
    has_spans = any(key in record for key in SPAN_LISTS if key != "annotations")
    return not has_spans and ("predictions" in record or isinstance(record.get("data"), dict))


def _task(record: Record) -> Labelled | None:
    """Label Studio's JSON. It has every task, with those that were skipped or never opened."""
    done = [x for x in _annotations(record) if not (x.get("was_cancelled") or x.get("skipped"))]
    if not done:
        return None
    chosen = next((x for x in done if x.get("ground_truth")), done[0])
    spans = spans_of(result.get("value") or {} for result in chosen["result"] or ())
    return Labelled(_task_text(record.get("data", record)), spans)


def _short_task(record: Record) -> Labelled | None:
    """Label Studio's JSON-MIN, where the spans are under whatever name the project gave them."""
    if record["annotation_id"] in (None, "") or record.get("was_cancelled"):
        return None
    lists = (value for value in record.values() if isinstance(value, list))
    spans = spans_of(x for items in lists for x in items if isinstance(x, dict) and is_labelled(x))
    own = ("annotator", "created_at", "updated_at")
    return Labelled(_task_text({k: v for k, v in record.items() if k not in own}), spans)


def is_short_task(record: Record) -> bool:
    return {"annotation_id", "annotator"} <= record.keys()


def _annotations(record: Record) -> list[Any]:
    annotations = record.get("annotations") or record.get("completions")
    return annotations if isinstance(annotations, list) else []


def _task_text(data: Record) -> Any:
    """A project may label any of its columns, and the export does not say which."""
    if key := next((key for key in ("text", *TEXT_COLUMNS.split()) if key in data), None):
        return data[key]
    texts = {value for value in data.values() if isinstance(value, str)}
    if len(texts) != 1:
        raise ValueError("it is not clear which field was labelled; name that field text")
    return texts.pop()


def _doccano(record: Record) -> Labelled:
    """It hands back every field that was imported, so `entities` may be our stale guesses."""
    key = "entities" if "relations" in record or "label" not in record else "label"
    return Labelled(record["text"], record[key], is_doccano=True)


def _plain(record: Record) -> Labelled | None:
    """As Prodigy, spaCy, older versions of doccano and we write it."""
    if record.get("answer") not in (None, "accept") or record.get("skipped"):
        return None
    text = record["text"] if "text" in record else record["data"]
    key = next((key for key in SPAN_LISTS if record.get(key)), None)
    spans = record[key] if key else []
    is_doccano = any(
        key in ("label", "labels") if isinstance(span, list) else "start_offset" in span
        for span in spans
    )
    return Labelled(text["text"] if isinstance(text, dict) else text, spans, is_doccano)


TOOLS: list[tuple[Callable[[Record], bool], Callable[[Record], Labelled | None]]] = [
    (_is_task, _task),
    (is_short_task, _short_task),
    (lambda record: "Comments" in record and bool({"label", "entities"} & record.keys()), _doccano),
    (lambda record: True, _plain),
]
