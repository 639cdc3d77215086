"""The two papers' presets and their reproduction, on a small cut of the public data."""

from dataclasses import replace

import numpy as np
import pytest

import streamner
from offline.corpus import Sentence, bio_labels, read_corpus, read_tagged, spans, untyped
from offline.presets import hallym, label_lists, preset, syntax
from offline.presets.additions import with_additions
from offline.reproduction.experiments import reproduce
from offline.reproduction.page import render
from offline.selection.search import Settings
from offline.training import Lbfgs, Recipe
from streamner.errors import UsageError
from streamner.model.directory import save_model
from streamner.model.model import Model
from streamner.tagging.scorer import Scorer
from streamner.text.tokens import Tokens
from tests.toy import trained_by_crfsuite, write_conll

QUICK = Lbfgs(iterations=25)


@pytest.fixture(scope="module")
def tweets(data):
    return read_corpus([data / "wnut15/train.conll"])


@pytest.fixture(scope="module")
def small_data(data, tweets, tmp_path_factory):
    """Even its test file is cut from the training tweets."""
    root = tmp_path_factory.mktemp("data")
    for folder in "wnut15", "tweets", "lexicons", "clusters", "pos", "chunk":
        (root / folder).mkdir()
    for number, name in enumerate(["train", "dev", "dev2015", "test"]):
        write_conll(tweets[number::40], root / f"wnut15/{name}.conll")
    for file in [*data.glob("pos/*"), *data.glob("chunk/*")]:
        write_conll(read_tagged([file])[:100], root / file.relative_to(data))
    for name in "tweets/sanders.txt.xz", "lexicons/firstname.1000", "lexicons/tv.tv_network":
        (root / name).symlink_to(data / name)
    clusters = (data / syntax.ARK_CLUSTERS).read_bytes().splitlines(keepends=True)
    common = [line for line in clusters if int(line.split(b"\t")[2]) > 5000]
    (root / syntax.ARK_CLUSTERS).write_bytes(b"".join(common))
    return root


@pytest.fixture
def small(small_data, monkeypatch):
    monkeypatch.setenv("STREAMNER_DATA", str(small_data))
    monkeypatch.setenv("XDG_CACHE_HOME", str(small_data / "cache"))


def test_the_pos_tagger_gets_nine_tokens_in_ten_of_daily547(data):
    assert syntax.pos_accuracy(syntax.ark_tagger(), syntax.ARK_TEST) >= 90


@pytest.mark.usefixtures("small")
@pytest.mark.parametrize("task", [list, untyped])
@pytest.mark.parametrize("name", ["iitp", "hallym"])
def test_a_saved_model_tags_as_crfsuite_does(tweets, tmp_path, name, task):
    recipe, held_out = replace(preset(name), trainer=QUICK), tweets[1200:]
    with trained_by_crfsuite(task(tweets[:250]), recipe) as (crf, design, oracle, items):
        expected = [[crf.labels[int(n)] for n in oracle.tag(tweet)] for tweet in items(held_out)]
    save_model(Model(crf, design.resources), tmp_path)
    found = streamner.load(tmp_path).tag_tokens([tweet.tokens for tweet in held_out])
    assert found == [bio_labels(spans(labels), len(labels)) for labels in expected]
    assert sum(len(spans(labels)) for labels in found) > 30


@pytest.mark.usefixtures("small")
@pytest.mark.parametrize(
    ("features", "corpus"),
    [(syntax.POS_FEATURES, "pos/ritter-ptb.conll"), (syntax.CHUNK_FEATURES, "chunk/ritter.conll")],
    ids=["pos", "chunk"],
)
def test_pos_tags_and_chunks_are_those_of_crfsuite(small_data, tweets, features, corpus):
    recipe, held_out = Recipe(features, syntax.treebank_taggers(), trainer=QUICK), tweets[1500:]
    with trained_by_crfsuite(read_tagged([small_data / corpus]), recipe) as (crf, _, oracle, items):
        expected = [int(label) for tweet in items(held_out) for label in oracle.tag(tweet)]
    tokens = Tokens.from_words([tweet.tokens for tweet in held_out])
    assert Scorer(crf, recipe.resources).decode(tokens).labels.tolist() == expected
    assert len(set(expected)) > 8


@pytest.mark.usefixtures("small")
def test_hallym_takes_the_users_clusters_in_place_of_its_own(tmp_path):
    (tmp_path / "paths").write_text("0\tup\t3\n1\tdown\t2\n")
    recipe = hallym.recipe()
    changed = with_additions(recipe, None, [], True, tmp_path / "paths")
    assert changed.features == recipe.features
    assert changed.resources["brown"].words.strings() == ["up", "down"]
    assert changed.resources["cca"].columns["vector"].shape[1] == 50


def test_lists_from_labels_hold_what_the_paper_says(monkeypatch):
    monkeypatch.setattr(label_lists, "WORDS_BEFORE_ENTITIES", 1)
    monkeypatch.setattr(label_lists, "FREQUENT_WORDS", 2)
    corpus = [
        Sentence(["Paris", "sang", "In", "Paris"], ["B-person", "O", "O", "B-city"]),
        Sentence(["in", "paris", "to", "New", "York"], ["O", "B-city", "O", "B-city", "I-city"]),
    ]
    assert label_lists.words_before_entities(corpus).words.strings() == ["in"]
    assert label_lists.frequent_words(corpus).words.strings() == ["paris", "in"]
    names = label_lists.entity_names(corpus)
    assert sorted(names.phrases) == ["new york", "paris"]
    assert len(np.unique(names.kinds)) == 1


@pytest.mark.parametrize("name", ["iitp", "hallym"])
def test_missing_data_is_named_with_the_remedy(monkeypatch, tmp_path, name):
    monkeypatch.setenv("STREAMNER_DATA", str(tmp_path))
    with pytest.raises(UsageError, match=r"is missing: .*`streamner data`"):
        preset(name)


def test_hallym_says_where_to_put_unlabelled_tweets(monkeypatch, tmp_path):
    monkeypatch.setenv("STREAMNER_DATA", str(tmp_path))
    with pytest.raises(UsageError, match=f"put files of your own.* in {tmp_path}/tweets"):
        hallym.vectors()


@pytest.mark.usefixtures("small")
def test_the_page_sets_measured_figures_beside_the_papers_and_owns_up_to_a_miss(tmp_path):
    tiny = Settings(population=4, generations=1, finalists=1)
    results = reproduce(tmp_path, tiny, tiny, jobs=1, say=print)
    page = render(results)
    mode = results.tasks["typed"].systems["mode"]
    assert list(mode.on_all.scores) == ["test"]
    assert f"| 39.84 | {mode.on_train.scores['test'].typed.f1:.2f} (missed) |" in page
    assert results.methods["MODE"].evaluations == results.methods["Random search"].evaluations
    for block in page.split("\n\n"):
        assert len({row.count("|") for row in block.splitlines() if row.startswith("|")}) <= 1
