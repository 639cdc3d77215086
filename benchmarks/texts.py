"""What the benchmarks tag."""

import random
import string

from offline.corpus import read_corpus
from offline.public import public_file
from offline.tweets import read_tweets


def recent_posts():
    """Mostly from Bluesky."""
    return _mixed("recent/unlabelled", None)


def real_tweets(count):
    return _mixed("tweets", count)


def _mixed(folder, count):
    """Distinct posts from every source, laid out in memory as if just read."""
    posts = list(dict.fromkeys(read_tweets(sorted(public_file(folder).iterdir()))))
    random.Random(0).shuffle(posts)
    return [post.encode().decode() for post in posts[:count]]


def unfamiliar_tweets():
    """From corpora that played no part in the model or its vocabulary."""
    files = [*public_file("other-ner/btc").glob("*.conll")]
    return list(dict.fromkeys(" ".join(sentence.tokens) for sentence in read_corpus(files)))


def nonsense(count, rng):
    """Eighteen words each, every one of them new."""

    def word():
        return "".join(rng.choices(string.ascii_lowercase, k=7))

    return [" ".join(word() for _ in range(18)) for _ in range(count)]


def joined(posts, each):
    """Longer texts, of this many posts each."""
    return [" ".join(posts[first : first + each]) for first in range(0, len(posts), each)]
