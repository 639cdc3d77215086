"""A post a line, or an event of Mastodon's stream on several."""

import re
from collections.abc import Iterable, Iterator
from io import BufferedReader

from streamner.formats.files import chunks, whole_lines
from streamner.formats.post_files.batch import Batch, decode_records
from streamner.formats.posts import MAX_PAYLOAD_BYTES, Decoder

Line = tuple[int, bytes]  # with its number

OF_A_STREAM = re.compile(rb"\n(?::|event:)")
EVENT_NAME = re.compile(rb"event: ?[\w.]{1,100}")
HEARTBEAT = re.compile(rb": ?\S{0,100}")
MOST_HELD = 10_000  # lines; a heartbeat comes every 15 seconds


def read_posts(stream: BufferedReader, decoder: Decoder, has_events: bool) -> Iterator[Batch]:
    number, events = 1, Events()
    for block in whole_lines(chunks(stream), b"\r\n", MAX_PAYLOAD_BYTES):
        lines = block.splitlines() if b"\r" in block else block.removesuffix(b"\n").split(b"\n")
        if posts := not events.held and decoder.decode_bare(lines):
            yield Batch(posts)
        else:
            records: Iterable[Line] = enumerate(lines, number)
            if has_events and (events.held or OF_A_STREAM.search(b"\n" + block)):
                records = events.joined(records)
            yield decode_records(records, decoder)
        number += len(lines)
    if events.held and not events.is_stream:
        yield decode_records(events.held, decoder)


class Events:
    """Until an `event:` line is followed by `data:`, a heartbeat such as ":)" may be a post."""

    def __init__(self) -> None:
        self.held: list[Line] = []
        self.is_stream = False

    def joined(self, lines: Iterable[Line]) -> Iterator[Line]:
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
