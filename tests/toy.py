"""A small generated corpus, and what tests do with one."""

import random

import numpy as np

from devkit.conll import write_conll as write_conll
from devkit.oracle import trained_by_crfsuite as trained_by_crfsuite
from offline.corpus import Sentence, bio_labels
from offline.training import train
from offline.training.recipe import Recipe
from streamner.features.feature import window
from streamner.features.gazetteer import Gazetteer
from streamner.features.lexicon import Lexicon

NAMES = {
    "city": ["Oslo", "New Delhi", "Lima", "#Quito", "Rio de Janeiro", "Paris"],
    "band": ["Abba", "Pink Floyd", "U2", "Paris", "The Who"],
}
CUES = {"city": ["in", "to", "from"], "band": ["hear", "love", "to"]}
FILLER = ["we", "will", "go", "the", "day", ",", "!", "lol", "2", "@someone", "http://x.example/a"]
FILLER += ["new", "who", "Today", "e-mail"]


def corpus(size, seed=0):
    rng = random.Random(seed)
    sentences = []
    for _ in range(size):
        tokens, entities = rng.choices(FILLER, k=rng.randint(1, 3)), []
        for kind in rng.choices(list(NAMES), k=rng.randint(0, 2)):
            tokens.append(rng.choice(CUES[kind]))
            name = rng.choice(NAMES[kind]).split()
            entities.append((len(tokens), len(tokens) + len(name), kind))
            tokens += name + rng.choices(FILLER, k=rng.randint(0, 2))
        sentences.append(Sentence(tokens, bio_labels(entities, len(tokens))))
    return sentences


def resources():
    """One of each kind."""
    rng = np.random.default_rng(0)
    words = sorted({token.lower() for sentence in corpus(50) for token in sentence.tokens})
    lexicon = Lexicon.of(
        words, vector=rng.normal(0, 0.4, (len(words), 5)), cluster=rng.integers(0, 4, len(words))
    )
    # More labels than one block of scores holds.
    tagged = [Sentence(t, [f"{w[0]}{n % 3}" for n, w in enumerate(t)]) for t, _, _ in corpus(50)]
    return {
        "lexicon": lexicon,
        "names": Gazetteer.of({name: kind for kind in NAMES for name in NAMES[kind][1:]}),
        "pos": train(tagged, Recipe(window("lower lower[-1] place"))).crf,
    }
