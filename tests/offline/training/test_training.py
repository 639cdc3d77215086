from dataclasses import replace
from itertools import compress

import numpy as np
import pytest

from offline.corpus import Sentence, bio_labels, read_corpus, spans
from offline.presets import preset
from offline.scoring import score
from offline.training import Lbfgs, Recipe, Sgd, Trial, design, train
from offline.training.calibration import calibrate, calibration_error, outcomes
from offline.training.sgd import Averaged
from streamner.features.feature import window
from streamner.features.gazetteer import Gazetteer
from streamner.tagging.tagger import Tagger
from tests import toy

FEATURES = window("bias lower case lexicon.vector names.match") + window(
    "lower lexicon.vector", [-1]
)


@pytest.fixture(scope="module")
def recipe():
    return Recipe(FEATURES, toy.resources())


def f1(model, sentences):
    found = Tagger(model).tag_tokens([sentence.tokens for sentence in sentences])
    return score([sentence.labels for sentence in sentences], found).typed.f1


@pytest.mark.parametrize("trainer", [Lbfgs(), Sgd(), Sgd(dropout=0.3)])
def test_learns_and_does_so_the_same_way_twice(recipe, trainer, monkeypatch):
    monkeypatch.setattr(design, "TWEETS_PER_PART", 70)
    first, second = (train(toy.corpus(300), replace(recipe, trainer=trainer)) for _ in range(2))
    assert f1(first, toy.corpus(200, seed=1)) > 95
    assert np.array_equal(first.crf.weights, second.crf.weights)


def test_gradient_descent_finds_crfsuites_probabilities(recipe):
    """With few weights and many tweets, both reach the one maximum of the likelihood."""
    recipe = replace(recipe, features=window("bias lexicon.vector"))
    texts = [" ".join(sentence.tokens) for sentence in toy.corpus(50, seed=1)]
    exact, descended = (
        Tagger(train(toy.corpus(1500), replace(recipe, trainer=trainer))).tag_batch(texts)
        for trainer in (Lbfgs(l2=0.001, iterations=300), Sgd(epochs=40, rate=0.5))
    )
    wanted = {(n, e.start, e.end, e.type): e.confidence for n, es in enumerate(exact) for e in es}
    found = {
        (n, e.start, e.end, e.type): e.confidence for n, es in enumerate(descended) for e in es
    }
    shared = wanted.keys() & found.keys()
    assert len(shared) > 0.8 * len(wanted)
    assert max(abs(wanted[key] - found[key]) for key in shared) < 0.05


@pytest.mark.parametrize(
    "mask", [[1, 1, 0, 0, 0, 1, 0], [1, 0, 1, 1, 0, 0, 1], [1, 0, 0, 0, 0, 0, 1]]
)
def test_a_trial_predicts_as_the_model_of_those_features_does(recipe, mask):
    training, held_out = toy.corpus(100), toy.corpus(50, seed=1)
    [tried] = Trial(training, held_out, recipe).predict(mask, Lbfgs())
    model = train(training, replace(recipe, features=tuple(compress(FEATURES, mask))))
    served = Tagger(model).tag_tokens([sentence.tokens for sentence in held_out])
    assert list(map(spans, tried)) == list(map(spans, served))


def test_a_list_made_from_labels_never_holds_the_tweets_own():
    """Each name occurs in one tweet, so only a leak could give the list a weight."""
    sentences = [Sentence(["see", f"name{n}"], ["O", "B-x"]) for n in range(50)]

    def names(seen):
        return Gazetteer.of([sentence.tokens[1] for sentence in seen])

    model = train(sentences * 2, Recipe(window("names.match"), from_labels={"names": names}))
    assert len(model.crf.keys) == 0
    assert len(model.resources["names"].phrases) == 100


def test_mentions_are_told_apart_only_if_the_corpus_labels_them():
    def tweets(labelled):
        return [
            Sentence([handle, "says"], bio_labels([(0, 1, kind)] * labelled, 2))
            for handle, kind in [("@ann", "person"), ("@acme", "company")] * 10
        ]

    assert not train(tweets(0) + toy.corpus(5), Recipe(window("lower"))).crf.reads_mentions
    tagger = Tagger(train(tweets(1), Recipe(window("lower"))))
    assert [tagger.tag(f"{x} says")[0].type for x in ("@ann", "@acme")] == ["person", "company"]


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    confidences = np.array([0.95] * 4 + [0.25] * 4)
    right = np.array([1, 1, 1, 0, 1, 0, 0, 0], bool)
    assert calibration_error(confidences, right) == pytest.approx(0.1)


def test_calibration_carries_over_to_other_tweets(data):
    sentences = read_corpus([data / "wnut15/train.conll", data / "wnut15/dev.conll"])
    training, first, second = sentences[::3], sentences[1::3], sentences[2::3]
    overconfident = train(training, replace(preset("lexical"), trainer=Sgd(epochs=20, rate=2)))
    before, after = (
        calibration_error(*outcomes(Tagger(model), second))
        for model in (overconfident, calibrate(overconfident, first))
    )
    assert after < before / 2


def test_averaging_gives_the_mean_of_runs_with_successive_seeds():
    def weights(trainer):
        return train(toy.corpus(60), Recipe(window("lower case[1]"), trainer=trainer)).crf.weights

    runs = [weights(Sgd(seed=seed)) for seed in (3, 4)]
    assert abs(runs[0] - runs[1]).max() > 0.01
    assert weights(Averaged(Sgd(seed=3), 2)) == pytest.approx((runs[0] + runs[1]) / 2)
