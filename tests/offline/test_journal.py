from pathlib import Path

import pytest

from offline import shipped
from offline.distill.labels import Header, Row, label, read_labelled
from offline.distill.sampling import Line
from offline.journal import Journal
from streamner.errors import StreamnerError
from tests.cases import JOURNALS

LABELS = (JOURNALS / "labels.jsonl").read_bytes()


class Teacher:
    def tag_tokens(self, tweets):
        return [["B-café" if word == "Oslo" else "O" for word in tweet] for tweet in tweets]


@pytest.fixture
def tweets(tmp_path):
    (tmp_path / "tweets.txt").write_text("".join(f"{n} days in Oslo\n" for n in range(6)))
    return tmp_path / "tweets.txt"


def test_labels_of_the_first_release_resume_wherever_they_were_cut(tweets, tmp_path):
    path = tmp_path / "labels.jsonl"
    for length in range(LABELS.index(b"\n"), len(LABELS) + 1):
        path.write_bytes(LABELS[:length])
        assert len(read_labelled(path, [tweets])) == LABELS[:length].count(b'"]]]')
        for count in 5, 6:
            label(Teacher(), "toy", [tweets], [Line(tweets, n + 1) for n in range(count)], path)
        assert [(s.tokens[0], s.labels[-1]) for s in read_labelled(path, [tweets])] == [
            (str(n), "B-café") for n in range(6)
        ]


def test_the_shipped_labels_open_whole():
    journal = Journal(Path(shipped.__file__).with_name("labels.jsonl.xz"), Header, Row)
    assert len(journal.entries) == 41_911


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (LABELS.replace(b"[0,2,", b"[0,"), "line 3: not a tweet's labels"),
        (b"Oslo\n", "not a file of labels"),
        (b"", "no labels"),
    ],
    ids=["line", "header", "empty"],
)
def test_damaged_labels_are_refused(tweets, tmp_path, content, cause):
    (tmp_path / "labels").write_bytes(content)
    with pytest.raises(StreamnerError, match=cause):
        read_labelled(tmp_path / "labels", [tweets])
