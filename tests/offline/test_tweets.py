import gzip
import os

import pytest

from offline.tweets import read_texts, read_tweets
from streamner.errors import StreamnerError


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt.gz", "\ufeffCafé & co\r\n\r\n{sigh}\r\n"),
        ("a.gz", '{"full_text": "Café &amp; co"}\n{"limit": {}}\n{"text": "{sigh}"}\n'),
        ("a.json.gz", '[\n {"text": "Café & co"},\n {"text": "{sigh}"}\n]'),
        ("a.csv.gz", "id;text\n1;Café & co\n2;{sigh}\n"),
    ],
)
def test_posts_give_their_text_in_any_format(tmp_path, name, content):
    (tmp_path / name).write_bytes(gzip.compress(content.encode()))
    assert list(read_tweets([tmp_path / name])) == ["Café & co", "{sigh}"]


def test_a_bad_record_is_named(tmp_path):
    (tmp_path / "posts").write_text('{"text": "hi"}\n{"text": "cut')
    with pytest.raises(StreamnerError, match="posts, line 2: not valid JSON"):
        list(read_texts(tmp_path / "posts"))


def test_a_pipe_is_refused_since_it_would_be_empty_the_second_time(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(StreamnerError, match="save its tweets to a file"):
        list(read_texts(tmp_path / "pipe"))


@pytest.mark.parametrize("first", [":)\nevent: update\ndata: {}\n\n", "a log\n"])
def test_no_private_status_is_learnt_from(tmp_path, first):
    public = '{"account": {}, "visibility": "public", "content": "<p>a log</p>"}'
    private = public.replace("public", "direct").replace("a log", "secret")
    (tmp_path / "posts").write_text(f"{first.format(public)}data: {private}\n")
    assert list(read_tweets([tmp_path / "posts"])) == ["a log"]
