"""Each output format is a function from a batch of messages to bytes."""

import csv
import io
import re
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import click
import msgspec

from streamner.formats.names import NameList
from streamner.messages.message import Message
from streamner.tagging.tagger import Entity
from streamner.text.labels import label_tokens
from streamner.text.safe import for_spreadsheet, for_terminal
from streamner.text.tokens import tokenize

C1_CONTROL = re.compile(rb"\xc2[\x80-\x9f]")  # JSON allows them raw, and terminals obey them
COLOURS = ("cyan", "green", "yellow", "magenta", "blue", "red")
CONTEXT_CHARACTERS = 280
CSV_COLUMNS = b"id,text,type,start,end,confidence,context"

_encode_lines = msgspec.json.Encoder().encode_lines


class Writer(NamedTuple):
    render: Callable[[Sequence[Message]], bytes]
    header: bytes = b""
    shows_offsets: bool = True  # the others use the offsets, so they need them in code points


def as_json_lines(messages: Sequence[Message]) -> bytes:
    return C1_CONTROL.sub(lambda control: rb"\u%04x" % control[0][1], _encode_lines(messages))


def as_pretty(messages: Sequence[Message]) -> bytes:
    return "".join(
        highlight(message.text, message.entities)
        + (click.style("  (skipped: language)\n", dim=True) if message.skipped else "\n")
        for message in messages
    ).encode()


def highlight(text: str, entities: Sequence[Entity]) -> str:
    """One line that names each entity's type, so that it still reads without its colours."""
    parts: list[str] = []
    position = 0
    for entity in entities:
        colour = COLOURS[zlib.crc32(entity.type.encode()) % len(COLOURS)]
        marked = for_terminal(f"[{entity.text} | {entity.type}]")
        parts += for_terminal(text[position : entity.start]), click.style(marked, colour, bold=True)
        position = entity.end
    return "".join(parts) + for_terminal(text[position:])


def as_conll(messages: Sequence[Message]) -> bytes:
    """Skipped posts are left out: their lack of entities is nothing to train on."""
    tagged = [message for message in messages if not message.skipped]
    lines = []
    for message, spans in zip(tagged, tokenize([m.text for m in tagged]).spans(), strict=True):
        entities = [(entity.start, entity.end, entity.type) for entity in message.entities]
        for token, label in zip(*label_tokens(message.text, spans, entities), strict=True):
            lines.append(f"{for_terminal(token)}\t{for_terminal(label)}\n")
        if spans:
            lines.append("\n")
    return "".join(lines).encode()


def as_csv(messages: Sequence[Message], with_ids: bool = False) -> bytes:
    table = io.StringIO()
    # Quoted, since a spreadsheet that splits on semicolons would find a formula in "a;=1+1".
    writer = csv.writer(table, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    for message in messages:
        for entity in message.entities:
            first, last = entity.start - CONTEXT_CHARACTERS, entity.end + CONTEXT_CHARACTERS
            cells = (message.id or "", entity.text, entity.type, message.text[max(first, 0) : last])
            identifier, text, kind, context = (for_spreadsheet(for_terminal(c)) for c in cells)
            row = [identifier, text, kind, entity.start, entity.end, entity.confidence, context]
            if with_ids:
                row.append(for_spreadsheet(for_terminal(entity.id or "")))
            writer.writerow(row)
    return table.getvalue().encode()


WRITERS = {
    "jsonl": Writer(as_json_lines),
    "pretty": Writer(as_pretty, shows_offsets=False),
    "conll": Writer(as_conll, shows_offsets=False),
    "csv": Writer(as_csv, header=CSV_COLUMNS + b"\n"),
}


def writer_for(output_format: str, names: NameList | None) -> Writer:
    if output_format == "csv" and names and names.has_ids:
        return Writer(partial(as_csv, with_ids=True), header=CSV_COLUMNS + b",entity_id\n")
    return WRITERS[output_format]
