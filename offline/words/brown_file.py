"""The standard file of Brown clusters: a path, a word and its count on each line."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from offline.words.brown import brown_paths
from offline.words.counting import common_words, numbered
from streamner.errors import StreamnerError
from streamner.features.lexicon import Lexicon
from streamner.formats.files import read_lines, write_atomically

CLUSTERS = 1000
MIN_COUNT = 10
MAX_WORDS = 100_000
PREFIX_LENGTHS = (4, 6, 8, 12)

_LINE = re.compile(r"([01]+)[\t ]+([^\t]+?)(?:[\t ]+\d+)?[\t ]*")


def write_clusters(
    tweets: Sequence[Path],
    output: Path,
    clusters: int = CLUSTERS,
    min_count: int = MIN_COUNT,
    max_words: int = MAX_WORDS,
) -> int:
    """Cluster the tweets' words, in lower case, and return how many there are."""
    counts = common_words(tweets, min_count, max_words)
    if len(counts) < clusters:
        raise StreamnerError(
            f"Only {len(counts):,} words are left for {clusters:,} clusters: give more tweets, "
            "or ask for fewer clusters."
        )
    output.parent.mkdir(parents=True, exist_ok=True)
    paths = brown_paths(count_bigrams(tweets, list(counts)), len(counts), clusters)
    rows = sorted(zip(paths, counts, strict=True), key=lambda row: row[0])
    write_atomically(output, "".join(f"{p}\t{word}\t{counts[word]}\n" for p, word in rows).encode())
    return len(counts)


def count_bigrams(tweets: Sequence[Path], words: Sequence[str]) -> sparse.csr_array:
    """Over the words, then all other words as one, then the edge of a tweet."""
    other, edge = len(words), len(words) + 1
    shape = edge + 1, edge + 1
    bigrams = sparse.csr_array(shape, dtype=np.int64)
    for tokens, numbers in numbered(tweets, words, "Counting pairs"):
        chain = np.insert(np.where(numbers, numbers - 1, other), tokens.bounds, edge)
        bigrams += sparse.csr_array((np.ones(len(chain) - 1, int), (chain[:-1], chain[1:])), shape)
    return bigrams


def read_clusters(file: Path) -> Lexicon:
    """A lexicon with the column `path`, and `path4` and so on for its first bits."""
    paths = {}
    for number, line in enumerate(read_lines(file), 1):
        if match := _LINE.fullmatch(line):
            paths[match[2]] = match[1]
        elif line.strip():
            raise StreamnerError(
                f"{file}, line {number}: not a Brown cluster; give bits, a tab and a word."
            )
    if not paths:
        raise StreamnerError(f"{file} is empty: give a file of Brown clusters.")
    columns = {
        f"path{bits or ''}": 1
        + np.unique([p[:bits] for p in paths.values()], return_inverse=True)[1]
        for bits in (None, *PREFIX_LENGTHS)
    }
    return Lexicon.of(paths, **columns)
