"""A post a line, or an event of Mastodon's stream on several."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from io import BufferedReader

from streamner.formats.files import chunks, whole_lines
from streamner.formats.post_files.batch import Batch, Piece, Record, decode_records, decoder_for
from streamner.formats.posts import MAX_PAYLOAD_BYTES
from streamner.formats.settings import ReadingSettings

OF_A_STREAM = re.compile(rb"\n(?::|event:)")
EVENT_NAME = re.compile(rb"event: ?[\w.]{1,100}")
HEARTBEAT = re.compile(rb": ?\S{0,100}")
MAY_BE_HELD = re.compile(rb"\n(?:%s|%s)(?![^\r\n])" % (EVENT_NAME.pattern, HEARTBEAT.pattern))
MOST_HELD = 10_000  # lines; a heartbeat comes every 15 seconds


def read_pieces(
    stream: BufferedReader, settings: ReadingSettings, has_events: bool
) -> Iterator[Piece]:
    number, events = 1, Events()
    for block in whole_lines(chunks(stream), b"\r\n", MAX_PAYLOAD_BYTES):
        if has_events and events.may_be_in(block):
            records = list(events.joined(enumerate(_lines(block), number)))
            yield Piece(partial(decode_records, records, settings))
        else:
            yield Piece(partial(_decode_block, block, number, settings))
        number += _line_ends(block)
    if events.held and not events.is_stream:
        yield Piece(partial(decode_records, events.held, settings))


def _decode_block(block: bytes, number: int, settings: ReadingSettings) -> Batch:
    lines = _lines(block)
    if posts := decoder_for(settings).decode_bare(lines):
        return Batch(posts)
    return decode_records(enumerate(lines, number), settings)


def _lines(block: bytes) -> list[bytes]:
    return block.splitlines() if b"\r" in block else block.removesuffix(b"\n").split(b"\n")


def _line_ends(block: bytes) -> int:
    lone_returns = block.count(b"\r") - block.count(b"\r\n") if b"\r" in block else 0
    return block.count(b"\n") + lone_returns


class Events:
    """Until an `event:` line is followed by `data:`, a heartbeat such as ":)" may be a post."""

    def __init__(self) -> None:
        self.held: list[Record] = []
        self.is_stream = False

    def may_be_in(self, block: bytes) -> bool:
        opening = OF_A_STREAM if self.is_stream else MAY_BE_HELD
        return bool(self.held or opening.search(b"\n" + block))

    def joined(self, lines: Iterable[Record]) -> Iterator[Record]:
        """With each event as one record, and without the stream's heartbeats."""
        held = self.held
        for record in lines:
            if not held and not record[1].startswith((b":", b"event:")):
                yield record
            elif (line := record[1]).startswith(b"data:") and EVENT_NAME.fullmatch(held[-1][1]):
                yield held[-1][0], b"%s\n%s" % (held[-1][1], line)
                held.clear()
                self.is_stream = True
            elif self.is_stream and line.startswith(b":"):
                continue
            elif len(held) < MOST_HELD and (
                EVENT_NAME.fullmatch(line) or HEARTBEAT.fullmatch(line)
            ):
                held.append(record)
            elif line.strip():
                yield from (*held, record)
                held.clear()
