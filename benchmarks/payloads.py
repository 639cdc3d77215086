"""Real payloads of each source, with other posts' texts and ids put into them."""

import html
import itertools
import json
import re

from offline.public import public_file

FIRST_ID = 1394735776701816833
ID, TEXT = "<the id>", "<the text>"
HASHTAG, LINK = re.compile(r"(?<!\S)#(\w+)"), re.compile(r"(?<!\S)(https?://)(\S+)")
AS_HASHTAG = (
    r'<a href="https://mastodon.example/tags/\1" class="mention hashtag" rel="tag">'
    r"#<span>\1</span></a>"
)
AS_LINK = (
    r'<a href="\1\2" target="_blank" rel="nofollow noopener" translate="no">'
    r'<span class="invisible">\1</span><span class="">\2</span><span class="invisible"></span></a>'
)


def smallest():
    return [{"id": ID, "text": TEXT, "created_at": "2021-05-18T19:24:00Z", "lang": "en"}]


def x_v1():
    for tweet in _lines("twitter_v1_1/tweets.jsonl"):
        whole = tweet.get("retweeted_status", tweet)
        whole = whole.get("extended_tweet", whole)
        whole["full_text" if "full_text" in whole else "text"] = TEXT
        yield tweet | {"id_str": ID}


def x_v2():
    for event in _lines("twitter_v2/streaming_output_with_error.jsonl"):
        del event["__twarc"]
        event["data"] |= {"id": ID, "text": TEXT}
        yield event


def jetstream():
    for event in _lines("bluesky_jetstream/posts.jsonl"):
        if event["commit"]["operation"] == "create":
            event["commit"]["rkey"] = ID
            event["commit"]["record"] |= {"text": TEXT, "langs": ["en"]}
            yield event


def mastodon():
    for status in json.loads(public_file("wire/mastodon/public_timeline.json").read_text()):
        yield status | {"id": ID, "content": TEXT, "language": "en"}


def _lines(name):
    """Less the last, if that was cut off."""
    lines = public_file(f"wire/{name}").read_text().split("\n")
    return [json.loads(line) for line in lines if line.endswith("}")]


def _as_x_writes(text):
    return html.escape(text, quote=False)


def _as_mastodon_writes(text):
    linked = LINK.sub(AS_LINK, HASHTAG.sub(AS_HASHTAG, html.escape(text).replace("#x27;", "#39;")))
    paragraphs = linked.split("\n\n")
    return "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs).replace("\n", "<br />")


# The samples, the markup of a text, and whether the JSON is ASCII.
SOURCES = {
    "Jetstream": (jetstream, str, False),
    "Mastodon": (mastodon, _as_mastodon_writes, False),
    "X v1.1": (x_v1, _as_x_writes, True),
    "X v2": (x_v2, _as_x_writes, True),
    "Smallest JSON": (smallest, str, False),
}


def records(source, texts):
    """A key and a value for each text. The source's samples take turns, and all say English."""
    samples, marked_up, is_ascii = SOURCES[source]
    encode = json.JSONEncoder(ensure_ascii=is_ascii, separators=(",", ":")).encode
    templates = itertools.cycle(map(encode, samples()))
    for number, text in enumerate(texts, FIRST_ID):
        payload = next(templates).replace(ID, str(number))
        yield {"key": str(number), "value": payload.replace(f'"{TEXT}"', encode(marked_up(text)))}
