"""X's API v2 puts retweeted posts and authors beside the posts, under `includes`."""

from streamner.formats.posts.paths import Members, look_up
from streamner.formats.posts.sources import INCLUDED_AUTHOR, INCLUDED_POST, TWEET_TEXT

Included = dict[tuple[bool, str], Members]  # by whether it is a user, and its id

POST_PATHS = [
    f"includes.{kind}.{path}"
    for kind in ("tweets", "posts")
    for path in ("id", *TWEET_TEXT.split())
]
USER_PATHS = ["includes.users.id", "includes.users.username"]
RETWEETED_PATHS = ["referenced_tweets[retweeted].id", "referenced_posts[retweeted].id"]


def included_in(envelope: Members) -> Included:
    includes = envelope["includes"]
    return {
        (kind == "users", item["id"]): item
        for kind, items in (includes.items() if type(includes) is dict else ())
        if type(items) is list and kind in ("users", "tweets", "posts")
        for item in items
        if type(item) is dict and type(item.get("id")) is str
    }


def add_to(tweet: Members, included: Included) -> None:
    """Give the tweet what it refers to, as two more members."""
    references = tweet.get("referenced_tweets") or tweet.get("referenced_posts")
    if references and type(identifier := look_up(references, "retweeted.id")) is str:
        tweet[INCLUDED_POST] = included.get((False, identifier))
    if type(author := tweet.get("author_id")) is str:
        tweet[INCLUDED_AUTHOR] = included.get((True, author))
