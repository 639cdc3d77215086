import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamner.text.tokens import Tokens, tokenize

WORDS = st.lists(
    st.sampled_from(["Oslo", "Zürich", "Việt", "한국", "an-Q7", "x", "#NYC"]), min_size=1
)
INVISIBLE = "\xad\u200b\u200c\u200d\u200e\u2060\u2066\ufeff\ufe0f\u034f\U000e0041"


def named(style):
    """Finds letters by their Unicode names, as the code under test mostly does not."""

    def of(char):
        name = unicodedata.name(char).replace("LATIN ", "" if "MATH" in style else "LATIN ")
        name = name.replace("LETTER ", "") if "MATH" in style else name
        try:
            return unicodedata.lookup(f"{style} {name}") if char.isalpha() else char
        except KeyError:
            return char

    return lambda text: "".join(map(of, text))


STYLES = {
    "bold": named("MATHEMATICAL SANS-SERIF BOLD"),
    "script": named("MATHEMATICAL BOLD SCRIPT"),
    "circled": named("CIRCLED"),
    "white on black": named("NEGATIVE SQUARED"),
    "full-width": lambda text: "".join(
        chr(ord(x) + 0xFEE0) if "!" <= x <= "~" else x for x in text
    ),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "underlined": lambda text: "".join(x + "\u0332" for x in text),
}


@pytest.mark.parametrize("style", STYLES)
@given(WORDS)
def test_styled_text_has_the_plain_tokens_at_its_own_offsets(style, words):
    restyle, plain = STYLES[style], " ".join(words)
    assert restyle("Zürich") != "Zürich"
    text = " ".join(map(restyle, words))
    for splits in False, True:
        tokens, [wanted] = tokenize(["é", text], splits), tokenize([plain], splits).strings()
        assert tokens.strings()[1] == wanted
        assert [text[start:end] for start, end in tokens.spans()[1]] == list(map(restyle, wanted))


@given(st.lists(st.sampled_from([*"Oslé in #", *INVISIBLE])).map("".join))
def test_invisible_characters_change_no_token_and_end_none(text):
    seen = text.translate(dict.fromkeys(map(ord, INVISIBLE)))
    tokens = tokenize([text])
    assert tokens.strings() == tokenize([seen]).strings()
    assert not {text[at] for a, b in tokens.spans()[0] for at in (a, b - 1)} & set(INVISIBLE)


@pytest.mark.parametrize("word", ["👩🏽\u200d🚀", "❤️", "\u0645\u06cc\u200c\u0631\u0648", "™", "²"])
def test_what_shapes_a_word_or_is_no_letter_stays(word):
    assert tokenize([word]).strings() == [[word]]


def test_a_corpus_token_is_read_plainly_too():
    tokens = Tokens.from_words([["ᴏꜱʟᴏ", "\u200b", "Zu\u0308rich"], [], ["\u0301a"]])
    assert tokens.strings() == [["oslo", "", "Zürich"], [], ["\u0301a"]]
    assert tokens.spans()[0][::2] == [(0, 4), (7, 14)]
