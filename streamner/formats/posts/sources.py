"""Every source of posts: how it is recognised, and where its fields are.

A declaration applies if one of its `marks` is among the names of an object's members or a table's
columns, where "a+b" needs both, and if the text at each path in `when` is as it says. Each field
lists paths, of which the first that is not empty wins.
"""

import re
from collections.abc import Callable
from functools import partial
from operator import ne
from typing import NamedTuple

from streamner.formats.posts import markup
from streamner.formats.posts.picker import Conditions
from streamner.formats.posts.privacy import is_not_public, is_private

ALWAYS: Conditions = {}
OTHER_TIMES = (
    "createdAt created tweet_created datetime timestamp timestamp_ms "
    "{date}T{time}{timezone} {date}T{time} date time"
)


class Source(NamedTuple):
    marks: str
    text: str  # whole texts before cut ones
    id: str = "id"
    created_at: str = "created_at"
    lang: str = "lang"
    author: str = ""
    url: str = ""
    time: str = OTHER_TIMES  # if it has no `created_at`
    repost_of: str = ""
    reply_to: str = ""
    original: str = ""  # the text of a retweeted post, since a retweet's own is cut short
    when: Conditions = ALWAYS
    among_notices: bool = False  # what fails `when` is an event of its stream that holds no post
    platform: str | None = None
    clean: Callable[[str], str] | None = None
    link: Callable[[str, str | None], str | None] | None = None  # from the id and the author
    hides: Callable[[object], bool] = is_private  # is given each `VISIBILITY`

    def with_text_as_it_is(self) -> "Source":
        """For a text that the user names, which may be in another language than the post."""
        time = f"{self.created_at} {self.time}"
        return self._replace(
            created_at="created_at", time=time, lang="lang", original="", clean=None
        )


class Envelope(NamedTuple):
    """Its mark is the member that holds a post, an array or another envelope."""

    marks: str
    says: str = ""  # a further mark for what is inside
    when: Conditions = ALWAYS
    holds_text: bool = False  # a string in it may be a post's text


class Notice(NamedTuple):
    marks: str
    when: Conditions = ALWAYS
    deletes: str = ""  # the id of the post that is gone


VISIBILITY = "visibility reblog.visibility"
# The parser seeks each name onwards from the last that it found, so it is given these first, in the
# order that Jetstream and X send them.
BUSIEST = "did kind commit created_at id id_str text user retweeted_status lang"
# Members that an envelope adds to what it holds.
FROM_X, DELETED = "(from-x)", "(deleted)"
INCLUDED_POST, INCLUDED_AUTHOR = "(included-post)", "(included-author)"


def _under(heads: str, paths: str) -> str:
    return " ".join(f"{head}.{path}" for head in heads.split() for path in paths.split())


def _is_not(word: str) -> Callable[[str], object]:
    return partial(ne, word)


def _matches(pattern: str) -> Callable[[str], object]:
    return re.compile(pattern, re.DOTALL).fullmatch


def _link_to_x(identifier: str, author: str | None) -> str | None:
    is_handle = author and not author.isdigit() and f"_{author}".isidentifier()
    handle = author if is_handle else "i"  # from which X redirects
    return f"https://x.com/{handle}/status/{identifier}" if identifier.isdigit() else None


def _link_to_bluesky(uri: str, _: str | None) -> str | None:
    account, is_post, key = uri.removeprefix("at://").partition("/app.bsky.feed.post/")
    return f"https://bsky.app/profile/{account}/post/{key}" if is_post else None


PLAIN = Source(
    marks="",
    text="text",
    author="author author.username username user user.screen_name user.username screen_name "
    "author_id user_id",
    url="url link permalink",
    repost_of="repost_of",
    reply_to="reply_to",
)

# X, which was Twitter

LONG_TWEET = "note_post.text note_tweet.text extended_tweet.full_text"
TWEET_TEXT = f"{LONG_TWEET} full_text fullText rawContent text"
RETWEETED = (
    f"retweeted_status {INCLUDED_POST} referenced_tweets[retweeted] referenced_posts[retweeted] "
    "retweetedTweet retweetedStatus retweeted_tweet retweet"
)
# JSON may have these whole names too, if it has been through a table.
FLATTENED = f"{LONG_TWEET} user.screen_name " + _under(
    "retweeted_status", "id_str text full_text extended_tweet.full_text"
)
TWEET = Source(
    marks=f"id_str full_text fullText note_post note_tweet extended_tweet {FLATTENED} "
    "retweeted_status referenced_tweets referenced_posts edit_history_tweet_ids "
    "edit_history_post_ids public_metrics __twarc",
    text=TWEET_TEXT,
    id="id_str id",
    author=f"user.screen_name author.username {INCLUDED_AUTHOR}.username author.userName "
    "user.username user.screenName username screen_name user_screen_name from_user author_id "
    "user.id_str user_id",
    repost_of=_under(RETWEETED, "id_str id") + " retweet_status_id retweet_id",
    reply_to="in_reply_to_status_id_str in_reply_to_status_id referenced_tweets[replied_to].id "
    "referenced_posts[replied_to].id in_reply_to_tweet_id reply_to_status_id "
    "inReplyToTweetId inReplyToId replyToSID",
    original=_under(RETWEETED, TWEET_TEXT),
    platform="x",
    clean=markup.from_twitter,
    link=_link_to_x,
)
# snscrape and twscrape, Apify and twitterapi.io
SCRAPED_TWEET = TWEET._replace(
    marks="rawContent renderedContent retweetCount twitterUrl tweet_text tweet_id+content",
    text=f"{TWEET_TEXT} tweet_text content renderedContent",
    id="id_str id tweet_id tweetId",
    created_at="created_at createdAt date",
    lang="lang language",
    url="url link",
)
LINKED_TWEET = SCRAPED_TWEET._replace(
    marks="url+content", when={"url": _matches(r"https?://(\w+\.)?(twitter|x)\.com/\w+/status/.+")}
)
TWINT_TWEET = SCRAPED_TWEET._replace(
    marks="tweet", text=f"{TWEET_TEXT} tweet", when={"tweet": _matches(r'(?!\{").+')}
)
# What X's own site loads, as browser extensions and twikit save it.
WEB_TEXT = "note_tweet.note_tweet_results.result.text legacy.full_text"
WEB_TWEET = TWEET._replace(
    marks="rest_id+legacy",
    text=WEB_TEXT,
    id="rest_id",
    created_at="legacy.created_at",
    lang="legacy.lang",
    author=_under("core.user_results.result", "core.screen_name legacy.screen_name"),
    repost_of="legacy.retweeted_status_result.result.rest_id",
    reply_to="legacy.in_reply_to_status_id_str",
    original=_under("legacy.retweeted_status_result.result", WEB_TEXT),
)
OLD_TWEET = TWEET._replace(marks="user+created_at", when={"created_at": _matches(r".* \+0000 .*")})
ENCLOSED_TWEET = TWEET._replace(marks=FROM_X)
ARCHIVED_NOTE = TWEET._replace(
    marks="noteTweetId", text="core.text text", id="noteTweetId", created_at="createdAt", link=None
)
# Kafka Connect's client, Twitter4J, has already undone the escapes.
CONNECT_TWEET = Source(
    marks="Text",
    text="Text",
    id="Id",
    created_at="CreatedAt",
    lang="Lang",
    author="User.ScreenName",
    repost_of="RetweetedStatus.Id",
    reply_to="InReplyToStatusId",
    platform="x",
    link=_link_to_x,
)

# Bluesky

POST = "app.bsky.feed.post"
V1_URI = "at://{did}/" + POST + "/{commit.rkey}"
V2_URI = "at://{did}/" + POST + "/{rkey}"


def _bluesky(marks: str, record: str, uri: str, when: Conditions) -> Source:
    return Source(
        marks,
        text=_under(record, "text"),
        id=uri,
        created_at=_under(record, "createdAt created_at"),
        lang=_under(record, "langs"),
        author="author.handle author.did did",
        reply_to=_under(record, "reply.parent.uri"),
        when=when,
        platform="bluesky",
        link=_link_to_bluesky,
    )


JETSTREAM_V1 = _bluesky(
    "did+commit", "commit.record", V1_URI, {"commit.collection": POST}
)._replace(created_at="commit.record.createdAt", among_notices=True)
JETSTREAM_V2 = _bluesky("did+collection", "record", V2_URI, {"collection": POST})
POST_VIEW = _bluesky("uri", "record value", "uri", {"uri": _matches(f"at://[^/]+/{POST}/.+")})
FLAT_POST = POST_VIEW._replace(
    text="text",
    id="id uri",
    created_at="created_at",
    lang="lang langs",
    author="author author.handle did",
    reply_to="reply_to reply.parent.uri",
)

# Mastodon

STATUS = Source(
    marks="account+content+visibility account+content+spoiler_text",
    text="reblog.content content",
    lang="reblog.language language",
    author="account.acct account.username",
    url="url reblog.url uri",
    repost_of="reblog.id",
    reply_to="in_reply_to_id",
    platform="mastodon",
    clean=markup.from_html,
    hides=is_not_public,
)
TRIMMED_STATUS = STATUS._replace(marks="account+content")
# snscrape's has no HTML. Where there is a content warning, it puts the post in `spoilerText`.
SCRAPED_STATUS = Source(
    marks="_type",
    text="rawContent spoilerText text content renderedContent",
    created_at="date",
    author="user.account",
    url="url",
    when={"_type": "snscrape.modules.mastodon.Toot"},
    platform="mastodon",
)

# The first that finds a text reads the post.
IN_JSON = (
    SCRAPED_STATUS,
    *(SCRAPED_TWEET, TWINT_TWEET, TWEET, WEB_TWEET, OLD_TWEET, ARCHIVED_NOTE, STATUS),
    *(JETSTREAM_V1, JETSTREAM_V2, POST_VIEW, FLAT_POST),
    *(ENCLOSED_TWEET, PLAIN, LINKED_TWEET, TRIMMED_STATUS, CONNECT_TWEET),
)

NOT_A_STATUS = _matches(r"(?!(status\.)?update$).+")
NEW_ON_X = r"post\.(\w+\.)?create"
NO_POST_ON_X = r"(dm|chat|profile|follow|like|spaces|news)\..+"
# For JSON that has no text of its own, the first of these that applies.
AROUND_POSTS: tuple[Envelope | Notice, ...] = (
    Notice("did+commit", {"commit.collection": _is_not(POST)}),
    Notice("did+commit", {"commit.operation": "delete"}, deletes=V1_URI),
    Notice("did+collection", {"collection": _is_not(POST)}),
    Notice("did+collection", {"operation": "delete"}, deletes=V2_URI),
    Notice("did+kind", {"kind": _is_not("commit")}),
    Notice("$type", {"$type": _matches(r"network\.bsky\.jetstream\.\w+#(?!commit$).+")}),
    Notice("event+payload", {"event": "delete", "payload": _matches(r"\w+")}, deletes="payload"),
    Notice("event+payload", {"event": NOT_A_STATUS, "payload": _matches(".+")}),
    Notice("event+stream", {"event": NOT_A_STATUS}),
    Notice("event_type+payload", {"event_type": "post.delete"}, deletes="payload.id"),
    Notice("event_type+event_uuid", {"event_type": _matches(f"(?!{NEW_ON_X}$).+")}),
    Notice(f"event_type+{FROM_X}", {"event_type": _matches(NO_POST_ON_X)}),
    Envelope("data statuses tweet tweet_create_events", says=FROM_X),
    Envelope("payload", says=FROM_X, when={"event_type": _matches(NEW_ON_X)}),
    Envelope("payload", holds_text=True),
    Envelope("tweets noteTweet posts feed thread post records results"),
    Envelope("tweet_delete_events", says=DELETED),
    Notice(DELETED, deletes="status.id"),
    Notice("delete", deletes=_under("delete.status delete.tweet delete.post", "id_str id")),
    Notice("StatusId", deletes="StatusId"),
    Notice("id+action+reason", {"action": "delete"}, deletes="id"),
    Notice("id+action+reason for_user_id"),
    Notice("id+deleted", {"deleted": "true"}, deletes="id"),  # our own
)
# Any other JSON whose names are all among these: Twitter's stream notices, empty pages and errors.
OTHER_NOTICES = frozenset(
    {
        *("scrub_geo", "limit", "status_withheld", "user_withheld", "withheld"),
        *("drop", "undrop", "tweet_edit", "user_delete", "user_undelete", "user_protect"),
        *("user_unprotect", "user_suspend", "user_unsuspend", "user_profile_modification"),
        *("disconnect", "warning", "control", "friends", "friends_str"),
        *("meta", "errors", "__twarc"),
    }
)


def _in_table(source: Source, marks: str) -> Source:
    """A table is known to hold posts, so vaguer names will do for its columns."""
    return source._replace(
        marks=marks,
        text=f"{source.text} {TEXT_COLUMNS}",
        id=f"id_str {source.id} id tweet_id status_id",
        created_at=f"{source.created_at} created_at",
        lang=f"{source.lang} lang language",
    )


TEXT_COLUMNS = "full_text text tweet_text tweet content message body"
TWARC_COLUMNS = "__twarc.url " + _under("referenced_tweets", "retweeted.id replied_to.id quoted.id")
TWEET_COLUMNS = (
    "tweet tweet_text tweet_id tweet_url status_id+screen_name retweet_count favorite_count "
    "screen_name user_screen_name in_reply_to_user_id conversation_id+author_id"
)
IN_TABLES = (
    _in_table(STATUS, "content+account+visibility content+spoiler_text content+reblog"),
    _in_table(TWEET._replace(clean=markup.from_twarc_csv), TWARC_COLUMNS),
    _in_table(SCRAPED_STATUS, "_type"),
    _in_table(SCRAPED_STATUS._replace(when=ALWAYS), "spoilerText+mentionedUsers"),
    _in_table(SCRAPED_TWEET, "rawContent renderedContent twitterUrl"),
    _in_table(TWEET._replace(url="tweet_url status_url"), f"{TWEET.marks} {TWEET_COLUMNS}"),
    _in_table(TWEET._replace(url="url", when=LINKED_TWEET.when), "url"),
    _in_table(STATUS._replace(when={"content": _matches("<p>.*")}), "content+visibility"),
    _in_table(POST_VIEW, "uri+record"),
    _in_table(FLAT_POST, "uri"),
    _in_table(PLAIN._replace(text=""), ""),
)
