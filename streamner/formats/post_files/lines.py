"""A post a line."""

from collections.abc import Iterator
from io import BufferedReader

from streamner.formats.post_files.batch import READ_BYTES, Batch, decode_records
from streamner.formats.posts import MAX_PAYLOAD_BYTES, Decoder


def read_posts(stream: BufferedReader, decoder: Decoder) -> Iterator[Batch]:
    number = 1
    for block in whole_lines(stream):
        lines = block.splitlines() if b"\r" in block else block.removesuffix(b"\n").split(b"\n")
        posts = decoder.decode_bare(lines)
        yield Batch(posts) if posts else decode_records(enumerate(lines, number), decoder)
        number += len(lines)


def whole_lines(stream: BufferedReader) -> Iterator[bytes]:
    """The input in blocks that end where a line does. A line too large to accept is cut short."""
    unfinished = bytearray()
    while chunk := stream.read1(READ_BYTES):
        # A CR at the very end may be half of a CRLF.
        end = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
        if end:
            yield b"".join((unfinished, memoryview(chunk)[:end]))
            unfinished.clear()
        if len(unfinished) <= MAX_PAYLOAD_BYTES:
            unfinished += chunk[end:]
    if unfinished:
        yield bytes(unfinished)
