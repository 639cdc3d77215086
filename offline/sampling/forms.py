"""A sample with the model's guesses, as `train` and the labelling tools read it."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Any, cast

from streamner.messages.message import Message
from streamner.messages.writers import as_conll, as_json_lines

TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")  # in UTF-16
STAND_IN = "\N{WHITE MEDIUM SQUARE}"  # an emoji of one unit


def as_doccano(messages: Sequence[Message]) -> bytes:
    """doccano counts UTF-16 units and `train` code points, so we give it text where they agree."""
    return _lines(
        {
            "text": TWO_UNITS.sub(_in_one_unit, message.text),
            "label": [(entity.start, entity.end, entity.type) for entity in message.entities],
        }
        for message in messages
    )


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


def _in_one_unit(found: re.Match[str]) -> str:
    plain = unicodedata.normalize("NFKC", found[0])  # a styled letter is still that letter
    return plain if len(plain) == 1 and not TWO_UNITS.match(plain) else STAND_IN


def _lines(records: Iterable[dict[str, Any]]) -> bytes:
    return as_json_lines(cast(list[Message], list(records)))  # it escapes any JSON alike


FORMS: dict[str, Callable[[Sequence[Message]], bytes]] = {
    "jsonl": as_json_lines,
    "conll": as_conll,
    "doccano": as_doccano,
    "label-studio": as_label_studio,
}
