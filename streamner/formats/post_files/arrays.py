"""JSON that is not a post a line: an array, an archive's tweets.js, or indented objects.

We only find where each object ends and leave parsing to the decoder. A streaming parser can't keep
our promises: ijson 3.6 gives up at the first bad item or byte, names no line, reads a string of any
size into memory, and turns half an emoji into "?".
"""

import re
from collections.abc import Iterator
from functools import partial
from io import BufferedReader

from streamner.formats.files import chunks
from streamner.formats.post_files.batch import Piece, decode_records, refusal
from streamner.formats.posts import MAX_PAYLOAD_BYTES, Reason, Refused
from streamner.formats.settings import ReadingSettings

ARCHIVE_PREFIX = re.compile(rb"\s*+(?:window\.YTD|Grailbird\.data)\.[\w.]++\s*+=")
STRING = rb'"(?:[^"\\\n]++|\\.)*+["\n]'  # one that is never closed ends with its line
BETWEEN_ITEMS = re.compile(rb"(?:[\s,;]|\[(?=[\s{\"\]]|\Z)|\])*+")
TO_NEXT_BRACE = re.compile(rb'(?:[^{}"]++|' + STRING + rb")*+([{}]?)", re.DOTALL)
STRAY_ITEM = re.compile(rb'(?:[^{\],"\n]++|' + STRING + rb")++(?=[{\],\n])", re.DOTALL)
REST_OF_LINE = re.compile(rb"[^\n]++(?=\n)")


def read_pieces(stream: BufferedReader, settings: ReadingSettings) -> Iterator[Piece]:
    if prefix := ARCHIVE_PREFIX.match(stream.peek()):
        stream.read(prefix.end())
    splitter = Splitter()
    for chunk in chunks(stream):
        yield splitter.feed(chunk, settings)
        if splitter.waiting_bytes > MAX_PAYLOAD_BYTES:
            problem = f"{Refused(Reason.TOO_LARGE)} (the rest of the file was not read)"
            yield from refusal(problem, splitter.line)
            return
    last_line = splitter.line
    yield splitter.feed(b"\n", settings)
    if splitter.waiting_bytes or splitter.open_arrays > 0:
        problem = (
            "the file ends in the middle of this JSON; it is cut off, or lacks a quote or brace"
        )
        yield from refusal(problem, last_line)


class Splitter:
    def __init__(self) -> None:
        self.line = 1  # where the waiting bytes start
        self.open_arrays = 0
        self._waiting = b""
        self._scanned = 0  # how far into an unfinished object we are
        self._open_braces = 0

    @property
    def waiting_bytes(self) -> int:
        return len(self._waiting)

    def feed(self, chunk: bytes, settings: ReadingSettings) -> Piece:
        data, position = self._waiting + chunk, 0
        records, strays = [], []
        while True:
            gap = BETWEEN_ITEMS.match(data, position)[0]  # type: ignore[index]
            self.open_arrays += gap.count(b"[") - gap.count(b"]")
            self.line += gap.count(b"\n")
            position += len(gap)
            end = self._end_of_item(data, position)
            if end is None:
                break
            item, position = data[position:end], end
            if item.startswith((b"{", b'"{')) or self.open_arrays <= 0:
                records.append((self.line, item))
            else:
                strays.append((self.line, 'not a JSON object; write each post as {"text": ...}'))
            self.line += item.count(b"\n")
        self._waiting = data[position:]
        return Piece(partial(decode_records, records, settings, strays))

    def _end_of_item(self, data: bytes, start: int) -> int | None:
        if not data.startswith(b"{", start):
            stray = (STRAY_ITEM if self.open_arrays > 0 else REST_OF_LINE).match(data, start)
            return stray.end() if stray else None
        for step in TO_NEXT_BRACE.finditer(data, start + self._scanned):
            if not step[1]:
                self._scanned = step.end() - start
                break
            self._open_braces += 1 if step[1] == b"{" else -1
            if self._open_braces == 0:
                self._scanned = 0
                return step.end()
        return None
