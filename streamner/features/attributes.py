"""What can be said of a token. Add an attribute here, and training, MODE and tagging have it.

An attribute gives a column of keys, whole numbers or booleans. Zero and False say nothing.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from streamner.crf.scores import Vectors
from streamner.features.keys import Keys
from streamner.features.words import Words
from streamner.jit import Ints, kernel
from streamner.text.characters import DIGIT, KINDS, LETTER, LOWER, UPPER, Chars, Kinds
from streamner.text.tokens import Tokens

Column = NDArray[Any]


class OfWord(NamedTuple):
    """Depends on the word alone, so it runs once for each distinct word."""

    compute: Callable[[Words], Column]


class Vector(NamedTuple):
    """Real numbers for each word."""

    compute: Callable[[Words], Vectors]
    dimensions: int


class OfTweet(NamedTuple):
    """Depends on the tweet. It gets the tokens, then a column for each attribute that it needs.

    A name that starts with a dot is another attribute of the same source.
    """

    compute: Callable[..., Column]
    needs: tuple[str, ...] = ()


Attribute = OfWord | Vector | OfTweet


class Source(Protocol):
    """Has attributes of its own. Under the name `cca`, its `vector` is `cca.vector`."""

    def attributes(self) -> Mapping[str, Attribute]: ...


UNCASED, SMALL, CAPITALISED, CAPITALS = range(1, 5)
SHOUTED, NO_CAPITALS, ONLY_ACRONYMS, HEADLINE, MIXED, PROSE = range(1, 7)


def case(words: Words) -> Column:
    """UNCASED, SMALL, CAPITALISED or CAPITALS. Hashtags and mentions count as uncased."""
    cases = np.empty(len(words), np.uint64)
    _case(words.chars, words.edges, KINDS, cases)
    return cases


@kernel
def _case(chars: Chars, edges: Ints, kinds: Kinds, cases: Keys) -> None:
    for word in range(len(cases)):
        first = kinds[chars[edges[word]]]
        cases[word] = CAPITALS if first & UPPER else SMALL if first & LOWER else UNCASED
        for at in range(edges[word], edges[word + 1] if first & UPPER else 0):
            if kinds[chars[at]] & LOWER:
                cases[word] = CAPITALISED


def style(tokens: Tokens, cases: Keys) -> Column:
    """How the line uses capitals, which decides how much a word's own capital says."""
    styles = np.empty(len(cases), np.uint64)
    _style(tokens.lines, cases, styles)
    return styles


@kernel
def _style(bounds: Ints, cases: Keys, styles: Keys) -> None:
    for line in range(len(bounds) - 1):
        small = capitalised = capitals = 0
        for token in range(bounds[line], bounds[line + 1]):
            small += cases[token] == SMALL
            capitalised += cases[token] == CAPITALISED
            capitals += cases[token] == CAPITALS
        if capitals > 2 * (small + capitalised):
            kind = SHOUTED
        elif capitalised == 0:
            kind = ONLY_ACRONYMS if capitals else NO_CAPITALS
        elif 4 * small <= capitalised:
            kind = HEADLINE
        else:
            kind = MIXED if small <= capitalised else PROSE
        for token in range(bounds[line], bounds[line + 1]):
            styles[token] = kind


def place(tokens: Tokens) -> Column:
    """1 for a line's first token, 2 for its last, 3 for one that is both."""
    places = np.zeros(len(tokens.starts), np.uint64)
    _place(tokens.lines, places)
    return places


@kernel
def _place(bounds: Ints, places: Keys) -> None:
    for line in range(len(bounds) - 1):
        if bounds[line] < bounds[line + 1]:
            places[bounds[line + 1] - 1] = 2
            places[bounds[line]] += 1


def normalised(words: Words) -> Column:
    """Akhtar et al.'s word normalisation: A for a capital, a for a small letter, else x."""
    shapes = words.shape.chars
    letters = np.select([shapes == ord("X"), shapes == ord("x")], [ord("A"), ord("a")], ord("x"))
    return Words(letters.astype(np.uint32), words.edges).keys


def _affixes(size: int) -> dict[str, Attribute]:
    return {
        f"prefix{size}": OfWord(lambda words: words.lower.prefix(size)),
        f"suffix{size}": OfWord(lambda words: words.lower.suffix(size)),
    }


BUILT_IN: dict[str, Attribute] = {
    "bias": OfWord(lambda words: np.ones(len(words), np.uint64)),
    "word": OfWord(lambda words: words.keys),
    "lower": OfWord(lambda words: words.lower.keys),
    "bare": OfWord(lambda words: words.lower.keys_without_hash),
    **_affixes(1),
    **_affixes(2),
    **_affixes(3),
    **_affixes(4),
    **_affixes(5),
    "shape": OfWord(lambda words: words.shape.squeezed(4)),
    "short_shape": OfWord(lambda words: words.shape.squeezed(1)),
    "normalised": OfWord(normalised),
    "case": OfWord(case),
    "length": OfWord(lambda words: np.minimum(words.length, 12)),
    "long": OfWord(lambda words: words.length > 5),
    "initial_capital": OfWord(lambda words: words.count(UPPER, 0, 1)),
    "inner_capital": OfWord(lambda words: words.count(UPPER, 1) > 0),
    "all_capitals": OfWord(lambda words: words.count(UPPER) == words.length),
    "has_digit": OfWord(lambda words: words.count(DIGIT) > 0),
    "all_digits": OfWord(lambda words: words.count(DIGIT) == words.length),
    "one_digit": OfWord(lambda words: (words.count(DIGIT) == 1) & (words.length == 1)),
    "two_digits": OfWord(lambda words: (words.count(DIGIT) == 2) & (words.length == 2)),
    "letters_and_digits": OfWord(lambda words: words.count(LETTER) * words.count(DIGIT) > 0),
    "has_hyphen": OfWord(lambda words: words.has("-")),
    "has_punctuation": OfWord(lambda words: words.count(LETTER | DIGIT) < words.length),
    "style": OfTweet(style, needs=("case",)),
    "place": OfTweet(place),
    "first": OfTweet(lambda tokens: place(tokens) & 1),
    "last": OfTweet(lambda tokens: place(tokens) & 2),
}
