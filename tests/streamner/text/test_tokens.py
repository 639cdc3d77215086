from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offline.corpus import read_corpus
from streamner.text.characters import INVISIBLE, KINDS, SPACE, STYLED
from streamner.text.tokens import Tokens, tokenize

TRICKY = st.lists(
    st.sampled_from(
        [*"aZ7 .:/@#$&'-()<3;_\n\0", "http://", "www.", ".com", "&amp;", "\u200d", "👩"]
    )
    | st.characters()
).map("".join)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("RT @a_b: hi!!", "RT @a_b : hi !!"),
        ("Obama's, Obama\u2019s and it 's", "Obama 's , Obama \u2019s and it 's"),
        ("don't e-mail AT&T or AT&amp;T", "don't e-mail AT&T or AT&amp;T"),
        ("fish &amp; chips", "fish &amp; chips"),
        ("U.S. at 7:30pm, w/ 30,000.", "U.S. at 7:30pm , w/ 30,000 ."),
        ("Boston/Denver...Paris", "Boston / Denver ... Paris"),
        ("#NewDelhi#x $AAPL $5", "#NewDelhi #x $AAPL $ 5"),
        ("(http://x.example/a_(b)).", "( http://x.example/a_(b) ) ."),
        ("seehttps://x.example/a?b=1&c…", "see https://x.example/a?b=1&c …"),
        ("example.com/a, me@example.com.", "example.com/a , me@example.com ."),
        ("@me.bsky.social: @me@example.org", "@me.bsky.social : @me@example.org"),
        ("yes!:) no:-( <3 -_- hi:Dave", "yes ! :) no :-( <3 -_- hi : Dave"),
        ("London🇬🇧🇫🇷👩🏽\u200d🚀1️⃣", "London 🇬🇧 🇫🇷 👩🏽\u200d🚀 1\u20e3"),
        ("Paris❤️Rome", "Paris ❤️ Rome"),
        ("Beyonce\u0301\0in\xa0Zürich", "Beyoncé in Zürich"),
        ("@my-name.example.team, @a.b @bob-hi", "@my-name.example.team , @a . b @bob - hi"),
        ("@Jo.Example.Team jo.example.team @jo.How", "@Jo.Example.Team jo.example.team @jo . How"),
        ("https://x.example/a\uff0cParis", "https://x.example/a \uff0c Paris"),
        ("my-site.news/2025/a... www.x.example/b...", "my-site.news/2025/a... www.x.example/b..."),
        (
            "https://x.example/aテスト example.comです",
            "https://x.example/a テスト example.com です",
        ),
    ],
)
def test_splits(text, expected):
    assert tokenize([text]).strings() == [expected.split(" ")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("anti-U.S. Paris-based's 3-1 a--b", "anti - U.S. Paris - based 's 3 - 1 a -- b"),
        ("a-b.com/c-d a-b@example.com @a-b.example.com", None),
    ],
)
def test_compounds_split_on_request_but_addresses_never(text, expected):
    assert tokenize([text], splits_compounds=True).strings() == [(expected or text).split()]


def test_each_line_that_has_tokens_is_a_chain():
    tokens = tokenize(["a b\r\n\nc\u2028d\n", "", "e"])
    assert (tokens.lines.tolist(), tokens.bounds.tolist()) == ([0, 2, 3, 4, 5], [0, 4, 4, 5])


@given(st.lists(TRICKY, max_size=4), st.booleans())
def test_tokens_cover_all_but_white_space_in_order(texts, splits_compounds):
    tokens = tokenize(texts, splits_compounds)
    for text, words, spans in zip(texts, tokens.strings(), tokens.spans(), strict=True):
        assert all(words)
        assert all(a < b <= c for (a, b), (c, _) in pairwise([*spans, (len(text), 0)]))
        if not any(KINDS[ord(c)] & (STYLED | INVISIBLE) for c in text):
            assert words == [text[start:end] for start, end in spans]
            assert "".join(words) == "".join(c for c in text if not KINDS[ord(c)] & SPACE)


@given(st.lists(TRICKY, max_size=4))
def test_neighbours_in_a_batch_do_not_matter(texts):
    assert tokenize(texts).strings() == [tokenize([text]).strings()[0] for text in texts]


@pytest.mark.parametrize(
    "unit", ["k7.", "a.", "a-", ":D", "@a.", "www.", "(", "'", "#", "a@", "1:", "@a-"]
)
def test_long_repeats_finish(unit):
    """A quadratic rule would take hours on these."""
    text = unit * 1_000_000
    tokens = tokenize([text], splits_compounds=True)
    assert (tokens.ends - tokens.starts).sum() == len(text)


def test_splits_as_the_corpus_does(data):
    files = [data / "wnut15" / f"{name}.conll" for name in ("train", "dev", "dev2015")]
    tweets = [sentence.tokens for sentence in read_corpus(files)]
    wanted = Tokens.from_words(tweets).spans()
    found = tokenize([" ".join(tweet) for tweet in tweets]).spans()
    same = sum(len(set(a) & set(b)) for a, b in zip(wanted, found, strict=True))
    assert same / sum(map(len, wanted)) > 0.99
