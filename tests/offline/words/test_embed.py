import gzip
import random

import numpy as np
import pytest

import streamner
from offline.words.lexicon_file import load_lexicon
from streamner.errors import UsageError
from streamner.features.words import Words
from tests import toy

CITIES = [f"City{letter}" for letter in "abcdefgh"]
FOODS = [f"food{letter}" for letter in "abcdefgh"]


@pytest.fixture(scope="module")
def words(cli, tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("embed"), random.Random(0)
    tweets = [
        f"we flew to {rng.choice(CITIES)} today\nmail me@x.example we ate {rng.choice(FOODS)} raw"
        for _ in range(1000)
    ]
    (folder / "tweets.gz").write_bytes(gzip.compress("\n".join(tweets).encode()))
    done = cli("embed", folder / "tweets.gz", "--output", folder / "words", "--dimensions", 10)
    assert done.returncode == 0, done.stderr
    return folder / "words"


def column(path, name, words):
    return load_lexicon(path).attributes()[name].compute(Words.of(words))


def test_words_in_like_contexts_get_like_vectors(words):
    cities, foods = (column(words, "vector", kind) / 64 for kind in (CITIES, FOODS))
    assert (cities @ cities.T).min() > 0.9
    assert (cities @ foods.T).max() < 0.5


def test_names_are_known_by_their_capitals(words):
    assert np.all(column(words, "capitals", CITIES) > column(words, "capitals", FOODS))


def test_addresses_are_not_kept(words):
    assert column(words, "listed", ["mail", "me@x.example"]).tolist() == [True, False]


def test_train_uses_them_and_lists_of_phrases(cli, words, tmp_path):
    corpus = toy.write_conll(toy.corpus(200), tmp_path / "train.conll")
    dev = toy.write_conll(toy.corpus(100, seed=1), tmp_path / "dev.conll")
    (tmp_path / "my cities.txt").write_text("Oslo\nNew Delhi\n")
    options = ["--words", words, "--gazetteer", tmp_path / "my cities.txt", "--dev", dev]
    done = cli("train", corpus, "--features", "lexical", "--output", tmp_path / "model", *options)
    assert done.returncode == 0, done.stderr
    model = streamner.load(tmp_path / "model").model
    assert set(model.resources) == {"words", "list_my_cities"}
    assert model.about.scores["dev.conll"]["typed"]["f1"] > 95


def test_a_cut_file_is_refused(words, tmp_path):
    (tmp_path / "cut").write_bytes(words.read_bytes()[:-30])
    with pytest.raises(UsageError, match="not a whole file"):
        load_lexicon(tmp_path / "cut")


def test_a_bare_array_is_refused(tmp_path):
    np.save(tmp_path / "vectors.npy", np.ones(3))
    with pytest.raises(UsageError, match="not a whole file"):
        load_lexicon(tmp_path / "vectors.npy")


def test_too_few_tweets_are_refused(cli, tmp_path):
    (tmp_path / "tweets").write_text("hello\n" * 9 + "there\n")
    done = cli("embed", tmp_path / "tweets", "--output", tmp_path / "words")
    assert (done.returncode, done.stderr) == (
        1,
        "Error: Fewer than two words occur 5 times: give more tweets.\n",
    )
