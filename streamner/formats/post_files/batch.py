"""A reader cuts its input into pieces, each of which any process can decode to a batch."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import NamedTuple

from streamner.formats.posts import Decoder, Post, Refused
from streamner.formats.settings import ReadingSettings

Record = tuple[int, bytes]  # a line number and a payload
Problem = tuple[int, str]  # by line; 0 is the whole file


@dataclass
class Batch:
    posts: list[Post] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    ignored: int = 0
    private: int = 0
    unit: str = "line"  # what the numbers of the problems count

    def add(self, post: Post | None) -> None:
        """None stands for a private status."""
        if post is None:
            self.private += 1
        else:
            self.posts.append(post)


class Piece(NamedTuple):
    decode: Callable[[], Batch]  # which can be pickled
    share_read: float | None = None  # of the file, if its size is known


def refusal(problem: str, line: int = 1) -> Iterator[Piece]:
    """All that comes of a file that can't be read."""
    yield Piece(partial(Batch, problems=[(line, problem)]))


@lru_cache(1)
def decoder_for(settings: ReadingSettings) -> Decoder:
    return settings.decoder()


def decode_records(
    records: Iterable[Record], settings: ReadingSettings, problems: Iterable[Problem] = ()
) -> Batch:
    """`problems` are those that were found between the records."""
    batch, decoder = Batch(problems=[*problems]), decoder_for(settings)
    decode, posts = decoder.decode, batch.posts
    first = decoder.private_seen
    for line, payload in records:
        before = decoder.private_seen
        try:
            if found := decode(payload):
                posts += found
            elif payload.strip() and decoder.private_seen == before:
                batch.ignored += 1
        except Refused as refused:
            batch.problems.append((line, str(refused)))
    batch.private = decoder.private_seen - first
    batch.problems.sort()
    return batch
