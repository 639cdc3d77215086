"""Tweets from Twitter's API v1.1 and v2, an account archive, and Kafka Connect."""

import re
from collections.abc import Mapping

import msgspec

from streamner.formats.posts.post import Post
from streamner.formats.posts.shapes import Body, Payload, Shape

RETWEET_PREFIX = re.compile(r"RT @\w+: ")

Included = Mapping[str | None, Body]  # the tweets that an API v2 response adds, by id


def is_tweet(value: Payload) -> bool:
    """Whether it has a field that marks Twitter's own JSON, whose text is escaped."""
    return bool(
        value.id_str
        or value.full_text is not None
        or value.extended_tweet
        or value.retweeted_status
        or (value.user and " +0000 " in str(value.created_at))
        or value.note_tweet
        or value.referenced_tweets
        or value.edit_history_tweet_ids
        or value.public_metrics
        or value.twarc
    )


def read_tweet(tweet: Payload, included: Included) -> Post:
    text = _whole_text(tweet)
    original = tweet.retweeted_status
    for reference in tweet.referenced_tweets or ():
        if reference.type == "retweeted":
            original = included.get(reference.id, reference)  # twarc puts it in the reference
    # A retweet's own text is cut short, whatever `truncated` says.
    if original and (quoted := _whole_text(original)) and (prefix := RETWEET_PREFIX.match(text)):
        text = prefix[0] + quoted
    if "&" in text:
        # Twitter escapes only these three, so html.unescape would spoil a URL's "&copy=1".
        text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    identifier = tweet.id_str or (None if tweet.id is None else str(tweet.id))
    return Post(text, identifier, tweet.created_at, tweet.lang)


def _whole_text(tweet: Body) -> str:
    body = tweet.note_tweet or tweet.extended_tweet or tweet
    return body.full_text or body.text or tweet.full_text or tweet.text or ""


class ConnectStatus(Shape, rename="pascal"):
    text: str
    id: str | int | None = None
    created_at: str | int | None = None
    lang: str | None = None


_decode_connect = msgspec.json.Decoder(ConnectStatus).decode


def read_connect_status(raw: bytes) -> Post:
    """The connector's client, Twitter4J, has already undone the escapes."""
    status = _decode_connect(raw)
    identifier = None if status.id is None else str(status.id)
    return Post(status.text, identifier, status.created_at, status.lang)
