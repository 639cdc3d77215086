import json
import subprocess
import sys

import pytest
from seqscore.scoring import score_label_sequences

import streamner
from offline.corpus import Sentence, read_corpus, untyped
from offline.evaluation import Evaluation, evaluate
from offline.scoring import Score
from offline.training import train
from offline.training.recipe import Recipe
from streamner.features.feature import window
from streamner.model.directory import save_model
from tests import toy

RECIPE = Recipe(window("lower lower[-1]"))
GOLD = [
    Sentence(["we", "go", "from", "Oslo"], ["O", "O", "O", "B-city"]),
    Sentence(["we", "go", "from", "Lima"], ["O", "O", "O", "B-band"]),
    Sentence(["we", "hear", "Abba"], ["O", "O", "B-band"]),
    Sentence(["the", "day", "\x1b"], ["O", "B-band", "O"]),
]
WITHOUT_TRAIN_EXTRA = """
import sys
sys.modules.update(dict.fromkeys(["pycrfsuite", "sklearn", "scipy", "joblib", "jinja2"]))
from streamner.cli import main
main()
"""


@pytest.fixture(scope="module")
def model():
    return train(toy.corpus(300), RECIPE)


@pytest.fixture
def arguments(model, tmp_path):
    save_model(model, tmp_path / "model")
    return "evaluate", toy.write_conll(GOLD, tmp_path / "gold"), "--model", tmp_path / "model"


def test_json_has_the_scores_and_needs_no_training_library(arguments):
    command = [sys.executable, "-c", WITHOUT_TRAIN_EXTRA, *arguments, "--json"]
    scores = json.loads(subprocess.check_output(command))
    assert scores["typed"] == {"precision": 66.67, "recall": 50.0, "f1": 57.14}
    assert scores["untyped"] == {"precision": 100.0, "recall": 75.0, "f1": 85.71}
    assert scores["types"]["city"] == {"precision": 50.0, "recall": 100.0, "f1": 66.67}
    assert scores["confusions"] == [{"gold": "band", "predicted": "city", "count": 1}]


def test_the_table_shows_confusions_and_errors_in_context(cli, arguments):
    lines = [" ".join(line.split()) for line in cli(*arguments, "--errors").stdout.splitlines()]
    assert lines[1].startswith("typed 66.67 50.00 57.14 4 3 ")
    assert "1 band -> city" in lines
    assert lines[-2:] == ["band -> city we go from [Lima]", "band -> O the [day] \\x1b"]


def test_types_are_set_aside_when_either_side_has_none(model):
    untyped_model = train(untyped(toy.corpus(300)), RECIPE)
    for tagger, gold in [(untyped_model, GOLD), (model, untyped(GOLD))]:
        scores = evaluate(streamner.Tagger(tagger), gold).scores
        assert scores.typed == scores.untyped == Score(correct=3, predicted=3, gold=4)


def test_types_match_the_models_in_any_case(model):
    gold = [Sentence(tokens, [label.upper() for label in labels]) for tokens, labels, _ in GOLD]
    assert evaluate(streamner.Tagger(model), gold).scores.typed == Score(2, 3, 4)


def test_from_text_is_scored_by_characters_whatever_the_tokens(model):
    gold = [Sentence(["we,go", "from", "New Delhi"], ["O", "O", "B-city"])]
    assert evaluate(streamner.Tagger(model), gold, from_text=True).scores.typed == Score(1, 1, 1)


def test_json_lines_are_scored_on_their_own_text_and_spans(model, tmp_path):
    text = "we go  from\tOslo,to\nLima in #Quito"
    entities = [[12, 16, "city"], [17, 24, "city"], [29, 34, "city"]]
    (tmp_path / "gold").write_text(json.dumps({"text": text, "entities": entities}))
    tagger, gold = streamner.Tagger(model), read_corpus([tmp_path / "gold"])
    exact, grown = evaluate(tagger, gold, from_text=True), evaluate(tagger, gold)
    assert exact.texts == [text]
    assert exact.predicted == [[(e.start, e.end, e.type) for e in tagger.tag(text)]]
    assert [text[a:b] for a, b, _ in exact.gold[0]] == ["Oslo", "to", "Lima", "Quito"]
    assert [text[a:b] for a, b, _ in grown.gold[0]] == ["Oslo", "to", "Lima", "#Quito"]


def test_the_interval_has_the_width_that_theory_gives():
    """With one guess at one entity in each tweet, F1 is a binomial share: 50 ± 1.96 x 2.5."""
    result = Evaluation(["a"] * 400, [[(0, 1, "x")]] * 400, [[(0, 1, "x")], [(0, 1, "y")]] * 200)
    assert result.intervals() == {
        "typed": pytest.approx((45.1, 54.9), abs=0.5),
        "untyped": (100, 100),
    }


def test_a_gain_is_judged_tweet_by_tweet():
    """One side is right in 20 more of 400 tweets, and never wrong where the other is right."""
    right, wrong = [(0, 1, "x")], [(0, 1, "y")]
    better, worse = (
        Evaluation(["a"] * 400, [right] * 400, [right] * n + [wrong] * (400 - n))
        for n in (220, 200)
    )
    assert better.gain_over(worse) == pytest.approx((5 - 2.1, 5 + 2.1), abs=0.3)


def test_a_real_corpus_scores_as_seqscore_does(data):
    tagger, gold = streamner.load(), read_corpus([data / "other-ner/wnut17/emerging.dev.conll"])
    predicted = tagger.tag_tokens([s.tokens for s in gold])
    theirs, _ = score_label_sequences(predicted, [s.labels for s in gold], "BIO", repair=None)
    assert theirs.true_pos > 100
    assert evaluate(tagger, gold).scores.typed.f1 == pytest.approx(100 * theirs.f1)
