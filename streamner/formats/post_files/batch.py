"""What a reader makes of the input that has arrived so far."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from streamner.formats.posts import Decoder, Post, Refused

READ_BYTES = 1 << 19  # at most: a read returns whatever is there, so a slow pipe is not held up


@dataclass
class Batch:
    posts: list[Post] = field(default_factory=list)
    problems: list[tuple[int, str]] = field(default_factory=list)  # by line number
    ignored: int = 0


def decode_records(records: Iterable[tuple[int, bytes]], decoder: Decoder) -> Batch:
    """Each record is a line number and a payload."""
    batch = Batch()
    decode, posts = decoder.decode, batch.posts
    for line, payload in records:
        try:
            if found := decode(payload):
                posts += found
            elif payload.strip():
                batch.ignored += 1
        except Refused as refusal:
            batch.problems.append((line, str(refusal)))
    return batch
