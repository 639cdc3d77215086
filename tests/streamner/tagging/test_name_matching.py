"""Ids, the forms that a name takes, and names that are also ordinary words."""

import pickle
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import streamner
from streamner.formats.name_lists import read_names
from streamner.model.directory import load_model
from tests.cases import NAMES

LIST = """name,type,id,match
@Zorblax,listed,account
Zorblax,listed,z
Quux-Blorp,listed,q
@some_bot,listed,bot
トヨタ,listed,toyota
丰田,listed,toyota
삼성,listed,samsung
ไทย,listed,thai
Apple,listed,apple
WHO,listed,who
Best Buy,listed,bby
Shell,listed,shell,always
US,listed,country,exact
Us,other,film,exact
"""
FORMS = [
    ("@zorblax @ZorblaxFan", [("@zorblax", "account")]),
    ("$zorblax $ZORBLAXX", [("$zorblax", "z")]),
    ("by @zorblax.bsky.social", [("@zorblax.bsky.social", "z")]),
    ("by @QuuxBlorp@mastodon.social", [("@QuuxBlorp@mastodon.social", "q")]),
    ("@somebot @some_bot", [("@some_bot", "bot")]),
    ("anti-zorblax, ex-Quux-Blorp-owned", [("zorblax", "z"), ("Quux-Blorp", "q")]),
    ("my-zorblax.com me-zorblax@a.org https://t.co/a-zorblax zorblaxes", []),
    (
        "新型Zorblaxの #新型トヨタ車 #トヨタ",
        [("Zorblax", "z"), ("トヨタ", "toyota"), ("#トヨタ", "toyota")],
    ),
    ("我买了丰田汽车", [("丰田", "toyota")]),
    ("삼성이 좋다", [("삼성", "samsung")]),
    ("ประเทศไทยสวย ไทย์", [("ไทย", "thai")]),
    ("an apple for whoever, who got the best buy #AppleCrumble", []),
    ("Apple pie is great. WHO ARE YOU", []),
    ("WHO warns of it", [("WHO", "who")]),
    ("Appleの新製品", [("Apple", "apple")]),
    ("we like Apple and the WHO", [("Apple", "apple"), ("WHO", "who")]),
    (
        "at Best Buy #BestBuy @apple",
        [("Best Buy", "bby"), ("#BestBuy", "bby"), ("@apple", "apple")],
    ),
    ("a shell #OnShell", [("shell", "shell"), ("Shell", "shell")]),
    ("let us see Us in the US #us #US", [("Us", "film"), ("US", "country"), ("#US", "country")]),
]


@pytest.fixture(scope="module")
def shipped():
    return load_model()


@pytest.fixture(scope="module", params=["shipped", "no compounds or capitals"])
def tagger(request, shipped, tmp_path_factory):
    path = tmp_path_factory.mktemp("names") / "names.csv"
    path.write_text(LIST, encoding="utf-8")
    small = Path(__file__).parents[1] / "model" / "format-1"
    model = shipped if request.param == "shipped" else load_model(small)
    return streamner.Tagger(model, read_names(path))


def with_ids(entities):
    return [(entity.text, entity.id) for entity in entities if entity.id]


@pytest.mark.parametrize("case", NAMES, ids=lambda case: case["name"])
def test_each_case_gives_its_names(shipped, tmp_path, case):
    (tmp_path / "names.csv").write_text(case["names"], encoding="utf-8")
    found = streamner.Tagger(shipped, read_names(tmp_path / "names.csv")).tag(case["text"])
    assert [[x.text, x.id] for x in found if x.id or x.confidence == 1] == case["listed"]


@pytest.mark.parametrize(("text", "expected"), FORMS)
def test_a_name_matches_in_its_forms_and_no_others(tagger, text, expected):
    assert with_ids(tagger.tag(text)) == expected


def test_a_mapping_is_safe_by_default_and_can_ask_for_every_match():
    text, names = "Fiona Apple ate an apple", {"Apple": "brand"}
    assert streamner.load(names=names, types=["brand"]).tag(text) == []
    found = streamner.load(names=names, match="always").tag(text)
    assert [(x.text, x.id) for x in found] == [("Apple", None), ("apple", None)]
    with pytest.raises(streamner.StreamnerError, match="no match 'fuzzy'"):
        streamner.load(names=names, match="fuzzy")


def test_ids_survive_pickling(tagger):
    assert with_ids(pickle.loads(pickle.dumps(tagger)).tag("zorblax")) == [("zorblax", "z")]


def test_a_long_list_keeps_each_name_with_its_id(shipped, tmp_path):
    rows = "".join(f"zorb{n} é,thing,id{n}\n" for n in range(12_000))
    (tmp_path / "names.csv").write_text("name,type,id\n" + rows, encoding="utf-8")
    numbers = [0, 1999, 2000, 4999, 5000, 11_999]
    tagger = streamner.Tagger(shipped, read_names(tmp_path / "names.csv"))
    found = tagger.tag_batch([f"zorb{n} é" for n in numbers])
    assert [entity.id for (entity,) in found] == [f"id{n}" for n in numbers]


PARTS = st.sampled_from(
    [*"-#@$. \n\0の\u200b", "Zorblax", "トヨタ", "Apple", "US", "London", "\U0001d5ed"]
)


@given(st.lists(st.lists(PARTS | st.text(max_size=2), max_size=20).map("".join), max_size=4))
def test_entities_are_exact_ordered_and_the_same_in_any_batch(tagger, texts):
    for text, entities in zip(texts, tagger.tag_batch(texts), strict=True):
        assert with_ids(entities) == with_ids(tagger.tag(text))
        assert all(text[x.start : x.end] == x.text != "" for x in entities)
        edges = [edge for entity in entities for edge in (entity.start, entity.end)]
        assert edges == sorted(edges)
