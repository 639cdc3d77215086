"""The compiled tagger against CRFsuite's own."""

import itertools
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offline.corpus import Sentence, read_corpus, spans
from offline.presets import preset
from offline.training import Lbfgs, Recipe
from offline.training.design import read
from streamner.features.attributes import BUILT_IN
from streamner.features.feature import Feature, Part, window
from streamner.model.model import Model
from streamner.tagging.scorer import Scorer
from streamner.tagging.tagger import Tagger
from streamner.text.tokens import tokenize
from tests import toy

OFFSETS = st.integers(-3, 3)
SPARSE = [*BUILT_IN, "lexicon.cluster", "lexicon.listed", "names.match", "names.kind", "pos.tag"]
PARTS = st.lists(st.builds(Part, st.sampled_from(SPARSE), OFFSETS), min_size=1, max_size=3)
VECTORS = OFFSETS.map(lambda offset: [Part("lexicon.vector", offset)])
FEATURES = st.lists((PARTS | VECTORS).map(tuple).map(Feature), min_size=1, max_size=8, unique=True)
WORDS = st.sampled_from([*toy.FILLER, *toy.NAMES["city"], *toy.NAMES["band"]]) | st.text(max_size=6)
TEXTS = st.lists(st.lists(WORDS, max_size=12).map(" ".join), min_size=1, max_size=6)


@pytest.fixture(scope="module")
def resources():
    return toy.resources()


def unlabelled(tweets):
    return [Sentence(words, ["O"] * len(words)) for words in tweets]


def differences(scorer, oracle, as_items, tweets, as_text=False):
    """How many tweets get other labels. Each of those must be a tie."""
    tokens, _ = read(unlabelled(tweets), as_text)
    ours = tokens.by_tweet([str(label) for label in scorer.decode(tokens).labels])
    count = 0
    for labels, items in zip(ours, as_items(unlabelled(tweets)), strict=True):
        theirs = oracle.tag(items)
        if labels != theirs:
            assert oracle.probability(labels) == pytest.approx(oracle.probability(theirs), rel=1e-4)
            count += 1
    return count


@settings(max_examples=60)
@given(FEATURES, TEXTS)
def test_labels_match_for_any_features_and_text(resources, features, texts):
    recipe = Recipe(tuple(features), resources, trainer=Lbfgs(iterations=15))
    with toy.trained_by_crfsuite(toy.corpus(40), recipe) as (crf, _, oracle, as_items):
        scorer = Scorer(crf, resources, table_bytes=20_000)  # so small that it fills and clears
        for text in texts:
            differences(scorer, oracle, as_items, tokenize([text, texts[0]]).strings())


def test_labels_match_with_more_labels_than_a_block():
    sentences = [
        Sentence(tokens, [f"{word[0]}{n % 3}" for n, word in enumerate(tokens)])
        for tokens, _, _ in toy.corpus(100)
    ]
    recipe = Recipe(window("lower lower[-1] place"), trainer=Lbfgs(iterations=15))
    with toy.trained_by_crfsuite(sentences, recipe) as (crf, _, oracle, as_items):
        assert len(crf.labels) > 32
        tweets = [sentence.tokens for sentence in toy.corpus(100, seed=1)]
        assert differences(Scorer(crf, {}), oracle, as_items, tweets) == 0


@pytest.mark.parametrize("name", ["lexical", "tweets"])
def test_labels_match_on_the_corpus(data, name):
    recipe = replace(preset(name), trainer=Lbfgs(iterations=30))
    sentences = read_corpus([data / "wnut15/dev.conll"])
    tweets = [sentence.tokens for sentence in read_corpus([data / "wnut15/dev2015.conll"])]
    with toy.trained_by_crfsuite(sentences, recipe) as (crf, design, oracle, as_items):
        scorer = Scorer(crf, design.resources)
        assert differences(scorer, oracle, as_items, tweets, crf.splits_compounds) == 0


@pytest.mark.parametrize("l2", [0.01, 1, 8])
def test_confidence_is_the_sum_over_every_sequence_with_that_span(resources, l2):
    recipe = Recipe(
        window("lower case[1] lexicon.vector names.match"), resources, trainer=Lbfgs(l2=l2)
    )
    texts = ["to Paris", "Paris", "hear New Delhi Who", "in Oslo Abba Floyd", "to Rio de Janeiro !"]
    checked = 0
    with toy.trained_by_crfsuite(toy.corpus(200), recipe) as (crf, design, oracle, as_items):
        tagger = Tagger(Model(crf, design.resources))
        for text in texts:
            words, places = text.split(), tokenize([text]).spans()[0]
            oracle.set(as_items(unlabelled([words]))[0])
            mass = Counter()
            for path in itertools.product(range(len(crf.labels)), repeat=len(words)):
                chance = oracle.probability([str(label) for label in path])
                for first, end, kind in spans([crf.labels[label] for label in path]):
                    mass[places[first][0], places[end - 1][1], kind] += chance
            for entity in tagger.tag(text):
                wanted = mass[entity.start, entity.end, entity.type]
                assert entity.confidence == pytest.approx(wanted, abs=2e-4)
                checked += 1
    assert checked >= 3
