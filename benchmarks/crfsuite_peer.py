"""The tagger that a python-crfsuite user would build, trained on the shipped model's own posts.

It follows that library's tutorial, with a tokenizer for posts, ARK's Brown clusters of tweets, and
a cache of each word's features. It gives no confidences.
"""

import re
import sys
import zlib
from functools import cache, lru_cache
from pathlib import Path

import pycrfsuite

from offline.corpus import in_characters
from offline.public import public_file
from streamner.formats.files import read_lines
from streamner.text.labels import label_tokens

TOKEN = re.compile(
    r"https?://\S+|[\w.-]+\.\w+/\S*|[@#$]\w+|(?:[A-Z]\.){2,}|\w+(?:&\w+)?|['\u2019]s\b|\S"
)
TRAINING = {"c1": 0.1, "c2": 0.1, "max_iterations": 100, "feature.possible_transitions": True}
EDGE = ""  # the word before a post, and after it


@cache
def clusters():
    lines = read_lines(public_file("clusters/ark-50mpaths2.tsv"))
    return {word: path for path, word, _ in (line.split("\t") for line in lines)}


@lru_cache(200_000)
def word_features(word):
    """What it says of itself, of the word before it, and of the word after it."""
    lower = word.lower()
    letters = re.sub(r"[a-z]", "x", re.sub(r"[A-Z]", "X", re.sub(r"\d", "9", word)))
    shape = re.sub(r"(.)\1+", r"\1", letters)
    path = clusters().get(lower.removeprefix("#"), "")
    shared = [f"lower={lower}", f"shape={shape}", f"cluster={path}", f"cluster8={path[:8]}"]
    own = ["bias", f"word={word}", *shared, f"cluster4={path[:4]}", f"cluster12={path[:12]}"]
    own += [f"prefix={lower[:n]}" for n in (3, 4)] + [f"suffix={lower[-n:]}" for n in (2, 3, 4)]
    return own, [f"next:{x}" for x in shared], [f"last:{x}" for x in shared]


def features(words):
    each = list(map(word_features, [EDGE, *words, EDGE]))
    return [
        own[0] + after[1] + before[2]
        for before, own, after in zip(each, each[1:], each[2:], strict=False)
    ]


def train(file):
    from offline.shipped.recipe import gold, posts

    trainer, labelled = pycrfsuite.Trainer("lbfgs", TRAINING, verbose=False), posts()
    for sentence in gold("train", "dev", "dev2015") + labelled.drawn + labelled.chosen:
        text, entities = sentence.marked()
        words, labels = label_tokens(text, [x.span() for x in TOKEN.finditer(text)], entities)
        trainer.append(features(words), labels)
    file.parent.mkdir(exist_ok=True)
    trainer.train(str(partial := file.with_suffix(".partial")))
    partial.replace(file)


def load():
    file = Path(f"build/peer-{zlib.crc32(Path(__file__).read_bytes()):08x}.crfsuite")
    if not file.exists():
        print(f"Training {file}, which takes minutes, once.", file=sys.stderr)
        train(file)
    tagger = pycrfsuite.Tagger()
    tagger.open(str(file))

    def tag(text):
        tokens = list(TOKEN.finditer(text))
        labels = tagger.tag(features([token[0] for token in tokens]))
        return in_characters(labels, [token.span() for token in tokens])

    return lambda texts: list(map(tag, texts))
