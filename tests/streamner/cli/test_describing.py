import json

import pytest

import streamner
from streamner.tagging.explanation import explain
from streamner.tagging.scorer import Scorer
from streamner.text.tokens import tokenize

TEXT = "We are flying to New York tomorrow"


def test_the_reasons_add_up_to_the_taggers_own_scores():
    tagger = streamner.load()
    crf = tagger.model.crf
    [(entity, _, reasons)] = explain(tagger.model, TEXT, tagger.tag(TEXT))
    scores = Scorer(crf, tagger.model.resources).decode(tokenize([TEXT])).scores
    margin = sum(
        scores[token, crf.labels.index(label)] - scores[token, crf.labels.index("O")]
        for token, label in [(4, "B-geo-loc"), (5, "I-geo-loc")]
    )
    assert entity.text == "New York"
    assert sum(reason.for_entity for reason in reasons) == pytest.approx(margin, abs=1e-3)


def test_explain_names_features_and_sends_no_escape_to_the_terminal(cli):
    done = cli("explain", "flying to New\x1b York, \x1b[2J Chicago", "--top", 50)
    assert "Chicago: geo-loc, confidence" in done.stdout
    assert "[0]  Chicago" in done.stdout
    assert "\x1b" not in done.stdout


def test_info_describes_the_model(cli):
    model = streamner.load().model
    assert f"id: {model.id}\n" in cli("info").stdout
    assert json.loads(cli("info", "--json").stdout)["types"] == list(model.types)
