"""No score or calibration may rest on posts whose labels the shipped model learned."""

import json
import re

import numpy as np
import pytest

import streamner
from offline.corpus import Sentence, read_corpus
from offline.presets import preset, selection_json
from offline.presets.fairness import fair_to
from offline.selection.posts import Posts, Use
from offline.shipped.fingerprints import are_among, fingerprints
from offline.shipped.seen import FROM_LABELS, overlap
from offline.training import Recipe, Sgd, calibration, train
from streamner.cli import program
from streamner.errors import UsageError
from streamner.features.feature import window
from streamner.features.gazetteer import Gazetteer
from streamner.model.directory import load_model, save_model
from tests.toy import write_conll

POST = "@ann We didn't see Zoë &amp; the Black-Eyed Peas in Oslo, sadly! http://bit.ly/x1Y #tour"


@pytest.fixture(scope="module")
def seen(data):
    return read_corpus([data / "wnut15/dev.conll"])


@pytest.fixture(scope="module")
def fresh(data):
    return read_corpus([data / "recent/dev.jsonl"])[:60]


@pytest.fixture(scope="module")
def shipped():
    return load_model()


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Each keyword is a corpus, and the name of its file."""
    monkeypatch.chdir(tmp_path)

    def run(command, **corpora):
        for name, sentences in corpora.items():
            write_conll(sentences, tmp_path / name)
        program(command.split(), standalone_mode=False)
        return capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("text", "same"),
    [
        (POST.upper(), True),
        (" ".join(re.findall(r"\w+|\S", POST)), True),
        ("RT @USER1: We did n't see Zoe & the Black Eyed Peas in Oslo , sadly ! URL9 #tour", True),
        (POST + " lol", True),
        ("We didn't see anything in Lima, sadly!", False),
        ("@ann http://bit.ly/x1Y", False),
        ("\ud83d", False),
        ("", False),
    ],
)
def test_a_post_is_known_in_another_form(text, same):
    known = fingerprints(["@bob http://bit.ly/other", POST, "Something else altogether"])
    assert are_among(fingerprints([text]), known).tolist() == [same]


def test_the_look_up_agrees_with_comparing_every_pair():
    wanted, known = np.random.default_rng(0).integers(3, size=(2, 200, 16), dtype=np.uint8)
    expected = (wanted[:, None] == known).sum(axis=2).max(axis=1) >= 11
    assert 0 < expected.sum() < 200
    assert are_among(wanted, known).tolist() == expected.tolist()


def test_the_stored_fingerprints_are_of_the_training_posts(data, seen, fresh):
    trained_on = seen[:100] + read_corpus([data / "recent/train.jsonl.xz"])[-100:]
    assert overlap(trained_on + fresh, ["mined"]) == (trained_on, fresh)
    assert not overlap(trained_on, ["cca", "web"]).seen


@pytest.mark.parametrize(
    "cut",
    [
        lambda text: re.split(r"(?<= [.!?]) ", text),
        lambda text: [text[: 2 * len(text) // 3 + 1]],
    ],
    ids=["into sentences", "short"],
)
def test_a_public_corpus_is_known_when_its_posts_are_cut(seen, cut):
    parts = [part.split() for post in seen for part in cut(" ".join(post.tokens))]
    assert not overlap([Sentence(x, ["O"] * len(x)) for x in parts], ["mined"]).unseen


def test_each_shipped_resource_is_known_to_hold_labels_or_not():
    assert set(preset("tweets").resources) - FROM_LABELS == {"cca", "web", "known", "parts"}


def test_evaluate_leaves_them_out_and_says_how_many(run, seen, fresh):
    alone = json.loads(run("evaluate gold --json", gold=fresh).out)
    mixed = run("evaluate gold --json", gold=seen[:40] + fresh)
    assert json.loads(mixed.out) == alone | {"left_out": 40}
    assert "40 of these 100 posts" in mixed.err
    with pytest.raises(UsageError, match="--include-seen"):
        run("evaluate gold", gold=seen)
    assert json.loads(run("evaluate gold --json --include-seen").out)["typed"]["f1"] > 85


def test_a_continued_model_is_not_scored_on_them(run, seen, fresh, tmp_path):
    recipe = Recipe(window("lower mined.match"), {"mined": Gazetteer.of(["Oslo"])}, trainer=Sgd())
    save_model(train(fresh, recipe), tmp_path / "parent")
    said = run("train mine --from parent --dev dev --output new", mine=fresh[:2], dev=seen)
    assert "599 of these 599 posts" in said.err
    assert "On dev" not in said.out
    assert not streamner.load("new").model.about.scores


def test_the_preset_does_without_what_knows_the_answers(run, seen, tmp_path):
    (tmp_path / "few").write_bytes(selection_json("tweets", window("case shipped.tag")))
    said = run("train mine --dev dev --features few --output new", mine=seen[:200], dev=seen[200:])
    assert "will not use its predictions" in said.err
    assert json.loads(run("info --model new --json").out)["scores"]["dev"]["typed"]["f1"] < 60


def test_a_few_are_left_out_of_a_search(seen, fresh, shipped):
    recipe = Recipe(window("mined.match case"), shipped.resources)
    assert fair_to(recipe, seen[:50] + fresh, print) is recipe
    posts = Posts(seen[:50] + fresh, [], [], recipe, sets_aside=True)
    assert posts.extra == seen[:50]
    assert sorted(posts.searched + posts.of(Use.CHECK) + posts.of(Use.REPORT)) == sorted(fresh)


def test_calibration_out_of_fold_passes_over_them(seen, shipped):
    assert calibration.out_of_fold(seen, lambda _: shipped) == calibration.Calibration()
