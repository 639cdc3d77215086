"""A gazetteer of known names and of those in labelled tweets, with how far each can be trusted."""

import html
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from offline.corpus import Marked, Sentence, distinct
from offline.words.capitals import Capitals
from offline.words.counting import PERSONAL
from streamner.features.attributes import SMALL, case
from streamner.features.gazetteer import Gazetteer, numbered
from streamner.features.vocabulary import distinct_words
from streamner.features.words import as_matched
from streamner.jit import Ints
from streamner.text.labels import token_spans
from streamner.text.tokens import tokenize

KnownNames = Mapping[str, Sequence[str]]  # each name's types, the likeliest first

LONGEST = 8  # tokens
LEAST_TRUST = 0.08  # of the share of a phrase's occurrences that are entities
TRUST_STEPS = (0.1, 0.4, 0.75)
COUNT_STEPS = (1, 2, 6)
KNOWN_TRUST = 0.7  # being known counts as one occurrence, which is an entity this often
KNOWN_VOTE = 1.2  # and as this many votes for its type
RIVAL_SHARE = 0.3  # of the first type's votes, from which a second type is noted
PEOPLE = {"person", "per"}
POSTS_FOR_A_PERSON = 3  # private people do not belong in a model
TWEETS_AT_ONCE = 20_000


class Tally(NamedTuple):
    """What the labels say of each phrase, wherever it is the longest match."""

    seen: Ints
    capitalised: Ints
    right_if_capitalised: Ints
    posts: Ints
    types: Ints  # [phrase, type]: how often it is an entity


def mine_names(sentences: Sequence[Sentence], known: KnownNames | None = None) -> Gazetteer:
    """`match` gives a name's type and evidence. Its columns are `types`, `trust` and `sense`."""
    examples, known = [sentence.marked() for sentence in distinct(sentences)], known or {}
    labelled = {(text[a:b], kind) for text, entities in examples for a, b, kind in entities}
    types = sorted({kind for _, kind in labelled}.union(*known.values()))
    listed = _spellings(known)
    mined = set(_spellings(name for name, _ in labelled)).difference(listed)
    names = [*listed, *sorted(filter(_may_be_kept, mined))]
    tally = _tally(names, types, examples)

    is_known = np.arange(len(names)) < len(known)
    votes = tally.types.astype(float)
    for row, kinds in enumerate(known.values()):
        for rank, kind in enumerate(kinds, 1):
            votes[row, types.index(kind)] += KNOWN_VOTE / rank
    first, second = _leading(votes, types)
    trust = _share(tally.types.sum(axis=1), tally.seen, is_known)
    if_capitalised = _share(tally.right_if_capitalised, tally.capitalised, is_known)
    if_capitalised = np.where(is_known | (tally.capitalised > 0), if_capitalised, trust)
    private = np.isin(np.char.lower(first), list(PEOPLE)) & (tally.posts < POSTS_FOR_A_PERSON)
    kept = (np.maximum(trust, if_capitalised) >= LEAST_TRUST) & (is_known | ~private)

    def column(*parts: Sequence[object] | np.ndarray) -> Ints:
        rows = zip(*(np.asarray(part)[kept].tolist() for part in parts), strict=True)
        return numbered(list(map(str, rows)))

    plainness = _plainness(names, examples)
    evidence = (
        np.digitize(if_capitalised, TRUST_STEPS),
        np.digitize(tally.seen, COUNT_STEPS),
        is_known,
    )
    return Gazetteer(
        [name for name, keep in zip(names, kept.tolist(), strict=True) if keep],
        column(first, *evidence, np.where(tally.seen, 0, plainness)),
        LONGEST,
        {
            "types": column(first, second),
            "trust": column(*evidence, plainness, np.digitize(trust, TRUST_STEPS)),
            "sense": column(first, plainness),
        },
    )


def _spellings(names: Iterable[str]) -> list[str]:
    return [" ".join(name.split()) for name in as_matched(list(map(html.unescape, names)))]


def _may_be_kept(name: str) -> bool:
    """Not punctuation, and nothing like a handle, an address or a link."""
    return any(map(str.isalnum, name)) and not PERSONAL.search(" " + name) and "/" not in name


def _tally(names: list[str], types: list[str], examples: Sequence[Marked]) -> Tally:
    gazetteer, size = Gazetteer(names, np.ones(len(names), np.int64), LONGEST), len(names)
    tally = Tally._make([*np.zeros((4, size), np.int64), np.zeros((size, len(types)), np.int64)])
    for first in range(0, len(examples), TWEETS_AT_ONCE):
        batch = examples[first : first + TWEETS_AT_ONCE]
        tokens = tokenize([text for text, _ in batch], splits_compounds=True)
        numbers, words = distinct_words(tokens)
        matches = gazetteer.find(tokens, words.lower.keys[numbers])
        matches = matches[matches["start"] == tokens.starts[matches["first_token"]]]
        phrases, starts = matches["phrase"], matches["first_token"]

        gold_end, gold_type = np.zeros((2, len(numbers)), np.int64)
        for start, end, kind in token_spans(tokens, [entities for _, entities in batch]):
            gold_end[start], gold_type[start] = end, types.index(kind)
        right = gold_end[starts] == matches["end_token"]
        capitalised = case(words)[numbers[starts]] != SMALL
        in_posts = np.unique(tokens.bounds.searchsorted(starts, "right") * size + phrases) % size

        np.add.at(tally.seen, phrases, 1)
        np.add.at(tally.capitalised, phrases[capitalised], 1)
        np.add.at(tally.right_if_capitalised, phrases[capitalised & right], 1)
        np.add.at(tally.posts, in_posts, 1)
        np.add.at(tally.types, (phrases[right], gold_type[starts[right]]), 1)
    return tally


def _leading(votes: NDArray[np.float64], types: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each name's type, and its rival or nothing."""
    votes, named = np.pad(votes, ((0, 0), (0, 2))), np.array([*types, "", ""])
    order = np.argsort(-votes, axis=1, kind="stable")[:, :2]
    most, next_most = np.take_along_axis(votes, order, axis=1).T
    return named[order[:, 0]], np.where(next_most >= RIVAL_SHARE * most, named[order[:, 1]], "")


def _share(right: Ints, seen: Ints, is_known: NDArray[np.bool_]) -> NDArray[np.float64]:
    return (right + KNOWN_TRUST * is_known) / np.maximum(seen + is_known, 1)


def _plainness(names: list[str], examples: Sequence[Marked]) -> Ints:
    """Whether a name is made of ordinary words, and whether it is short, one word or several."""
    tokens = tokenize([text for text, _ in examples], splits_compounds=True)
    numbers, words = distinct_words(tokens)
    spellings: dict[str, int] = {}
    lower = [spellings.setdefault(word, len(spellings) + 1) for word in words.lower.strings()]
    capitals = Capitals(len(spellings))
    capitals.add(tokens, np.array(lower, np.int32)[numbers])
    # Of `Capitals`' steps: under 30% capitalised, under 80%, and the rest or too few to tell.
    levels = np.array([2, 2, 0, 0, 0, 1, 1, 2, 2])[capitals.column()]
    level_of = dict(zip(spellings, levels.tolist(), strict=True))

    def of(name: str) -> int:
        parts = re.findall(r"[\w']+", name)
        level = max([level_of.get(part, 2) for part in parts], default=2)
        return 1 + 3 * level + (min(len(parts), 2) if len(name) > 3 else 0)

    return np.array(list(map(of, names)), np.int64)
