"""What a reader makes of the input that has arrived so far."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from streamner.formats.posts import Decoder, Post, Refused


@dataclass
class Batch:
    posts: list[Post] = field(default_factory=list)
    problems: list[tuple[int, str]] = field(default_factory=list)  # by line; 0 is the whole file
    ignored: int = 0
    private: int = 0
    unit: str = "line"  # what the numbers of the problems count
    share_read: float | None = None  # of the file, if its size is known

    def add(self, post: Post | None) -> None:
        """None stands for a private status."""
        if post is None:
            self.private += 1
        else:
            self.posts.append(post)


def refusal(problem: str, line: int = 1) -> Iterator[Batch]:
    """All that comes of a file that can't be read."""
    yield Batch(problems=[(line, problem)])


def decode_records(records: Iterable[tuple[int, bytes]], decoder: Decoder) -> Batch:
    """Each record is a line number and a payload."""
    batch = Batch()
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
    return batch
