import pytest

import streamner
from offline.corpus import Sentence
from streamner.cli import program
from streamner.errors import UsageError
from tests import toy


@pytest.fixture
def train(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    toy.write_conll(toy.corpus(100), tmp_path / "corpus")
    usual = ["train", "corpus", "--features", "lexical", "--output", "model"]
    return lambda *options: program([*usual, *options], standalone_mode=False)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--output", "corpus/new/model"], "corpus is not a folder that you can write in"),
        (["--language", "English"], "not a language's code"),
        (["--language", "en,fr"], "not a language's code"),
        (["--name", " "], "blank or unprintable"),
        (["--credit", "caf\udce9"], "blank or unprintable"),
        (["--gazetteer", "empty"], "no phrases in empty"),
        (["--features", "none.json"], "not a selection"),
    ],
)
def test_what_would_spoil_the_model_is_refused_before_training(train, tmp_path, options, cause):
    (tmp_path / "empty").write_text("\n")
    (tmp_path / "none.json").write_text('{"preset": "lexical", "features": []}')
    with pytest.raises(UsageError, match=cause):
        train(*options)
    assert not (tmp_path / "model").exists()


def test_held_out_types_may_be_in_another_case(train, tmp_path):
    shouted = [
        Sentence(tokens, [x.upper() for x in labels])
        for tokens, labels, _ in toy.corpus(50, seed=1)
    ]
    toy.write_conll(shouted, tmp_path / "dev")
    train("--dev", "dev")
    assert streamner.load("model").model.about.scores["dev"]["typed"]["f1"] > 95


def test_posts_that_were_trained_on_are_never_scored(train, tmp_path, capsys):
    train("--dev", "corpus")
    assert "100 of the 100 posts in --dev, so it is not used" in capsys.readouterr().err
    assert streamner.load("model").model.about.scores == {}

    unknown = Sentence(["nobody", "knows", "zorblax"], ["O", "O", "B-planet"])
    toy.write_conll([*toy.corpus(100), unknown], tmp_path / "dev")
    train("--dev", "dev")
    assert streamner.load("model").model.about.scores["dev"]["typed"]["f1"] == 0


def test_a_gazetteer_has_both_typings_of_an_accent(train, tmp_path):
    (tmp_path / "places.csv").write_text("Name;Note\nCafe\u0301;new\n", encoding="utf-8")
    train("--gazetteer", "places.csv")
    phrases = streamner.load("model").model.resources["list_places"].phrases
    assert list(phrases) == ["Cafe\u0301", "Caf\xe9"]


def test_an_error_cannot_act_on_the_terminal(cli, tmp_path):
    (tmp_path / "\x1b[2J").touch()
    done = cli("evaluate", tmp_path / "\x1b[2J")
    assert done.stderr.endswith("\\x1b[2J is empty: give a file of labelled tweets.\n")
