"""No route lets out the text of a followers-only or direct status."""

import json
from itertools import cycle, product

import msgspec
import pytest

from streamner.formats.posts import Refused, holds_private
from streamner.formats.posts.privacy import may_hold_private_avro
from streamner.messages.settings import TaggingSettings
from tests.fuzz.targets import read_file

PUBLIC = {"id": "1", "account": {"acct": "ann"}, "visibility": "public", "content": "<p>open</p>"}
SETTINGS = [{}, {"embed_source": True}, {"input_format": "text"}] + [
    {"text_field": path} for path in ("content", "reblog.content", "status.content", "payload")
]
PATHS = ("0", "reblog", "quote.quoted_status.content", "statuses", "payload", "last_status", "data")
SETTINGS += [{"keep": PATHS, "publish_deletions": True}, {"id_field": "quote"}]


def routes(visibility):
    status = PUBLIC | {"visibility": visibility, "content": "<p>secret</p>"}
    dumped = json.dumps(status)
    values = [
        status,
        status | {"text": "secret", "id": [1], "language": 5},
        PUBLIC | {"content": "", "reblog": status},
        PUBLIC | {"quote": {"quoted_status": status}},
        [PUBLIC, status],
        [status, {"no": "text"}],
        {"statuses": [status, PUBLIC]},
        {"type": "mention", "account": {}, "status": status},
        {"accounts": [], "last_status": status},
        {"schema": {}, "payload": status},
        *({"event": event, "payload": dumped} for event in ("update", "status.update")),
        {"event": "conversation", "payload": json.dumps({"last_status": status})},
        dumped,
        json.dumps(dumped),
        {"data": PUBLIC, "last_status": status},
        {"payload": "open", "last_status": status},
        {"payload": f"got {dumped}"},
    ]
    printed = [dumped[:-1], repr(status), repr(dumped.encode()), f"got {dumped} at 12"]
    events = [f"data: {dumped}", f"event: update\ndata: {dumped}\n\n"]
    events += [events[-1] * 2, f"event: notification\ndata: {json.dumps({'status': status})}"]
    return [payload.encode() for payload in (*map(json.dumps, values), *printed, *events)]


@pytest.mark.parametrize(
    ("visibility", "settings"),
    [
        *product(["direct", "local"], SETTINGS[:2]),
        *zip(cycle(["private", "direct", "list"]), SETTINGS[2:]),
    ],
    ids=str,
)
def test_no_payload_lets_one_out(visibility, settings):
    decoder = TaggingSettings(**settings).decoder()
    for payload in routes(visibility):
        assert holds_private(payload), "a dead letter would keep it"
        try:
            published = msgspec.json.encode(decoder.decode(payload))
        except Refused as refused:
            published = str(refused).encode()
        assert b"secret" not in published, payload
        for file_format in "lines", "json":
            in_file = read_file(payload, file_format=file_format, **settings)
            assert b"secret" not in msgspec.json.encode(in_file), payload


def test_only_a_status_is_held_back_for_an_audience_that_mastodon_lacks():
    assert not holds_private(b'{"text": "open", "visibility": "local"}')
    for visibility in "public", "Unlisted", "", None:
        assert not holds_private(json.dumps(PUBLIC | {"visibility": visibility}).encode())


def test_the_rest_of_an_array_is_read_and_a_setting_reads_all():
    payload = json.dumps([PUBLIC | {"visibility": "direct", "id": "2"}, PUBLIC]).encode()
    decoder = TaggingSettings().decoder()
    assert ([post.id for post in decoder.decode(payload)], decoder.private_seen) == (["1"], 1)
    assert len(TaggingSettings(include_private=True).decoder().decode(payload)) == 2


@pytest.mark.parametrize("indent", [0, 2, "\t"])
@pytest.mark.parametrize("settings", [{}, {"input_format": "text"}], ids=str)
def test_an_indented_status_after_a_one_line_record_stays_in(indent, settings):
    status = PUBLIC | {"visibility": "direct", "content": '<p>a "secret"</p>', "tags": []}
    indented = json.dumps(status, indent=indent).encode()
    posts, *_ = read_file(b'{"text": "open"}\n' + indented, **settings)
    assert "open" in posts[0].text
    assert b"secret" not in msgspec.json.encode(posts)
    [line] = [line for line in indented.splitlines() if b"secret" in line]
    assert holds_private(line), "a dead letter would keep it"
    with pytest.raises(Refused, match="a line of indented JSON"):
        TaggingSettings().decoder().decode(line)


def test_the_inside_of_an_indented_record_gives_no_posts():
    indented = json.dumps(PUBLIC | {"tags": [{"name": "a"}]}, indent=2).encode()
    posts, *_ = read_file(b'{"text": "open"}\n' + indented.removesuffix(b"}"))
    assert [post.text for post in posts] == ["open"]


@pytest.mark.parametrize("text", ['"Obama": "Yes we can"', ' "Hamlet": a review,'])
def test_a_post_that_quotes_is_no_line_of_json(text):
    assert [post.text for post in TaggingSettings().decoder().decode(text.encode())] == [text]


@pytest.mark.parametrize(
    ("body", "may_be_private"),
    [
        (b"\x12<p>Hi</p>\x06", True),  # an enum
        (b"\x12<p>Hi</p>\x0cpublic\x12<p>Ho</p>\x0cdirect", True),
        (b"\x12<p>Hi</p>\x10unlisted", False),
        (json.dumps(PUBLIC).encode(), False),
        (b"\x04Hi\x06", False),
    ],
)
def test_an_unreadable_status_must_show_that_it_is_public(body, may_be_private):
    assert may_hold_private_avro(b"\0\0\0\0\7" + body) == may_be_private


def test_a_post_may_talk_about_visibility():
    text = 'Set "visibility": "private" on the repository'
    assert [post.text for post in read_file(text.encode())[0]] == [text]


@pytest.mark.parametrize("column", ["visibility", "Reblog.Visibility", "status_visibility"])
def test_no_table_lets_one_out(column):
    table = f"content,{column}\nsecret,direct\nopen,unlisted\nsecret, Private\n".encode()
    assert [post.text for post in read_file(table, "a.csv")[0]] == ["open"]
    assert len(read_file(table, "a.csv", include_private=True)[0]) == 3


def test_a_table_of_statuses_is_known_in_a_pipe():
    table = b',id,"visibility",content\r\n0,1,direct,secret\r\n1,2,public,open\r\n'
    assert [post.text for post in read_file(table)[0]] == ["open"]
