import json

import pytest

from offline.corpus import read_corpus
from offline.training import train
from offline.training.recipe import Recipe
from streamner.features.feature import window
from streamner.model.directory import save_model
from tests.cases import CLEAN_CONLL, UNTIDY_CONLL


def test_untidy_conll_gives_the_very_same_model(tmp_path):
    def checksum(path):
        model = train(read_corpus([path]), Recipe(window("lower lower[-1]")))
        return save_model(model, tmp_path / path.stem).checksum

    assert set(map(checksum, UNTIDY_CONLL)) == {checksum(CLEAN_CONLL)}


@pytest.mark.parametrize(
    ("corpus", "gold", "types", "least_f1"),
    [
        ("btc/h.conll", "btc/f.conll", {"LOC", "ORG", "PER"}, 50),
        ("tweebank/train.bio", "tweebank/dev.bio", {"LOC", "MISC", "ORG", "PER"}, 25),
    ],
)
def test_other_types_work_through_train_tag_and_evaluate(
    cli, data, tmp_path, corpus, gold, types, least_f1
):
    corpus, gold, model = data / "other-ner" / corpus, data / "other-ner" / gold, tmp_path / "model"
    cli("train", corpus, "--features", "lexical", "--output", model, check=True)

    scores = json.loads(cli("evaluate", gold, "--model", model, "--json").stdout)
    assert set(scores["types"]) == types
    assert scores["typed"]["f1"] > least_f1

    tweets = "\n".join(json.dumps({"text": " ".join(s.tokens)}) for s in read_corpus([gold]))
    lines = cli("tag", "--model", model, input=tweets, check=True).stdout.rstrip().split("\n")
    assert {entity["type"] for line in lines for entity in json.loads(line)["entities"]} == types
