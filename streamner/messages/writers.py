"""Each output format is a function from a batch of messages to bytes."""

import csv
import io
import re
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import click
import msgspec

from streamner.errors import needing_extra
from streamner.formats.names import NameList
from streamner.messages.message import Deletion, Message, Output
from streamner.messages.rows import EntityRows, as_text
from streamner.messages.settings import TaggingSettings
from streamner.tagging.tagger import Entity
from streamner.text.labels import label_tokens
from streamner.text.safe import for_spreadsheet, for_terminal
from streamner.text.tokens import tokenize

C1_CONTROL = re.compile(rb"\xc2[\x80-\x9f]")  # JSON allows them raw, and terminals obey them
COLOURS = ("cyan", "green", "yellow", "magenta", "blue", "red")
FORMATS = ("jsonl", "pretty", "conll", "csv", "parquet")
USE_OFFSETS = ("pretty", "conll")  # and do not show them, so they need them in code points

_encode_lines = msgspec.json.Encoder().encode_lines


class Writer(NamedTuple):
    render: Callable[[Sequence[Output]], Any]  # in any process
    header: bytes = b""
    encode: Callable[[Any], bytes] = bytes  # what was rendered, in order
    finish: Callable[[], bytes] = bytes


def as_json_lines(messages: Sequence[Output]) -> bytes:
    return C1_CONTROL.sub(lambda control: rb"\u%04x" % control[0][1], _encode_lines(messages))


def as_pretty(messages: Sequence[Output], coloured: bool = True) -> bytes:
    lines = "".join(map(_pretty_line, messages))
    return (lines if coloured else click.unstyle(lines)).encode()


def _pretty_line(output: Output) -> str:
    if isinstance(output, Deletion):
        return click.style(f"(deleted: {for_terminal(output.id)})\n", dim=True)
    end = click.style("  (skipped: language)\n", dim=True) if output.skipped else "\n"
    return highlight(output.text, output.entities) + end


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


def as_conll(messages: Sequence[Output]) -> bytes:
    """Skipped posts are left out: their lack of entities is nothing to train on."""
    tagged = [
        message for message in messages if isinstance(message, Message) and not message.skipped
    ]
    lines = []
    for message, spans in zip(tagged, tokenize([m.text for m in tagged]).spans(), strict=True):
        entities = [(entity.start, entity.end, entity.type) for entity in message.entities]
        for token, label in zip(*label_tokens(message.text, spans, entities), strict=True):
            lines.append(f"{for_terminal(token)}\t{for_terminal(label)}\n")
        if spans:
            lines.append("\n")
    return "".join(lines).encode()


def as_csv(outputs: Sequence[Output], rows: EntityRows) -> bytes:
    table = io.StringIO()
    # Quoted, since a spreadsheet that splits on semicolons would find a formula in "a;=1+1".
    writer = csv.writer(table, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows(map(_cell, row) for row in rows.of(outputs))
    return table.getvalue().encode()


def _cell(value: object) -> object:
    if type(value) is str:
        return for_spreadsheet(for_terminal(value))
    if type(value) is int or type(value) is float:
        return value
    return as_text(value) or ""


def _csv_header(columns: Sequence[str]) -> bytes:
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(map(for_terminal, columns))
    return header.getvalue().encode()


def writer_for(
    output_format: str, settings: TaggingSettings, names: NameList | None, on_terminal: bool
) -> Writer:
    rows = EntityRows(settings.wanted(), with_entity_ids=bool(names and names.has_ids))
    if output_format == "parquet":
        with needing_extra("parquet", "Writing Parquet"):
            from streamner.messages.parquet import ParquetEncoder
        encoder = ParquetEncoder(rows)
        return Writer(encoder.render, encode=encoder.encode, finish=encoder.finish)
    return {
        "jsonl": Writer(as_json_lines),
        "pretty": Writer(partial(as_pretty, coloured=on_terminal)),
        "conll": Writer(as_conll),
        "csv": Writer(partial(as_csv, rows=rows), _csv_header(rows.columns)),
    }[output_format]
