"""What each source's declaration finds: the post, the fields to keep, and its deletion."""

import copy
import json
from datetime import UTC, datetime
from itertools import permutations
from unittest.mock import Mock

import msgspec
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamner.formats.posts import STANDARD_FIELDS, Decoder, Post, Reason, Refused, Wanted, reading
from streamner.formats.posts.values import in_utc
from tests.fuzz.targets import read_file

NOON = datetime(2024, 1, 31, 12, tzinfo=UTC)
ISO, OLD_STYLE = "2024-01-31T12:00:00.000Z", "Wed Jan 31 12:00:00 +0000 2024"
COLLECTION = "app.bsky.feed.post"
URI, PARENT = f"at://did:plc:a/{COLLECTION}/3k", f"at://did:plc:b/{COLLECTION}/2j"
RECORD = {"text": "a & b", "createdAt": ISO, "reply": {"parent": {"uri": PARENT}}}
COMMIT = {"operation": "create", "collection": COLLECTION, "rkey": "3k"}
DELETE = COMMIT | {"operation": "delete"}
VIEW = {"uri": URI, "author": {"did": "did:plc:a", "handle": "ann.example"}, "record": RECORD}
V1 = {"id_str": "7", "created_at": OLD_STYLE, "text": "a &amp; b", "user": {"screen_name": "ann"}}
V2 = {"id": "7", "created_at": ISO, "text": "a &amp; b", "author_id": "5"}
INCLUDES = {"users": [{"id": "5", "username": "ann"}], "posts": [{"id": "6", "text": "a"}]}
STATUS = {"id": "7", "created_at": ISO, "account": {"acct": "ann@example.org"}}
STATUS |= {"url": "https://example.org/@ann/7", "visibility": "public", "content": "<p>a &amp; b"}
TOOT = {"_type": "snscrape.modules.mastodon.Toot", "id": "7", "url": STATUS["url"], "date": ISO}
TOOT["user"] = {"account": "ann@example.org"}

ON_X = {"id": "7", "author": "ann", "url": "https://x.com/ann/status/7", "platform": "x"}
ON_BLUESKY = {"id": URI, "author": "did:plc:a", "platform": "bluesky", "reply_to": PARENT}
ON_BLUESKY["url"] = "https://bsky.app/profile/did:plc:a/post/3k"
ON_MASTODON = {"id": "7", "author": "ann@example.org", "url": STATUS["url"], "platform": "mastodon"}

SOURCES = {
    "v1.1": (V1 | {"in_reply_to_status_id": 6}, ON_X | {"reply_to": "6"}),
    "v1.1 retweet": (V1 | {"retweeted_status": {"id_str": "6"}}, ON_X | {"repost_of": "6"}),
    "v2 with no names": (
        {"data": V2 | {"referenced_tweets": [{"type": "replied_to", "id": "6"}]}},
        ON_X | {"author": "5", "url": "https://x.com/i/status/7", "reply_to": "6"},
    ),
    "v2 page": (
        {"data": [V2 | {"referenced_posts": [{"type": "retweeted", "id": "6"}]}]}
        | {"includes": INCLUDES},
        ON_X | {"repost_of": "6"},
    ),
    "Activity API": (
        {"data": {"event_type": "post.create", "payload": V2, "includes": INCLUDES}},
        ON_X,
    ),
    "X's site": (
        {"rest_id": "7", "legacy": {"full_text": "a…", "created_at": OLD_STYLE}}
        | {"note_tweet": {"note_tweet_results": {"result": {"text": "a &amp; b"}}}}
        | {"core": {"user_results": {"result": {"legacy": {"screen_name": "ann"}}}}},
        ON_X,
    ),
    "snscrape": (
        {"id": 7, "date": ISO, "rawContent": "a &amp; b", "user": {"username": "ann"}},
        ON_X,
    ),
    "older snscrape": (
        {"id": 7, "date": ISO, "content": "a &amp; b", "username": "ann", "url": ON_X["url"]},
        ON_X,
    ),
    "snscrape on Mastodon": (TOOT | {"text": "a & b", "spoilerText": None}, ON_MASTODON),
    "snscrape with a warning": (TOOT | {"text": "CW", "spoilerText": "a & b"}, ON_MASTODON),
    "snscrape with X's names": (TOOT | {"rawContent": "a & b"}, ON_MASTODON),
    "a data set": ({"tweet_id": 7, "date": ISO, "tweet_text": "a & b", "username": "ann"}, ON_X),
    "premium search": ({"results": [V1]}, ON_X),
    "twint": (
        {"id": 7, "created_at": "2024-01-31 12:00:00 UTC", "username": "ann", "tweet": "a & b"},
        ON_X,
    ),
    "Kafka Connect": (
        {"Id": 7, "Text": "a & b", "CreatedAt": 1706702400000, "InReplyToStatusId": -1}
        | {"User": {"ScreenName": "ann"}},
        ON_X,
    ),
    "Jetstream": ({"did": "did:plc:a", "commit": COMMIT | {"record": RECORD}}, ON_BLUESKY),
    "Jetstream v2": ({"payload": COMMIT | {"did": "did:plc:a", "record": RECORD}}, ON_BLUESKY),
    "Bluesky feed": ({"feed": [{"post": VIEW}]}, ON_BLUESKY | {"author": "ann.example"}),
    "Mastodon": (STATUS | {"in_reply_to_id": "6"}, ON_MASTODON | {"reply_to": "6"}),
    "Mastodon boost": (
        STATUS | {"content": "", "reblog": STATUS | {"id": "6"}},
        ON_MASTODON | {"repost_of": "6"},
    ),
    "plain": (
        {"id": 7, "text": "a & b", "user": "ann", "timestamp": 1706702400},
        {"id": "7", "author": "ann"},
    ),
}
EVERYTHING = Decoder("auto", Wanted(keep=STANDARD_FIELDS, deletions=True))
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "text"]), inner)
    ),
    max_leaves=4,
)


def decode(payload, decoder=EVERYTHING):
    return decoder.decode(payload if isinstance(payload, bytes) else json.dumps(payload).encode())


def kept(post):
    fields = zip(("id", *STANDARD_FIELDS), (post.id, *post.kept), strict=True)
    return {name: value for name, value in fields if value is not None}


@pytest.mark.parametrize("name", SOURCES)
def test_each_source_gives_the_standard_fields(name):
    payload, expected = SOURCES[name]
    [post] = decode(payload)
    assert (post.text, kept(post)) == ("a & b", expected | {"time": NOON})
    assert decode(payload, Decoder()) == [msgspec.structs.replace(post, kept=Post("").kept)]


@pytest.mark.parametrize("name", SOURCES)
def test_json_that_was_serialised_again_reads_the_same(name):
    payload = SOURCES[name][0]
    once, twice = json.dumps(payload), json.dumps(json.dumps(payload))
    for wrapped in once, twice, [once], {"payload": twice}:
        assert decode(wrapped) == decode(payload)


@pytest.mark.parametrize(
    "columns", [{"rawContent": "a"}, {"_type": None, "spoilerText": "a", "mentionedUsers": ""}]
)
def test_a_table_of_snscrapes_statuses_is_mastodons(columns):
    table = pd.json_normalize(TOOT | columns).dropna(axis=1).to_csv().encode()
    [post], *_ = read_file(table, "a.csv", keep=STANDARD_FIELDS)
    assert (post.text, kept(post)) == ("a", ON_MASTODON | {"time": NOON})


def test_a_like_is_settled_at_once_and_hides_no_text(monkeypatch):
    monkeypatch.setattr("streamner.formats.posts.json_reader.JsonReader._read_around", None)
    like = {"did": "did:plc:a", "commit": COMMIT | {"collection": "app.bsky.feed.like"}}
    assert decode(like) == []
    assert [post.text for post in decode(like | {"text": "a"})] == ["a"]


def test_members_in_any_order_share_one_reader(monkeypatch):
    monkeypatch.setattr(reading, "reader", reader := Mock(wraps=reading.reader))
    decoder = Decoder()
    posts = [decode(dict(members), decoder) for members in permutations(V1.items())]
    assert posts == [posts[0]] * 24
    assert reader.call_count == len({call.args[0].marks for call in reader.call_args_list})


UNNEEDED = ["user", "created_at", "lang", "id", "account", "includes", "referenced_tweets", "data"]
UNNEEDED += ["commit", "did", "reblog", "language", "event", "kind", "Id", "url", "in_reply_to_id"]
UNNEEDED += ["content", "spoiler_text", "tweet", "tweet_text"]


@given(st.dictionaries(st.sampled_from(UNNEEDED), JSON))
def test_a_field_of_any_type_leaves_a_tweets_text_and_id_alone(others):
    tweet = V1 | {"text": "a…", "extended_tweet": {"full_text": "a &amp; b"}}
    assert [(post.text, post.id) for post in decode(tweet | others)] == [("a & b", "7")]


@given(st.sampled_from(list(SOURCES)), JSON, st.data())
def test_any_value_anywhere_is_read_or_refused(name, value, data):
    place = payload = copy.deepcopy(SOURCES[name][0])
    while True:
        key = data.draw(st.sampled_from(list(place) if type(place) is dict else [0]))
        if type(place[key]) not in (dict, list) or data.draw(st.booleans()):
            break
        place = place[key]
    place[key] = value
    try:
        posts = decode(payload)
    except Refused:
        return
    for post in posts:
        assert type(post.text) is str
        assert {type(value) for value in kept(post).values()} <= {str, datetime}


@pytest.mark.parametrize(
    ("notice", "source"),
    [
        ({"delete": {"status": {"id": 7, "id_str": "7"}}}, "v1.1"),
        ({"data": {"delete": {"tweet": {"id": "7"}}}}, "v2 page"),
        ({"data": {"event_type": "post.delete", "payload": {"id": "7"}}}, "Activity API"),
        ({"for_user_id": "5", "tweet_delete_events": [{"status": {"id": "7"}}]}, "v1.1"),
        ({"id": "7", "action": "delete", "created_at": ISO, "reason": "deleted"}, "v2 page"),
        ({"schema": {}, "payload": {"StatusId": 7, "UserId": 5}}, "Kafka Connect"),
        ({"did": "did:plc:a", "commit": DELETE}, "Jetstream"),
        ({"payload": DELETE | {"did": "did:plc:a"}}, "Jetstream v2"),
        ({"stream": ["public"], "event": "delete", "payload": "7"}, "Mastodon"),
        ({"event": "delete", "payload": 7}, "Mastodon"),
        (b"event: delete\ndata: 7\n\n", "Mastodon"),
        ({"id": "7", "deleted": True}, "plain"),
    ],
)
def test_a_deletion_has_the_id_that_its_post_had(notice, source):
    [post], [deletion] = decode(SOURCES[source][0]), decode(notice)
    assert (deletion.id, deletion.deleted) == (post.id, True)
    assert decode(notice, Decoder()) == []


@pytest.mark.parametrize(
    "notice",
    [
        {"did": "did:plc:a", "commit": DELETE | {"collection": "app.bsky.feed.like"}},
        {"data": {"user_delete": {"user": {"id": "5"}}}},
        {"delete": {"favorite": {"tweet_id": 7}}},
        {"event": "announcement.delete", "payload": "7"},
        {"data": {"event_type": "dm.received", "payload": {"id": "7", "text": "a"}}},
    ],
)
def test_only_the_deletion_of_a_post_is_passed_on(notice):
    assert decode(notice) == []


def test_a_named_id_serves_the_post_and_its_deletion():
    decoder = Decoder("auto", Wanted("commit.record.text", "commit.rkey", deletions=True))
    payloads = SOURCES["Jetstream"][0], {"did": "did:plc:a", "commit": DELETE}
    assert [post.id for payload in payloads for post in decode(payload, decoder)] == ["3k", "3k"]


def test_any_path_is_kept_from_the_post_or_its_envelope():
    paths = ("metrics.likes", "metrics", "rules.0.tag", "absent.a", "it's {x}")
    tweet = b'{"text": "a", "metrics": {"likes": 0, "rate": 1.50}, "it\'s {x}": false}'
    [post] = decode(
        b'{"data": %s, "rules": [{"tag": "t"}]}' % tweet, Decoder("auto", Wanted(keep=paths))
    )
    assert json.loads(msgspec.json.encode(post.fields), parse_float=str) == {
        "metrics.likes": 0,
        "metrics": {"likes": 0, "rate": "1.50"},
        "rules.0.tag": "t",
        "it's {x}": False,
    }


@pytest.mark.parametrize(
    "written",
    [
        ISO,
        OLD_STYLE,
        "2024-01-31 13:00:00+01:00",
        "2024-01-31 13:00:00 +0100",
        "2024-01-31 12:00:00",
        "Wed Jan 31 04:00:00 PST 2024",
        "1706702400000",
        1706702400.0,
        1706702400000000,
    ],
)
def test_a_time_is_put_in_utc(written):
    assert in_utc(written) == NOON


@pytest.mark.parametrize(
    "written", ["01/02/2024", "2024-01-31 13:00:00 CET", "today", 20240131, 1e30]
)
def test_a_doubtful_time_is_left_out(written):
    assert in_utc(written) is None


@pytest.mark.parametrize(
    ("table", "text", "expected"),
    [
        (
            f"id,referenced_tweets.retweeted.id,author.username,created_at,text\n7,6,ann,{ISO},a&amp;\\nb",
            "a&\nb",
            ON_X | {"repost_of": "6", "time": NOON},
        ),
        (
            "Tweet ID,Screen Name,in_reply_to_status_id,full_text,text\n7,ann,NA,NA,a&amp;\\nb",
            "a&\\nb",
            ON_X,
        ),
        ("id,Author,text,body\n7,ann,,a&amp;\\nb", "a&amp;\\nb", {"id": "7", "author": "ann"}),
        (f"id,url,username,text\n7,{ON_X['url']},ann,a&amp;", "a&", ON_X),
        ("id,url,text\n7,a.org,a&amp;", "a&amp;", {"id": "7", "url": "a.org"}),
        ("id,full_text,text,username\n7,  ,a,ann", "a", ON_X),
        (
            "id,date,time,timezone,username,tweet\n7,2024-01-31,14:00:00,+0200,ann,a",
            "a",
            ON_X | {"time": NOON},
        ),
        (
            "id_str,username,retweet_id,in_reply_to_status_id,text\n7,ann,6.0,1.3e+18,a",
            "a",
            ON_X | {"repost_of": "6"},
        ),
        ("id,content,visibility\n7,<p>a,public", "a", {"id": "7", "platform": "mastodon"}),
        (
            f"id,account.acct,url,visibility,reblog.visibility,content\n7,ann@example.org,{STATUS['url']},public,NA,<p>a",
            "a",
            ON_MASTODON,
        ),
        (f"uri,did,reply_to,text\n{URI},did:plc:a,{PARENT},a&amp;", "a&amp;", ON_BLUESKY),
    ],
)
def test_a_tables_columns_show_its_source(table, text, expected):
    [post], problems = read_file(table.encode(), "a.csv", keep=STANDARD_FIELDS)
    assert (post.text, kept(post), problems) == (text, expected, {})


@pytest.mark.parametrize("separator", [None, ".", "_", "/"])
def test_a_tweet_reads_the_same_however_pandas_saves_it(separator):
    long = V1 | {"text": "it's a…", "extended_tweet": {"full_text": "it's a &amp; b"}}
    tweets = [long, V1, V1 | {"text": "RT @ann: it…", "retweeted_status": long}]
    frame = pd.json_normalize(tweets, sep=separator) if separator else pd.DataFrame(tweets)
    posts, _ = read_file(frame.to_csv().encode(), "a.csv", keep=("author",))
    assert [(post.text, kept(post)["author"]) for post in posts] == [
        (post.text, "ann") for post in decode(tweets)
    ]


def test_a_cell_may_hold_a_list_of_languages():
    [post], _ = read_file(f"uri,text,langs\n{URI},a,\"['ja', 'en']\"".encode(), "a.csv")
    assert (post.lang, post.other_langs) == ("ja", ("en",))


def test_a_cell_of_json_is_refused_with_a_remedy_that_works():
    table = pd.DataFrame({"tweet": [json.dumps(V2)]}).to_csv().encode()
    assert "COLUMN.text" in read_file(table, "a.csv")[1][2]
    assert read_file(table, "a.csv", text_field="tweet.text")[0][0].text == "a & b"


@pytest.mark.parametrize("name", ["message", "body", "content"])
def test_a_vague_name_does_not_make_json_a_post(name):
    with pytest.raises(Refused, match="set text_field"):
        decode({"id": 1, name: "Rate limit exceeded"})
    assert decode({name: "a"}, Decoder("auto", Wanted(name)))[0].text == "a"


@pytest.mark.parametrize(
    "printed",
    [
        repr(V1),
        repr([V1]),
        repr(("7", "a b")),
        repr("é's".encode()),
        "Status(_api=<API>, text='a')",
        "<Tweet id=7 text='a'>",
        repr((7, "it's")),
        "<tweepy.models.Status object at 0x7f>",
    ],
)
def test_a_printed_python_value_is_refused_by_name(printed):
    for payload in printed.encode(), {"payload": printed}:
        with pytest.raises(Refused) as raised:
            decode(payload)
        assert raised.value.reason == Reason.PYTHON_VALUE
    assert decode(printed.encode(), Decoder("text"))[0].text == printed


@pytest.mark.parametrize(
    "text",
    [
        ":)",
        "b'day in Paris",
        "event: tonight",
        "data: it's in",
        "('tis true)",
        "Oslo(ish)",
        "F(x=1) is easy :)",
        '"a" or "\\o/"',
    ],
)
def test_a_post_may_look_a_little_like_something_else(text):
    assert [post.text for post in decode(text.encode())] == [text]


def test_one_record_may_hold_several_events():
    events = f":)\nevent: update\ndata: {json.dumps(STATUS)}\n\nevent: delete\ndata: 7\n\n:thump\n"
    assert [(post.id, post.deleted) for post in decode(events.encode())] == [
        ("7", False),
        ("7", True),
    ]
