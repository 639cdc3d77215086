import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import streamner
from streamner.errors import UsageError
from streamner.features.gazetteer import Gazetteer
from streamner.features.phrases import PhraseIndex
from streamner.features.vocabulary import distinct_words
from streamner.text.tokens import tokenize

NAMES = {"Zorblax Prime": "planet", "Café Noir": "facility", "@some_bot": "Product", "Chicago": "-"}


@pytest.fixture(scope="module")
def tagger():
    return streamner.load(names=NAMES)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("off to zorblax  PRIME now", [("zorblax  PRIME", "planet")]),
        ("so good #ZorblaxPrime", [("#ZorblaxPrime", "planet")]),
        ("so good #zorblaxprime", [("#zorblaxprime", "planet")]),
        ("so good #VisitZorblaxPrime2030", [("ZorblaxPrime", "planet")]),
        ("at Cafe\u0301 Noir", [("Cafe\u0301 Noir", "facility")]),
        ("ask @some_bot or @other_bot", [("@some_bot", "product")]),
    ],
)
def test_a_listed_name_is_a_certain_entity(tagger, text, expected):
    entities = tagger.tag(text)
    assert [(entity.text, entity.type) for entity in entities] == expected
    assert entities[0].confidence == 1


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("www.acme.com", "see http://t.co/a, www.other.com or www.Acme.com.", ["www.Acme.com"]),
        ("by @acme now", "by @other now, by @Acme now", ["by @Acme now"]),
        ("Acme Inc.", "Acme Inc., the Acme Inc.'s rival, Acme Inc!!", ["Acme Inc."] * 2),
        ("Duran Duran", "very very good, Duran Duran", ["Duran Duran"]),
        ("Jay-Z", "Jay - Z, Jay-Z-like and Jay\nZ", ["Jay-Z"]),
        ("Wham!", "Wham!!! and Wham?!", ["Wham!"]),
        ("Beyoncé", "#Beyonce\u0301Live #BeyoncéLive", ["Beyonce\u0301", "Beyoncé"]),
        ("दिल", "#दाल #दिल्ली #दिल", ["#दिल"]),
    ],
)
def test_a_name_matches_itself_and_nothing_like_it(tagger, name, text, expected):
    found = streamner.Tagger(tagger.model, {name: "listed"}, ["listed"]).tag(text)
    assert [entity.text for entity in found] == expected


@pytest.mark.parametrize(
    "names",
    [
        {"Oslo": None},
        {7: "city"},
        {"Oslo": " "},
        {"x" * 101: "a"},
        {"A": "b", "a": "c"},
        {"é": "b", "e\u0301": "c"},
    ],
)
def test_a_mapping_is_checked_as_a_file_is(names):
    with pytest.raises(UsageError, match=r"^names\["):
        streamner.load(names=names)


def test_a_name_may_be_repeated_with_its_type_in_another_case():
    assert streamner.load(names={"Qo": "Moon", "QO": "moon"}).tag("qo")[0].type == "Moon"


WORDS = st.builds(str.format, st.sampled_from(["@a{}", "www.a{}.com", "a{}"]), st.integers(0, 99))


@given(st.lists(st.lists(WORDS, min_size=1, max_size=6).map(" ".join), min_size=1, max_size=12))
@example([f"@a{n} @b{n} @c{n} @d{n}" for n in range(4)])
def test_the_index_has_room_for_names_of_any_make(names):
    gazetteer = Gazetteer.of(names)
    entries = PhraseIndex(names, False, 6).trie.entries
    assert 3 * (entries["key"] > 0).sum() <= 2 * len(entries)
    tokens = tokenize(names)
    numbers, words = distinct_words(tokens)
    matches = gazetteer.find(tokens, words.lower.keys[numbers])
    assert (matches["end"] - matches["start"]).tolist() == list(map(len, names))


def test_suppresses_only_the_name_itself(tagger):
    found = tagger.tag("flying to Chicago and then to Boston to watch the Chicago Bulls game")
    assert [entity.text for entity in found] == ["Boston", "Chicago Bulls"]


def test_a_name_replaces_the_entities_that_it_overlaps():
    tagger = streamner.load(names={"York and Los": "odd"})
    found = tagger.tag("flying to New York and Los Angeles and then to Boston")
    assert [entity.text for entity in found] == ["York and Los", "Boston"]


def test_names_reach_token_labels(tagger):
    labels = tagger.tag_tokens([["see", "zorblax", "prime", "#GoZorblaxPrime"]])
    assert labels == [["O", "B-planet", "I-planet", "B-planet"]]


@pytest.mark.parametrize(
    ("rows", "text", "expected"),
    [
        ("Target,x,a,always|Target Practice,x,b", "some target practice today", [("target", "a")]),
        (
            "Zorb Prime,x,a,exact|Prime,x,b,always",
            "Zorb prime, Zorb Prime",
            [("prime", "b"), ("Zorb Prime", "a")],
        ),
        (
            "Zorb+,x,a|Zorb,x,b",
            "#Zorb @Zorb Zorb+",
            [("#Zorb", "b"), ("@Zorb", "b"), ("Zorb+", "a")],
        ),
        ("Gap,x,a", "that is a pro-Gap view of the gap", [("Gap", "a")]),
        ("3M,x,a", "3M sued over earplugs, wants 3m back", [("3M", "a")]),
        ("IT,x,a", "I LOVE IT so much", []),
    ],
)
def test_the_right_row_is_found_among_its_rivals(tmp_path, rows, text, expected):
    (tmp_path / "names").write_text("name,type,id,match\n" + rows.replace("|", "\n"))
    found = streamner.load(names=tmp_path / "names").tag(text)
    assert [(e.text, e.id) for e in found if e.id] == expected
