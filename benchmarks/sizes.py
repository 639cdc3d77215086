"""Parts of the API at a usual size and at ten times that, in CPU time.

The cost of a unit should not grow with the size. Files and commands are in `command` and `offline`.
"""

import gc
import io
import json
import random
import string
import time
from functools import partial

import fastavro
import msgspec
import pandas as pd
import polars as pl
import pyarrow as pa
import spacy

import streamner
from benchmarks.texts import joined, recent_posts
from offline.public import public_file
from offline.tweets import read_tweets
from streamner.daemon.wire.avro import avro_encoder, avro_opener
from streamner.formats.posts import Decoder, Post
from streamner.messages.annotator import Annotator
from streamner.messages.settings import TaggingSettings

ROUNDS = 3  # the best of these is kept
POSTS = 50_000
BOLD = {ord(x): 0x1D5D4 + n for n, x in enumerate(string.ascii_uppercase + string.ascii_lowercase)}
EMOJI = ["🎉", "👍🏽", "🇳🇴", "👩‍👩‍👧", "❤️"]
DRESSES = {
    "Plain": lambda post: post,
    "Styled letters": lambda post: post.translate(BOLD),
    "Emoji after each word": lambda post: " ".join(x + EMOJI[len(x) % 5] for x in post.split()),
    "Only emoji": lambda post: "".join(EMOJI[ord(x) % 5] for x in post[::3]),
    "Only hashtags": lambda post: " ".join(f"#{x.title()}" for x in post.split()),
    "One hashtag": lambda post: "#" + "".join(filter(str.isalnum, post.title())),
}
AVRO_POST = {
    "type": "record",
    "name": "Post",
    "fields": [{"name": name, "type": ["null", "string"]} for name in ("id", "text", "lang")],
}

row = "{:<60}{:>10}{:>10}  {}".format


def table(heading, cases, target=""):
    """A case makes, for a scale of 1 or 10, a function, its inputs, and the units in them all."""
    costs = {(name, scale): [] for name in cases for scale in (1, 10)}
    for _ in range(ROUNDS):
        for (name, scale), runs in costs.items():
            function, inputs, units = cases[name](scale)
            started = time.process_time()
            for each in inputs:
                function(each)
            runs.append((time.process_time() - started) / units * 1e6)
    print("\n" + row(heading, "usual", "tenfold", target))
    for name in cases:
        print(row(name, *(f"{min(costs[name, scale]):,.2f}" for scale in (1, 10)), ""), flush=True)


def new_tagger(**options):
    tagger = streamner.load(**options)
    tagger.tag("Warming up in London")
    return tagger


def batches(posts, size):
    return [posts[first : first + size] for first in range(0, len(posts), size)]


def names(posts):
    files = public_file("names").glob("wikidata-*.txt")
    listed = sorted({name for name in read_tweets(files) if 8 <= len(name) <= 100})

    def tagging(usual, scale):
        own = dict.fromkeys(random.Random(0).sample(listed, usual * scale), "listed")
        return new_tagger(names=own or None).tag_batch, batches(posts, 1000), len(posts)

    cases = {"No names": partial(tagging, 0), "10,000 names": partial(tagging, 10_000)}
    table("Names, µs a post", cases, "Target: 100,000 cost at most 20% of the speed")


def tables(posts):
    """One text in fifty is null, or for `tag_batch` empty."""
    tagger, posts = new_tagger(), [x if n % 50 else None for n, x in enumerate(posts)]

    def case(tag, column, scale):
        return tag, list(map(column, batches(posts, 1000 * scale))), len(posts)

    columns = {"a list": list, "Arrow": pa.array, "pandas": pd.Series, "Polars": pl.Series}
    cases = {"tag_batch": partial(case, tagger.tag_batch, lambda texts: [x or "" for x in texts])}
    cases |= {f"tag_table of {k}": partial(case, tagger.tag_table, x) for k, x in columns.items()}
    table("Known words, 1,000 posts a call, µs a post", cases, "Target: tag_table is no slower")


def in_spacy(posts):
    blank, nlp = spacy.blank("en"), spacy.blank("en")
    nlp.add_pipe("streamner")

    def case(pipeline, usual, scale):
        return (
            lambda texts: sum(1 for _ in pipeline.pipe(texts)),
            [joined(posts, usual * scale)],
            len(posts),
        )

    cases = {
        f"{name}, {usual} to a document": partial(case, pipeline, usual)
        for usual in (1, 100)
        for name, pipeline in (("Its tokenizer alone", blank), ("With our component", nlp))
    }
    table("spaCy's nlp.pipe, µs a post", cases)


def dressed(posts):
    def case(dress, scale):
        texts = list(map(dress, joined(posts, scale)))
        return new_tagger().tag_batch, batches(texts, 1000), sum(map(len, texts)) / 100

    table(
        "Posts, and posts ten times as long, µs for 100 characters",
        {k: partial(case, x) for k, x in DRESSES.items()},
    )


def avro(posts):
    """The daemon's own steps before and after tagging, with no broker."""
    decode, annotator = Decoder().decode, Annotator(TaggingSettings())
    opened, schema = avro_opener(1, [json.dumps(AVRO_POST)]), fastavro.parse_schema(AVRO_POST)

    def as_avro(record):
        fastavro.schemaless_writer(body := io.BytesIO(), schema, record)
        return body.getvalue()

    def reading(write, read, scale):
        records = [{"id": "1", "text": text, "lang": "en"} for text in joined(posts, scale)]
        return read, list(map(write, records)), len(records)

    def writing(encode, scale):
        messages = annotator.annotate([Post(text, "1") for text in joined(posts, scale)])
        return encode, messages, len(messages)

    cases = {
        "JSON in": partial(reading, msgspec.json.encode, decode),
        "Avro in": partial(reading, as_avro, lambda body: decode(opened(body))),
        "JSON out": partial(writing, msgspec.json.encode),
        "Avro out": partial(writing, avro_encoder(1)),
    }
    table("Posts, and posts ten times as long, µs a message", cases)


def main():
    posts = recent_posts()
    gc.freeze()
    names(posts)
    tables(posts[:POSTS])
    dressed(posts[: POSTS // 2])
    in_spacy(posts[: POSTS // 10])
    avro(posts[:POSTS])


if __name__ == "__main__":
    main()
