"""Which posts teach most: those that together cover the names that the model most often doubts."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, islice, pairwise

import numpy as np

from offline.sampling.copies import near_copies
from offline.sampling.foreign import foreign
from offline.sampling.pool import draw
from offline.sampling.words import NameCounts, PostWords
from streamner.formats.posts import Post
from streamner.messages.annotator import Annotator
from streamner.messages.message import Message
from streamner.text.labels import token_spans

POOL = 100_000  # posts, unless the sample is large
POOL_PER_CHOICE = 5
POSTS_AT_ONCE = 5_000
UNTAGGED_DOUBT = 0.5  # of a word that is written as a name and that the model passes over
WORTH_AGAIN = 0.4  # of a name, each time that a chosen post has it
LEAST_WORTH = 0.01  # a name that falls below it is done with

Doubts = dict[int, float]  # the chance that the model is wrong, by the key of a post's word


def most_instructive(
    batches: Iterable[Sequence[Post]], annotator: Annotator, count: int, seed: int
) -> list[Message]:
    """Up to `count` posts with the model's guesses, the best first."""
    pool = draw(batches, annotator, max(POOL, POOL_PER_CHOICE * count), seed)
    if not pool:
        return []
    unfit = near_copies(_words(pool)) | foreign(_words(pool), annotator.tagger.model)
    pool = list(compress(pool, ~unfit))
    names = NameCounts()
    for words in _words(pool):
        names.add(words)
    doubts = [post for batch in _in_batches(pool) for post in _doubts(batch, names)]
    return [pool[post] for post in islice(_by_coverage(doubts), count)]


def _in_batches(pool: list[Message]) -> Iterator[list[Message]]:
    return (pool[first : first + POSTS_AT_ONCE] for first in range(0, len(pool), POSTS_AT_ONCE))


def _words(pool: list[Message]) -> Iterator[PostWords]:
    for batch in _in_batches(pool):
        yield PostWords.of([message.text for message in batch], splits_compounds=True)


def _doubts(messages: list[Message], names: NameCounts) -> Iterator[Doubts]:
    [words] = _words(messages)
    doubt = UNTAGGED_DOUBT * (names.of(words) > 0)
    entities = [entity for message in messages for entity in message.entities]
    numbers = map(str, range(len(entities)))
    numbered = [[(e.start, e.end, next(numbers)) for e in post.entities] for post in messages]
    for first, end, number in token_spans(words.tokens, numbered):
        doubt[first:end] = (1 - entities[int(number)].confidence) / (end - first)
    doubted = np.flatnonzero(doubt)
    keys, chances = words.keys[doubted].tolist(), doubt[doubted].tolist()
    for first, end in pairwise(doubted.searchsorted(words.tokens.bounds).tolist()):
        yield dict(zip(keys[first:end], chances[first:end], strict=True))


def _by_coverage(doubts: list[Doubts]) -> Iterator[int]:
    """The posts' numbers, greedily. A name is worth the errors that it is expected to cause."""
    worth: dict[int, float] = defaultdict(float)
    for own in doubts:
        for word, chance in own.items():
            worth[word] += chance

    def gain(post: int) -> float:
        return sum(worth[word] * chance for word, chance in doubts[post].items())

    # Gains only fall, so a post that still leads once its gain is renewed is the best.
    queue = sorted((-gain(post), post) for post in range(len(doubts)))
    while queue:
        _, post = heapq.heappop(queue)
        renewed = -gain(post), post
        if queue and renewed > queue[0]:
            heapq.heappush(queue, renewed)
            continue
        yield post
        for word in doubts[post]:
            # Without an end, each choice would renew all the posts that share a name.
            worth[word] *= WORTH_AGAIN if worth[word] > LEAST_WORTH else 0
