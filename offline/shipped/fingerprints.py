"""Knows a post again from 16 bytes, even if it was split into other tokens or slightly changed.

Each byte is part of a MinHash (Broder 1997) of the post's runs of letters, so the share of bytes
on which two posts agree is about the share of runs that both have.
"""

import html
import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from streamner.text.characters import encode

Fingerprints = NDArray[np.uint8]  # [post, byte]

BYTES = 16
AGREEING = 11  # over half, so that posts which match have a whole pair of bytes in common
RUN = 5  # letters
FEW_LETTERS = 12
POSTS_AT_ONCE = 2_000
# Corpora split, shorten or mask links, mentions and escapes, each in its own way.
ADDRESS = re.compile(
    r"(?:https? ?: ?/ ?/|\bwww ?\.) ?\w+(?: ?\. ?\w+)?(?: ?/ ?\w+)*\S*"
    r"|\b(?:http)?url\d*\b|(?:\brt )?@ ?\w+|& ?(?:amp|lt|gt|quot) ?;"
)


def fingerprints(texts: Sequence[str]) -> Fingerprints:
    batches = (texts[at : at + POSTS_AT_ONCE] for at in range(0, len(texts), POSTS_AT_ONCE))
    return np.concatenate([np.empty((0, BYTES), np.uint8), *map(_min_hashes, batches)])


def are_among(wanted: Fingerprints, known: Fingerprints) -> NDArray[np.bool_]:
    """For each wanted post, whether a known one is nearly the same."""
    found = np.zeros(len(wanted), bool)
    for pairs, known_pairs in zip(wanted.view("u2").T, known.view("u2").T, strict=True):
        order = np.argsort(known_pairs, kind="stable")
        first, end = (known_pairs[order].searchsorted(pairs, side) for side in ("left", "right"))
        posts = np.arange(len(wanted))
        while len(posts := posts[(first[posts] < end[posts]) & ~found[posts]]):
            found[posts] = (wanted[posts] == known[order[first[posts]]]).sum(axis=1) >= AGREEING
            first[posts] += 1
    return found


def letters_of(text: str) -> str:
    """Without case, accents, spaces, punctuation and addresses."""
    return re.sub(r"[\W_]+", "", ADDRESS.sub("", _plain(text)))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKD", html.unescape(text)).casefold()


def _compared(text: str) -> str:
    """Its letters, or all of it if it has few."""
    letters = letters_of(text)
    return letters if len(letters) >= FEW_LETTERS else "".join(_plain(text).split()).ljust(RUN)


def _min_hashes(texts: Sequence[str]) -> Fingerprints:
    posts = list(map(_compared, texts))
    chars, lengths = encode("".join(posts)), np.array(list(map(len, posts)))
    counts = lengths - (RUN - 1)
    starts = np.arange(counts.sum()) + (RUN - 1) * np.repeat(np.arange(len(posts)), counts)
    runs = np.zeros(len(starts), np.uint64)
    for offset in range(RUN):
        runs = _scrambled(runs ^ chars[starts + offset])
    prints = np.empty((len(posts), BYTES), np.uint8)
    for byte in range(BYTES):
        runs = _scrambled(runs)
        prints[:, byte] = np.minimum.reduceat(runs, np.cumsum(counts) - counts) & 0xFF
    return prints


def _scrambled(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Stored fingerprints depend on this."""
    keys = keys * np.uint64(0x9E3779B97F4A7C15)
    return keys ^ (keys >> np.uint64(32))
