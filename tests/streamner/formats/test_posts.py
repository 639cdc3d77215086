import json
import subprocess
import sys

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamner.formats.posts import (
    MAX_PAYLOAD_BYTES,
    MAX_TEXT_CHARACTERS,
    Decoder,
    Post,
    Reason,
    Refused,
    Wanted,
)
from tests.cases import POSTS


def decode(payload, input_format="auto", **wanted):
    content = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    return Decoder(input_format, Wanted(**wanted)).decode(content)


def texts(payload, **settings):
    return [post.text for post in decode(payload, **settings)]


def refusal(payload, **settings):
    with pytest.raises(Refused) as raised:
        decode(payload, **settings)
    return raised.value


@pytest.mark.parametrize("case", POSTS, ids=lambda case: case["name"])
def test_each_case_has_its_outcome(case):
    payload = case["payload"].encode()
    if case["outcome"] == "dead-lettered":
        assert refusal(payload).reason in Reason
    else:
        expected = [(case["text"], case["id"])] if case["outcome"] == "published" else []
        assert [(post.text, post.id) for post in decode(payload)] == expected


RETWEET = {
    "id": "2",
    "text": "RT @a: cut…",
    "referenced_tweets": [{"type": "retweeted", "id": "1"}],
}
ORIGINAL = {"id": "1", "text": "cut…", "note_tweet": {"text": "cut &amp; dried"}}
STATUS = {"id": "1", "account": {}, "content": "<p>a &amp;lt; b</p>"}


@pytest.mark.parametrize(
    ("payload", "expected"),
    [
        ({"data": [RETWEET], "includes": {"tweets": [ORIGINAL]}}, ["RT @a: cut & dried"]),
        (
            RETWEET | {"referenced_tweets": [ORIGINAL | {"type": "retweeted"}]},
            ["RT @a: cut & dried"],
        ),
        (RETWEET | {"referenced_tweets": [ORIGINAL | {"type": "quoted"}]}, ["RT @a: cut…"]),
        ({"data": RETWEET}, ["RT @a: cut…"]),
        ({"data": [{"text": "a"}, {"text": "&gt;"}], "meta": {}}, ["a", ">"]),
        ({"statuses": [{"text": "a"}, {"full_text": "b"}]}, ["a", "b"]),
        ({"id_str": "1", "text": "x.example/?a&amp;copy=1 &quot;"}, ["x.example/?a&copy=1 &quot;"]),
        ({"user": {}, "created_at": "Wed Oct 10 20:19:24 +0000 2018", "text": "&lt;"}, ["<"]),
        ({"schema": {}, "payload": {"Id": 1, "Text": "typed &amp;"}}, ["typed &amp;"]),
        ({"schema": {}, "payload": json.dumps({"id_str": "1", "text": "&lt;"})}, ["<"]),
        ({"schema": {}, "payload": "just text"}, ["just text"]),
        ({"event": "update", "payload": json.dumps(STATUS)}, ["a &lt; b"]),
        (STATUS | {"content": "", "reblog": STATUS}, ["a &lt; b"]),
        (
            STATUS | {"content": '<p><a title="a>b">#<i>x</i></a></p><p>y<br />z</p>'},
            ["#x\n\ny\nz"],
        ),
        (STATUS | {"content": f"&#{'9' * 5000};"}, [f"&#{'9' * 5000};"]),
        ({"text": "a &amp; b", "user": "me", "commit": "3f9a", "data": 5}, ["a &amp; b"]),
        (b'\xef\xbb\xbf \n[ {"text": "a"}, {"text": "b"}]', ["a", "b"]),
        (b"[ {braces} ] in a tweet", ["[ {braces} ] in a tweet"]),
        (b"\xef\xbb\xbf  a &amp; b\n", ["  a &amp; b\n"]),
        (rb'{"bio": "\udc00", "text": "\\ud83c \ud83c\ud83c\udf89"}', ["\\ud83c \ufffd🎉"]),
    ],
)
def test_the_whole_text_is_found_and_unescaped_once(payload, expected):
    assert texts(payload) == expected


@pytest.mark.parametrize(
    "payload",
    [
        b" \r\n",
        {"meta": {"result_count": 0}},
        {"errors": [{"title": "operational-disconnect"}]},
        {"data": {"delete": {"tweet": {"id": "1"}}}},
        {"schema": {}, "payload": None},
        {"schema": {}, "payload": {"StatusId": 1, "UserId": 2}},
        {"event": "delete", "payload": "12"},
        {"did": "did:plc:a", "kind": "identity", "identity": {}},
        {"did": "did:plc:a", "commit": {"operation": "delete", "collection": "app.bsky.feed.post"}},
    ],
)
def test_notices_hold_no_post(payload):
    assert decode(payload) == []


@pytest.mark.parametrize(
    ("payload", "reason"),
    [
        (b"secret caf\xe9", Reason.NOT_UTF8),
        (b'{"text": "secret", "skipped field": "\xe9"}', Reason.NOT_UTF8),
        (b"\n\x06secret", Reason.BINARY),
        (b'{"text": secret}', Reason.BAD_JSON),
        ({"limit": 5, "body": "secret"}, Reason.NO_TEXT),
        ({"Text": ["secret"], "Id": 1}, Reason.NO_TEXT),
        ({}, Reason.NO_TEXT),
    ],
)
def test_a_refusal_gives_its_reason_and_none_of_the_payload(payload, reason):
    refused = refusal(payload)
    assert refused.reason == reason
    assert "secret" not in str(refused)


def test_any_shape_works_by_naming_its_fields():
    payload = {"key": {"n": 2**70}, "items": [{"a.b": "hi &amp;"}], "lang": "en", "created_at": 5}
    found = decode(payload, text_field="items.0.a.b", id_field="key.n")
    assert found == [Post("hi &amp;", str(2**70), 5, "en")]
    assert decode({"text": "hi", "id": 1, "uuid": "u"}, id_field="uuid") == [Post("hi", "u")]
    assert decode({"limit": {"track": 3}}, text_field="body") == []
    assert refusal({"text": "hi"}, text_field="body").reason == Reason.NO_TEXT


def test_a_setting_forces_text_or_json():
    assert texts(b"{not json", input_format="text") == ["{not json"]
    assert refusal(b"plain", input_format="json").reason == Reason.BAD_JSON


def test_each_post_keeps_its_own_source_on_one_line():
    def sources(payload):
        return [msgspec.json.encode(post.source) for post in decode(payload, keep_source=True)]

    assert sources(b'{"data":\n {"text": "a", "n": 1.50}}') == [b'{"data":{"text":"a","n":1.50}}']
    assert sources({"data": [{"text": "a"}, {"text": "b"}]}) == [b'{"text":"a"}', b'{"text":"b"}']
    assert sources(b"plain") == [b'"plain"']


@given(st.text(), st.booleans())
def test_any_text_survives_each_source(text, ascii_only):
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    for payload in ({"text": text}, {"id_str": "1", "text": escaped}, {"data": {"text": escaped}}):
        assert texts(json.dumps(payload, ensure_ascii=ascii_only).encode()) == [text]


def test_input_at_the_limits_is_read():
    longest = "é" * MAX_TEXT_CHARACTERS
    assert texts(longest.encode()) == texts({"text": longest}) == [longest]
    assert refusal(longest.encode() + b"!").reason == Reason.TOO_LONG
    assert texts(b'{"text": "a"}'.ljust(MAX_PAYLOAD_BYTES)) == ["a"]
    assert texts(b'{"text": "a", "b": ' + b"[" * 500 + b"]" * 500 + b"}") == ["a"]


UNDER_CAPS = """
import json, resource
resource.setrlimit(resource.RLIMIT_AS, (600 << 20, 600 << 20))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from streamner.formats.posts import MAX_PAYLOAD_BYTES as size, Decoder, Refused

retweet = {"text": "RT @a: ", "referenced_tweets": [{"type": "retweeted", "id": "1"}]}
page = {"data": [retweet] * 50_000, "includes": {"tweets": [{"id": "1", "text": "a" * 99_000}]}}
for payload in (
    b"a" * (size + 1),
    json.dumps(page).encode(),
    b'{"a":' + b"[" * (size - 5),
    b'{"data":' * 100 + b" " * (size // 2) + b"{}" + b"}" * 100,
    b'{"account": {}, "content": "' + b'<a <br \\\\"' * (size // 10) + b'"}',
    b'{"text": "' + b"\\\\ud83c" * (size // 7) + b'"}',
    b'{"data": [' + b"{}," * (size // 4) + b"{}]}",
):
    try:
        Decoder().decode(payload)
    except Refused as refusal:
        print(refusal.reason)
"""


def test_input_past_the_limits_is_refused_within_caps_on_memory_and_time():
    run = subprocess.run([sys.executable, "-c", UNDER_CAPS], capture_output=True, text=True)
    expected = ["too_large"] * 2 + ["too_deep"] * 2 + ["too_long"] * 2 + ["no_text"]
    assert run.stdout.split() == expected, run.stderr


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("twitter_v1_1/tweets.jsonl", 16),
        ("twitter_v2/flattened.jsonl", 5),
        ("twitter_v2/mentions_tweet.jsonl", 1),
        ("twitter_v2/tweets_compliance.jsonl", 0),
        ("bluesky_jetstream/golden_v1.jsonl", 1),
        ("bluesky_jetstream/posts.jsonl", 17),
    ],
)
def test_real_payloads_give_whole_posts(data, name, count):
    lines = (data / "wire" / name).read_bytes().splitlines()
    posts = [post for line in lines for post in decode(line)]
    assert len(posts) == count
    for post in posts:
        assert post.id
        assert post.created_at
        assert "&amp;" not in post.text
        assert not (post.text.startswith("RT @") and post.text.endswith("…"))


def test_half_a_surrogate_pair_is_mended_inside_a_streamed_event():
    status = json.dumps({"account": {}, "content": "cut \ud83c"})
    [post] = Decoder().decode(json.dumps({"event": "update", "payload": status}).encode())
    assert post.text == "cut \ufffd"
