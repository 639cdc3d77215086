import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamner.formats.posts import MAX_PAYLOAD_BYTES, Post
from tests.fuzz.targets import read_file

TEXTS = st.lists(st.text(st.sampled_from('ab é"\\{}[],;\t\r\n🎉')), min_size=1)
READ_SIZES = st.integers(16, 64)


def read(content, *args, **options):
    posts, problems = read_file(content, *args, **options)
    return [post.text for post in posts], problems


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("read_size", [3, 4, 5, 1000])
def test_lines_keep_their_numbers_however_they_end_and_arrive(end, read_size):
    lines = ["\ufeffcafé".encode(), b"", b'{"text": "b"}', b'{"text', b"\xff", b"c\x0cd"]
    texts, problems = read(end.join(lines), read_size=read_size)
    assert (texts, list(problems)) == (["café", "b", "c\x0cd"], [4, 5])


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
def test_the_lines_after_one_too_large_are_read(name):
    texts, problems = read(b"text\n" + b"a" * 3 * MAX_PAYLOAD_BYTES + b"\nb\n", name)
    assert texts[-1] == "b"
    assert "larger than 8 MiB" in problems.pop(2)
    assert not problems


@given(TEXTS, st.sampled_from([None, 2]), READ_SIZES)
def test_any_json_array_is_read_in_pieces(texts, indent, read_size):
    content = json.dumps([{"text": t, "user": {"a": [t]}} for t in texts], indent=indent).encode()
    assert read(content, read_size=read_size) == (texts, {})


@pytest.mark.parametrize(
    ("content", "texts", "bad_lines"),
    [
        (b'window.YTD.tweets.part0 = [ {\n"tweet" : {"full_text" : "&lt;"}\n} ];', ["<"], []),
        (b"window.YTD.tweets.part0 = [ ]", [], []),
        (b"[]\n", [], []),
        (b'{\n"text": "a"\n}\n{\n"text": "b"\n}', ["a", "b"], []),
        (b'[{"text": "a"}]\n[{"text": "b"}]\n[LIVE] c', ["a", "b", "[LIVE] c"], []),
        (b'[\n{"text": oops},\nnull,\n"a,}",\n{"text": "b"}\n]', ["b"], [2, 3, 4]),
        (b'[\n{"text": "a"},\n{"text": "cut', ["a"], [3]),
        (b'[\n{"text": "a"},', ["a"], [2]),
    ],
)
def test_a_bad_item_of_a_document_spoils_no_other(content, texts, bad_lines):
    found, problems = read(content)
    assert (found, list(problems)) == (texts, bad_lines)


def test_a_title_does_not_turn_a_json_file_into_lines_of_text():
    assert read(b'My tweets\n[\n {\n  "text": "a"\n }\n]', "a.json") == (["My tweets", "a"], {})


def test_an_endless_item_is_not_kept_in_memory():
    texts, problems = read(b'[{"text": "a"},\n{"a": [' + b"1," * MAX_PAYLOAD_BYTES)
    assert texts == ["a"]
    assert "larger than 8 MiB" in problems[2]


@given(TEXTS, st.sampled_from(",;\t|"), READ_SIZES)
def test_any_table_that_a_spreadsheet_writes_is_read(texts, delimiter, read_size):
    if delimiter == "\t":  # a cell with tabs and line breaks can look just like unquoted rows
        texts = [text.replace("\t", " ") if {"\r", "\n"} & set(text) else text for text in texts]
    table = io.StringIO()
    rows = [["Tweets of the week"], [], ["Tweet ID", "Text "], *enumerate(texts), ["", ""]]
    csv.writer(table, delimiter=delimiter).writerows(rows)
    content = table.getvalue().encode("utf-8-sig")
    expected = [Post(text, str(number)) for number, text in enumerate(texts)]
    assert read_file(content, "a.CSV.GZ", read_size=read_size) == (expected, {})


@pytest.mark.parametrize(
    ("name", "content", "texts", "bad_lines"),
    [
        ("a.tsv", b'text\n"Hi" she said, ok\n"open\nb\n', ['"Hi" she said, ok', '"open', "b"], []),
        ("a.tsv", b'text\tid\n"open\t1\nb\t2\nan LP 12"\t3\n', ['"open', "b", 'an LP 12"'], []),
        ("a.xlsx", b"PK\x03\x04\nnoise\n", [], [1]),
        ("a.csv", b'id,text\n1,"open\n2,b\n3,"c"\n', ["b", "c"], [2]),
        ("a.csv", b"id,text\n1,a, b\n2\n3,caf\xe9\n4,d,,\nid,text\n", ["d"], [2, 3, 4]),
        ("a.csv", b'"id", "text"\n1, "a, b"\n2, c\n', ["a, b", "c"], []),
        ("a.csv", b'text\na, b\n"c, d"\ntext\n', ["a, b", "c, d", "text"], []),
        ("a.csv", b"id,words\n1,a\n", [], [1]),
        ("a.csv", "text\na\n".encode("utf-16"), [], [1]),
        ("a.csv", b"\n", [], []),
    ],
)
def test_a_bad_row_spoils_no_other(name, content, texts, bad_lines):
    found, problems = read(content, name)
    assert (found, list(problems)) == (texts, bad_lines)


@pytest.mark.parametrize(
    "content",
    [
        b"My tweets\ntext\na\n",
        b"Tweets, March, 2024\nid,text\n1,a\n",
        b"My tweets,,\nSource,Twitter,\nContent,tweets,\n,,\nid,text,lang\n1,a,en\n",
        b'"Tweets, March",\nid,text\n1,a\n',
        b'caf\xe9 "notes\nid;text\n1;a\n',
    ],
)
def test_titles_and_notes_may_stand_above_the_header(content):
    assert read(content, "a.csv") == (["a"], {})


@pytest.mark.parametrize("comma", [b",", b", "])
def test_a_post_that_reads_like_a_heading_is_not_the_header(comma):
    content = b'1,ann,"Hi, you"\n2,tweet,Off to Denver\n3,bo,Bye\n'.replace(b",", comma)
    texts, problems = read(content, "a.csv")
    assert (texts, list(problems)) == ([], [2])
    assert "make the first row a header" in problems[2]


def test_columns_can_be_named_and_embedded():
    content = b"n,words,lang\n7,a,en\n"
    found = read_file(content, "a.csv", text_field="words", id_field="n", embed_source=True)
    assert found == ([Post("a", "7", lang="en", source={"n": "7", "words": "a", "lang": "en"})], {})
    assert "'key'" in read(content, "a.csv", text_field="words", id_field="key")[1][1]


@pytest.mark.parametrize(
    ("name", "count"),
    [("twitter_archive/tweet.js", 2), ("mastodon/public_timeline.json", 20)],
)
def test_real_documents_are_read(data, name, count):
    posts, problems = read_file((data / "wire" / name).read_bytes(), name)
    assert (len(posts), problems) == (count, {})
    assert all(post.id and "<p>" not in post.text for post in posts)
