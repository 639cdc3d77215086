import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamner.errors import UsageError
from streamner.features.attributes import BUILT_IN
from streamner.features.extractor import Extractor
from streamner.features.feature import Feature, window
from streamner.features.gazetteer import Gazetteer
from streamner.features.lexicon import Lexicon
from streamner.features.vocabulary import distinct_words
from streamner.features.words import Words
from streamner.text.tokens import Tokens, tokenize


def shape(word):
    return re.sub(r"\d", "d", re.sub("[A-ZÉ]", "X", re.sub("[a-zé]", "x", word)))


# What each attribute means, in plain Python.
MEANINGS = {
    "word": lambda w: w,
    "lower": str.lower,
    "bare": lambda w: w.lower().removeprefix("#") or "nothing",
    "prefix3": lambda w: len(w) >= 3 and w.lower()[:3],
    "suffix2": lambda w: len(w) >= 2 and w.lower()[-2:],
    "shape": lambda w: re.sub(r"(.)\1{4,}", r"\1\1\1\1", shape(w)),
    "short_shape": lambda w: re.sub(r"(.)\1+", r"\1", shape(w)),
    "normalised": lambda w: "".join("A" if c.isupper() else "a" if c.islower() else "x" for c in w),
    "long": lambda w: len(w) > 5,
    "initial_capital": lambda w: w[0].isupper(),
    "inner_capital": lambda w: any(map(str.isupper, w[1:])),
    "all_capitals": lambda w: all(map(str.isupper, w)),
    "all_digits": str.isdigit,
    "two_digits": lambda w: w.isdigit() and len(w) == 2,
    "letters_and_digits": lambda w: any(map(str.isalpha, w)) and any(map(str.isdigit, w)),
    "has_hyphen": lambda w: "-" in w,
    "has_punctuation": lambda w: not w.isalnum(),
}


@pytest.mark.parametrize("name", MEANINGS)
@given(st.lists(st.text("aAéÉ1-#", min_size=1, max_size=7), min_size=2, max_size=12))
def test_words_share_a_value_exactly_when_they_should(name, words):
    found = BUILT_IN[name].compute(Words.of(words)).tolist()
    wanted = list(map(MEANINGS[name], words))
    assert list(map(bool, found)) == list(map(bool, wanted))
    assert len(set(found)) == len(set(wanted)) == len(set(zip(found, wanted, strict=True)))


def test_links_mentions_quotes_and_escapes_are_folded():
    tweet = [
        "https://x.example/a",
        "www.x.example",
        "@ann",
        "@bob",
        "@",
        "it\u2019s",
        "A&amp;E",
        "1.5/2",
    ]
    for reads_mentions, mentions in (False, ["@user", "@user"]), (True, ["@ann", "@bob"]):
        numbers, words = distinct_words(Tokens.from_words([tweet]), reads_mentions)
        read = [words.strings()[number] for number in numbers]
        assert read == ["http://", "http://", *mentions, "@", "it's", "A&E", "1.5/2"]


def test_only_a_hyphen_between_two_tokens_is_a_joint():
    numbers, words = distinct_words(tokenize(["-a-b\xa0-\xa0c\u2028-d-"], splits_compounds=True))
    assert "".join(words.strings()[n] for n in numbers) == "-a\u2010b-c-d-"


def test_an_offset_never_reaches_into_another_tweet():
    keys = Extractor(window("lower", (-1, 1)), {}, False).columns(tokenize(["a b", "c"])).keys
    assert (keys != 0).tolist() == [[False, True], [True, False], [False, False]]


def test_a_lexicon_falls_back_on_lower_case_and_on_the_bare_word():
    lexicon = Lexicon.of(["US", "us", "oslo"], cluster=np.array([1, 2, 3]))
    cluster = lexicon.attributes()["cluster"].compute
    assert cluster(Words.of(["US", "Us", "#Oslo", "lima"])).tolist() == [1, 2, 3, 0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("to new DELHI or New York City", ["new DELHI", "New York City"]),
        ("New York Cit", ["New York"]),
        ("a b c d e f and 1 2 3 4 5 6 7", ["a b c d e f"]),
        ("#NewDelhi #newdelhi #new_delhi", ["#NewDelhi", "#newdelhi", "#new_delhi"]),
        ("#NYCToNewDelhi2024 #renewdelhi newdelhi", ["NYC", "NewDelhi"]),
    ],
)
def test_a_gazetteer_takes_the_longest_phrase_of_up_to_six_tokens(text, expected):
    phrases = ["New Delhi", "new york", "New York City", "NYC", "a b c d e f", "1 2 3 4 5 6 7", ""]
    tokens = tokenize([text])
    numbers, words = distinct_words(tokens)
    matches = Gazetteer.of(phrases).find(tokens, words.lower.keys[numbers])
    assert [text[start:end] for start, end in matches[["start", "end"]].tolist()] == expected


def test_a_column_of_bytes_tells_what_prevails_in_each_post():
    lexicon = Lexicon.of(["gig", "song", "goal"], theme=np.array([1, 1, 2]))
    extractor = Extractor(window("words.theme_of_post"), {"words": lexicon}, False)
    tokens = tokenize(["goal\ngig song", "song song", "a gig", "goal goal", "no"])
    mixed, songs, one, goals, none = map(
        set, tokens.by_tweet(extractor.columns(tokens).keys[:, 0].tolist())
    )
    assert mixed == songs
    assert len(mixed | one | goals | none) == 4


def test_a_feature_reads_back_from_its_name():
    assert str(Feature.parse("lower[-1] | cca.cluster100")) == "lower[-1]|cca.cluster100[0]"


def test_a_misspelled_attribute_gets_a_suggestion():
    with pytest.raises(UsageError, match="nearest name is 'suffix3'"):
        Extractor(window("sufix3"), {}, False)
