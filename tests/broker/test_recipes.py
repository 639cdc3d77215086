"""docs/recipes.md, run as it stands."""

import json
import shlex
import subprocess
import sys
import threading
from contextlib import contextmanager
from datetime import datetime
from urllib.parse import parse_qs, urlsplit

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from websockets.sync.server import serve

import streamner
from tests.deploy.tools import require
from tests.manual import commands, run

PAGE = "recipes.md"
FEED, TABLE = "Feed Bluesky into Kafka", "Keep a table in DuckDB"
START = 1_750_000_000_000_000


def event(number, author, key, text=None, hour=9):
    commit = {"operation": "delete", "collection": "app.bsky.feed.post", "rkey": key}
    if text:
        record = {"text": text, "langs": ["en"], "createdAt": f"2025-06-15T{hour:02}:30:00+02:00"}
        commit |= {"operation": "create", "record": {"$type": "app.bsky.feed.post", **record}}
    members = {"did": f"did:plc:{author}", "time_us": START + number, "kind": "commit"}
    return json.dumps(members | {"commit": commit}, separators=(",", ":"))


@contextmanager
def jetstream(events):
    """Its address, and the cursor of each connection. It pings, replays what it has, and closes."""
    cursors = []

    def replay(connection):
        cursor = int(parse_qs(urlsplit(connection.request.path).query).get("cursor", [0])[0])
        cursors.append(cursor)
        if connection.ping().wait(60):
            for line in events:
                if json.loads(line)["time_us"] >= cursor:
                    connection.send(line)

    with serve(replay, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}", cursors


def test_jetstream_reaches_kafka_unchanged_and_resumes(pipeline, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    require("jq", "kcat")
    texts = ["a tab\tand a\nbreak 🎉", "long " * 20_000, *["more"] * 18]
    everything = [event(n, f"author{n % 7}", str(n), text) for n, text in enumerate(texts)]
    events = everything[:12]
    with jetstream(events) as (address, cursors):
        places = {"BROKER": pipeline.kafka.address, "TWEETS": pipeline.input, "JETSTREAM": address}
        run(commands(PAGE, FEED), tmp_path, **places)
        events += everything[12:]
        run(commands(PAGE, FEED), tmp_path, **places)
    assert cursors[0] == 0
    assert START < cursors[1] < START + 12
    records = pipeline.read(pipeline.input)
    assert {record.value().decode() for record in records} == set(everything)
    assert all(record.key().decode() == json.loads(record.value())["did"] for record in records)


def test_the_table_has_each_post_once_and_none_that_is_deleted(pipeline, tmp_path):
    require("kcat")
    start, copy = commands(PAGE, TABLE)
    load, top_names = commands(PAGE, TABLE, "sql")
    options = shlex.split(start.replace("$BROKER", pipeline.kafka.address))[1:]
    daemon = pipeline.run(
        [sys.executable, "-m", "streamner", *options, *pipeline.flags(bootstrap_servers=None)]
    )
    sent = []

    def catch_up(*posts):
        sent.extend(posts)
        pipeline.send([{"key": post[0], "value": event(0, *post)} for post in posts])
        daemon.handled(len(sent))
        run([copy], tmp_path, BROKER=pipeline.kafka.address, TAGGED=pipeline.output)
        database.execute(load)
        return database.execute(top_names).fetchall()

    seven, eight = datetime(2025, 6, 15, 7), datetime(2025, 6, 15, 8)
    london, chicago = "Just landed in London", "Flying to Chicago tomorrow"
    with duckdb.connect(config={"file_search_path": str(tmp_path)}) as database:
        assert catch_up() == []
        assert catch_up(
            *[("ada", "1", london)] * 2,
            ("bob", "1", f"{london}\n{london}"),
            ("cy", "1", chicago),
            ("cy", "2", london, 10),
            ("di", "1"),
        ) == [(seven, "London", 2), (seven, "Chicago", 1), (eight, "London", 1)]
        assert catch_up(("ada", "1"), ("di", "1", london), ("cy", "2", chicago, 10)) == [
            (seven, "Chicago", 1),
            (seven, "London", 1),
            (eight, "Chicago", 1),
        ]
        assert database.execute("SELECT author, url FROM posts ORDER BY id").fetchone() == (
            "did:plc:bob",
            "https://bsky.app/profile/did:plc:bob/post/1",
        )


def test_the_backfill_keeps_long_ids_through_nulls_and_empty_files(tmp_path):
    texts = ["Just landed in London", None, "Adele flies to Chicago", "In Oslo", "nothing", None]
    ids = [2**62 + 1, 2, 2**62 + 3, None, 5, 6]
    posts = pa.table({"id": ids, "likes": [0] * 6, "text": texts})
    (tmp_path / "posts").mkdir()
    for number, part in enumerate([posts[:2], posts[2:4], posts[4:], posts[:0]]):
        pq.write_table(part, tmp_path / "posts" / f"{number}.parquet")
    [script] = commands(PAGE, "Backfill Parquet files on Dask", "python")
    (tmp_path / "backfill.py").write_text(script)
    subprocess.run([sys.executable, "backfill.py"], cwd=tmp_path, check=True, timeout=300)

    found = streamner.load().tag_batch(text or "" for text in texts)
    expected = [(ids[row], x.text, x.start) for row, each in enumerate(found) for x in each]
    rows = pq.read_table(tmp_path / "entities").to_pylist()
    assert [(row["id"], row["text"], row["start"]) for row in rows] == expected
    assert len(expected) >= 3
