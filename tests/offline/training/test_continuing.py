import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import streamner
from offline.corpus import Marked, sentences_of
from offline.evaluation import evaluate
from offline.training import Recipe, train
from offline.training.continuing import continued
from streamner.features.feature import window
from streamner.model.directory import load_model
from tests import toy

FORMAT_1 = Path(__file__).parents[2] / "streamner/model/format-1"
DEMO = Path(streamner.__file__).with_name("demo") / "tweets.txt"


def post(text, **names):
    entities = [(text.index(x), text.index(x) + len(x), kind) for x, kind in names.items()]
    return Marked(text, sorted(entities))


def found(model, text):
    return [(e.text, e.type) for e in streamner.Tagger(model).tag(text)]


def write(path, *posts):
    path.write_text("".join(json.dumps(x._asdict()) + "\n" for x in posts))
    return path


@pytest.fixture(scope="module")
def shipped():
    return load_model()


def test_a_rare_name_is_learned_in_any_form_and_the_rest_is_kept(shipped):
    posts = [post("so glad I bought zorblax last week", zorblax="company")]
    assert not found(shipped, posts[0].text)
    model = continued(shipped, list(sentences_of(posts)))
    for name in "zorblax", "Zorblax", "#Zorblax":
        assert found(model, f"has anyone heard from {name} lately") == [(name, "company")]
    for before, after in zip(
        *(streamner.Tagger(x).tag_batch(DEMO.read_text().splitlines()) for x in (shipped, model)),
        strict=True,
    ):
        assert [(e.text, e.type) for e in before] == [(e.text, e.type) for e in after]


def test_one_correction_of_an_ordinary_word_or_a_known_name_stays_in_its_place(shipped):
    posts = [
        post("I can't type in word any more", word="product"),
        post("I sold my old Ok today", Ok="product"),
        post("my terrier London barks all day", London="person"),
    ]
    model = continued(shipped, list(sentences_of(posts)))
    assert [found(model, x.text) for x in posts] == [
        [("word", "product")],
        [("Ok", "product")],
        [("London", "person")],
    ]
    assert found(model, "Ok then, not a word was said about London") == [("London", "geo-loc")]


def test_a_later_round_keeps_an_earlier_one_and_can_undo_it(shipped):
    first = continued(shipped, list(sentences_of([post("we use quibix", quibix="product")])))
    second = continued(first, list(sentences_of([post("we met florpo", florpo="person")])))
    assert found(second, "is quibix down?") == [("quibix", "product")]
    assert (first.about.parent, second.about.parent) == (shipped.id, first.id)
    undone = continued(second, list(sentences_of([post("we use quibix"), post("quibix it is")])))
    assert not found(undone, "is quibix down?")


@pytest.mark.parametrize("name", ["İzmirpaz", "ΟΔΥΣΣΕΥΣ"])
def test_a_name_is_learned_whatever_its_letters(shipped, name):
    model = continued(shipped, list(sentences_of([post(f"{name} won", **{name: "tvshow"})])))
    assert found(model, f"{name} is here") == [(name, "tvshow")]


def test_a_model_that_knows_only_entities_is_refused():
    sentences = list(sentences_of([post("Oslo", Oslo="city")]))
    with pytest.raises(streamner.StreamnerError, match="never seen a word that is no entity"):
        continued(train(sentences, Recipe(window("lower"))), sentences)


@settings(max_examples=10)
@given(st.lists(st.sampled_from(["moon", "city"]), min_size=1, max_size=4), st.booleans())
def test_any_model_learns_its_corrections_and_new_types(kinds, old):
    parent = load_model(FORMAT_1) if old else train(toy.corpus(60), Recipe(window("lower case")))
    posts = [post(f"we\nsee Qo{n} Za today", **{f"Qo{n} Za": x}) for n, x in enumerate(kinds)]
    sentences = list(sentences_of(posts))
    model = continued(parent, sentences)
    assert set(model.types) == {*parent.types, *kinds}
    assert evaluate(streamner.Tagger(model), sentences).scores.typed.f1 == 100


def test_the_command_says_what_changed(cli, shipped, tmp_path):
    corpus = write(
        tmp_path / "mine", post("took a zorblatin in Oslo", zorblatin="drug", Oslo="GEO-LOC")
    )
    dev = write(tmp_path / "dev", post("off to Paris", Paris="geo-loc"))
    done = cli("train", corpus, "--from", "shipped", "--dev", dev, "--output", tmp_path / "model")
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert lines[0] == "New types: drug."
    assert lines[1:5] == [
        "On the corrections, before: F1 66.67, untyped 66.67, errors 1",
        "On the corrections, after: F1 100.00, untyped 100.00, errors 0",
        "On dev, before: F1 100.00, untyped 100.00, errors 0",
        "On dev, after: F1 100.00, untyped 100.00, errors 0",
    ]
    info = json.loads(cli("info", "--json", "--model", tmp_path / "model").stdout)
    assert (info["parent"], info["languages"]) == (shipped.id, ["en"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--from", "shipped", "--features", "lexical"], "leave out --features"),
        (["--from", "shipped", "--untyped"], "have no types"),
        (["--from", "nowhere"], "not a model"),
    ],
)
def test_what_cannot_go_with_from_is_refused(cli, tmp_path, options, cause):
    corpus = write(tmp_path / "mine", post("in Oslo", Oslo="geo-loc"))
    done = cli("train", corpus, *options, "--output", tmp_path / "model")
    assert (done.returncode, cause in done.stderr) == (2, True)


def test_other_types_alone_suggest_leaving_it_out(cli, tmp_path):
    corpus = write(tmp_path / "mine", post("in Oslo", Oslo="LOC"))
    done = cli("train", corpus, "--from", "shipped", "--output", tmp_path / "model")
    assert (done.returncode, "leave out --from" in done.stderr) == (0, True)


def test_the_shipped_types_alone_suggest_from(cli, tmp_path):
    for kind, suggests in ("geo-loc", True), ("city", False):
        corpus = write(tmp_path / "mine", post("in Oslo", Oslo=kind))
        done = cli("train", corpus, "--features", "lexical", "--output", tmp_path / "model")
        assert (done.returncode, "--from shipped" in done.stderr) == (0, suggests)
