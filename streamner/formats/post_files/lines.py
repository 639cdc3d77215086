"""A post a line."""

from collections.abc import Iterator
from io import BufferedReader

from streamner.formats.files import chunks, whole_lines
from streamner.formats.post_files.batch import Batch, decode_records
from streamner.formats.posts import MAX_PAYLOAD_BYTES, Decoder


def read_posts(stream: BufferedReader, decoder: Decoder) -> Iterator[Batch]:
    number = 1
    for block in whole_lines(chunks(stream), b"\r\n", MAX_PAYLOAD_BYTES):
        lines = block.splitlines() if b"\r" in block else block.removesuffix(b"\n").split(b"\n")
        posts = decoder.decode_bare(lines)
        yield Batch(posts) if posts else decode_records(enumerate(lines, number), decoder)
        number += len(lines)
