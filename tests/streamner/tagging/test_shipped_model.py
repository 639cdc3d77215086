import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import streamner
from offline.shipped.known_names import read_known
from offline.words.counting import PERSONAL
from tests import cases

TEXTS = Path(cases.__file__).with_name("texts.jsonl").read_text(encoding="utf-8").splitlines()


@pytest.fixture(scope="module")
def tagger():
    return streamner.load()


@pytest.mark.parametrize("case", list(map(json.loads, TEXTS)), ids=lambda case: case["name"])
def test_text_is_read_as_people_post_it(tagger, case):
    assert [entity.text for entity in tagger.tag(case["text"])] == case["entities"]


@given(st.lists(st.sampled_from(["New", "York", "Taylor", "Swift", " ", "\n", "\r\n", "\u2028"])))
def test_no_entity_crosses_a_line_break(tagger, pieces):
    assert all(len(entity.text.splitlines()) == 1 for entity in tagger.tag(" ".join(pieces)))


def test_a_name_in_a_compound_labels_its_corpus_token(tagger):
    assert tagger.tag_tokens([["A", "Paris-based", "firm"]]) == [["O", "B-geo-loc", "O"]]


def test_it_holds_no_handle_link_or_address(tagger):
    resources, known = tagger.model.resources, {name.lower() for name in read_known()}
    mined = set(resources["mined"].phrases) - known
    words = [*mined, *resources["cca"].words.strings(), *resources["themes"].words.strings()]
    assert len(mined) > 10_000
    assert not [x for x in words if PERSONAL.search(x) or re.match(r"@(?!user$)\w|http.*//.", x)]
