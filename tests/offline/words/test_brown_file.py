import gzip
from itertools import product

import pytest

import streamner
from offline.cli.train import train
from offline.words.brown_file import count_bigrams, read_clusters, write_clusters
from streamner.errors import StreamnerError
from streamner.features.words import Words

CLASSES = [("ann", "bob", "cy"), ("loves", "hates"), ("oslo", "rome", "zürich", "lima")]


@pytest.fixture
def tweets(tmp_path):
    path = tmp_path / "tweets.txt.gz"
    lines = [" ".join(words).title() for words in product(*CLASSES)]
    path.write_bytes(gzip.compress("\n".join(lines).encode()))
    return path


def test_words_in_like_places_share_a_cluster_that_a_model_can_use(cli, tweets, tmp_path):
    paths = tmp_path / "new" / "paths"
    done = cli("cluster", tweets, "--clusters", 3, "--min-count", 2, "--output", paths)
    assert (done.returncode, done.stderr) == (0, "")
    rows = [line.split("\t") for line in paths.read_text().splitlines()]
    found = {frozenset(word for bits, word, _ in rows if bits == path) for path, _, _ in rows}
    assert found == set(map(frozenset, CLASSES))
    assert {word: count for _, word, count in rows}["rome"] == "6"

    corpus = tmp_path / "corpus.conll"
    corpus.write_text("oslo B-place\n\nrome B-place\n\nann O\n\nbob O\n\nloves O\n")
    args = [corpus, "--features", "lexical", "--clusters", paths, "--output", tmp_path / "model"]
    train.main(list(map(str, args)), standalone_mode=False)
    labels = streamner.load(tmp_path / "model").tag_tokens([["lima"], ["cy"]])
    assert labels == [["B-place"], ["O"]]


def test_pairs_count_unlisted_words_as_one_and_stop_at_a_tweets_edge(tmp_path):
    (tmp_path / "tweets").write_text("a A b\nx y a\n")
    pairs = count_bigrams([tmp_path / "tweets"], ["a", "b"]).toarray()
    assert pairs.tolist() == [[1, 1, 0, 1], [0, 0, 0, 1], [1, 0, 1, 0], [1, 0, 1, 0]]


def test_too_few_words_are_refused(tweets, tmp_path):
    with pytest.raises(StreamnerError, match="Only 9 words are left for 1,000 clusters"):
        write_clusters([tweets], tmp_path / "paths", min_count=1)


@pytest.mark.parametrize(
    "text",
    [
        "00001\tcafé\t9\n00000\t7\t3\n1\tthe\t2\n",
        "\ufeff00001 café 9\r\n\r\n00000 7\r\n1\tthe\t\r\n",
    ],
)
def test_a_paths_file_gives_whole_paths_and_their_first_bits(tmp_path, text):
    (tmp_path / "paths").write_bytes(text.encode())
    attributes = read_clusters(tmp_path / "paths").attributes()
    words = Words.of(["Café", "7", "the", "unlisted"])
    assert attributes["path"].compute(words).tolist() == [2, 1, 3, 0]
    assert attributes["path4"].compute(words).tolist() == [1, 1, 2, 0]


@pytest.mark.parametrize(
    ("text", "cause"), [("01\ta\t1\nword\t01\n", "line 2"), ("\n", "is empty")]
)
def test_another_kind_of_file_is_refused(tmp_path, text, cause):
    (tmp_path / "paths").write_text(text)
    with pytest.raises(StreamnerError, match=cause):
        read_clusters(tmp_path / "paths")
