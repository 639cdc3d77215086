"""A fair draw from a stream, in bounded memory. A name that is frequent there is frequent here."""

import hashlib
from collections.abc import Iterable, Sequence

from streamner.formats.posts import Post
from streamner.messages.annotator import Annotator
from streamner.messages.message import Message

LONGEST = 1_000  # characters; a longer post costs as much to label as several


def draw(
    batches: Iterable[Sequence[Post]], annotator: Annotator, size: int, seed: int
) -> list[Message]:
    """Up to `size` distinct posts in the model's languages, tagged, in a random order.

    A post's rank is a hash of its text, so copies count once and the stream's order has no effect.
    """
    pool: dict[bytes, Message] = {}
    worst = b"\xff" * 9  # the rank from which a post has no chance, and is not tagged
    salt = b"%d " % seed
    for batch in batches:
        hopeful = [
            (rank, post)
            for post in batch
            if len(post.text) <= LONGEST and post.text.strip()
            if (rank := _rank(salt, post.text)) < worst and rank not in pool
        ]
        messages = annotator.annotate([post for _, post in hopeful])
        for (rank, _), message in zip(hopeful, messages, strict=True):
            if not message.skipped:
                pool.setdefault(rank, message)
        if len(pool) > 1.2 * size:
            worst, *worse = sorted(pool)[size:]
            for rank in worst, *worse:
                del pool[rank]
    return [pool[rank] for rank in sorted(pool)[:size]]


def _rank(salt: bytes, text: str) -> bytes:
    return hashlib.blake2b(salt + text.encode(errors="replace"), digest_size=8).digest()
