import csv
import io
import json
import pickle
import pprint
import random
import tarfile

import pytest
from hypothesis import assume, given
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
@pytest.mark.parametrize(
    "content",
    [
        b"a,ann,Hi\nb,tweet,Off to Denver\nc,bo,Bye\n",
        b"1,tweet,Hi\n2,ann,Off to Denver\n3,bo,Bye\n",
        b"Mon Apr 06 22:19:45 PDT 2009,text,Hi\n,ann,Off to Denver\n,bo,Bye\n",
        b",,Hi\n2024-01-31,message,Off to Denver\n,bo,Bye\n",
    ],
)
def test_a_post_that_reads_like_a_heading_is_not_the_header(content, comma):
    texts, problems = read(content.replace(b",", comma), "a.csv")
    [problem] = problems.values()
    assert not texts
    assert "give --no-header" in problem
    remedied = read(content, "a.csv", has_header=False, text_field="3")
    assert remedied == (["Hi", "Off to Denver", "Bye"], {})


@pytest.mark.parametrize("header", ["text,2023,2024", "text,id,7", "text,0,1"])
def test_a_heading_may_be_a_number(header):
    assert read(f"{header}\na,1,2\n".encode(), "a.csv") == (["a"], {})


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_a_table_with_no_header_shows_its_delimiter_by_its_rows(delimiter):
    content = '\n1_"Hi,\nyou"\n2_Off; to Denver\n1_2\n'.replace("_", delimiter)
    content = content.replace("; to", " to" if delimiter == ";" else "; to")
    posts, problems = read_file(content.encode(), has_header=False, text_field="2", id_field="1")
    assert ([post.id for post in posts], posts[0].text, problems) == (
        ["1", "2", "1"],
        "Hi,\nyou",
        {},
    )


def test_a_first_row_with_a_post_is_no_header_though_a_heading_may_be_a_question():
    assert read(b"sad,tweet,Off to Oslo\nglad,ann,Stuck in Boston\n", "a.csv")[0] == []
    assert read(b"tweet,How old are you?\nOff to Oslo,34\n", "a.csv") == (["Off to Oslo"], {})


def test_one_column_with_no_header_keeps_its_commas():
    texts, _ = read(b"Oslo, at last\nOff again\n", has_header=False, text_field="1")
    assert texts == ["Oslo, at last", "Off again"]


@pytest.mark.parametrize(
    "content", [json.dumps(['{"text": "a"}'], indent=1), ':)\nevent: update\ndata: {"text": "a"}\n']
)
def test_a_file_named_json_may_hold_serialised_posts_or_a_stream(content):
    assert read(content.encode(), "a.json") == (["a"], {})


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


STREAM = b""":)
:thump
event: update
data: {"id": "1", "account": {}, "content": "<p>a</p>"}

:thump
event: delete
data: 1

event: update
data: {"cut
"""


@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
@pytest.mark.parametrize("read_size", [3, 7, 1000])
def test_an_event_stream_is_read_however_it_arrives(end, read_size):
    content = STREAM.replace(b"\n", end)
    posts, problems = read_file(content, read_size=read_size, publish_deletions=True)
    assert (posts, list(problems)) == ([Post("a", "1"), Post("", "1", deleted=True)], [10])


@given(
    st.lists(st.sampled_from([":)", ":D yay", "event: gig", "data: 5", "a"]), max_size=5),
    READ_SIZES,
)
def test_with_no_event_every_line_is_a_post(lines, read_size):
    content = "\n".join(lines)
    assume("gig\ndata" not in content)
    assert read(content.encode(), read_size=read_size) == (lines, {})


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be", "utf-8-sig"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "€é\r\n"),
        ("a", '{"text": "€é"}'),
        ("a", '[\n{"text": "€é"}]'),
        ("a.csv", "text\n€é"),
    ],
)
def test_every_format_is_read_in_a_named_encoding(name, content, encoding):
    assert read(content.encode(encoding), name, encoding=encoding) == (["€é"], {})


def test_a_byte_of_another_encoding_spoils_only_its_line():
    texts, problems = read(b"\xe9\n\x81\nb", encoding="cp1252")
    assert (texts, list(problems)) == (["é", "b"], [2])


def tar_of_posts():
    content, archive = b'{"text": "a"}\n' * 3, io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        member = tarfile.TarInfo("posts.jsonl")
        member.size = len(content)
        tar.addfile(member, io.BytesIO(content))
    return archive.getvalue()


@pytest.mark.parametrize("file_format", ["auto", "lines", "csv"])
@pytest.mark.parametrize(
    ("content", "word"),
    [
        (tar_of_posts(), "tar"),
        (pickle.dumps(["text\na\n"]), "pickle"),
        (random.Random(1).randbytes(2000) + b"\na\n", "binary"),
        ("text\nOff to Oslo\n".encode("utf-16-le"), "--encoding"),
        (pprint.pformat({"id": 1, "text": "a " * 50}).encode(), "Python"),
        ("a\n".encode("utf-32"), "--encoding utf-32"),
        (b"<!DOCTYPE html>\n<title>Not found</title>\n", "HTML"),
    ],
    ids=["tar", "pickle", "noise", "utf-16", "pprint", "utf-32", "html"],
)
def test_a_file_of_another_kind_is_refused_once(content, word, file_format):
    texts, problems = read(content, file_format=file_format)
    assert (texts, list(problems)) == ([], [1])
    assert word in problems[1]
