"""A sample with the model's guesses, as `train` and the labelling tools read it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, cast

from offline.corpus import Marked
from offline.corpus.offsets import STATED, UTF_16, in_utf16
from streamner.messages.message import Message
from streamner.messages.writers import as_conll, as_json_lines


def as_doccano(messages: Sequence[Message]) -> bytes:
    """doccano counts UTF-16 units. It keeps a field that says so, and exports it for `train`."""
    posts = (Marked(x.text, [(e.start, e.end, e.type) for e in x.entities]) for x in messages)
    return _lines({"text": post.text, "label": in_utf16(post), STATED: UTF_16} for post in posts)


def as_label_studio(messages: Sequence[Message]) -> bytes:
    """An array of tasks for its named-entity template, which counts code points."""
    return b"[\n" + b",\n".join(_lines(map(_task, messages)).splitlines()) + b"\n]\n"


def _task(message: Message) -> dict[str, Any]:
    result = [
        {
            "id": f"guess-{number}",
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "score": e.confidence,
            "value": {"start": e.start, "end": e.end, "text": e.text, "labels": [e.type]},
        }
        for number, e in enumerate(message.entities)
    ]
    predictions = [{"model_version": message.model, "result": result}]
    return {"data": {"text": message.text}, "predictions": predictions}


def _lines(records: Iterable[dict[str, Any]]) -> bytes:
    return as_json_lines(cast(list[Message], list(records)))  # it escapes any JSON alike


FORMS: dict[str, Callable[[Sequence[Message]], bytes]] = {
    "jsonl": as_json_lines,
    "conll": as_conll,
    "doccano": as_doccano,
    "label-studio": as_label_studio,
}
