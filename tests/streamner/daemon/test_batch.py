import json
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kafka.record.default_records import DefaultRecordBatchBuilder

from streamner.daemon.batch import DEAD_LETTERED, PRIVATE, PUBLISHED, Batch
from streamner.daemon.dead_letters import PREFIX, Diagnosis, dead_letter, original
from streamner.daemon.metrics import Metrics
from streamner.daemon.records import Limits, Outgoing
from streamner.messages.annotator import Annotator
from streamner.messages.settings import TaggingSettings

KEYS = st.none() | st.binary(max_size=300)
HEADER_NAMES = st.text(max_size=20).filter(lambda name: not name.startswith(PREFIX))
HEADERS = st.lists(st.tuples(HEADER_NAMES, st.binary(max_size=300)), max_size=3)
PAGES = st.lists(st.text(max_size=400), max_size=3).map(
    lambda texts: json.dumps({"data": [{"id": "1", "text": text} for text in texts]}).encode()
)
PAYLOADS = st.none() | st.binary(max_size=900) | st.text().map(str.encode) | PAGES
BARE = st.text(max_size=400).map(lambda text: json.dumps({"text": text}).encode())


def record(value, key=None, headers=(), offset=0):
    where = {"topic": "in", "partition": 3, "offset": offset, "timestamp": 5}
    return SimpleNamespace(value=value, key=key, headers=list(headers), **where)


@pytest.fixture(scope="module")
def annotator():
    return Annotator(TaggingSettings())


@given(payloads=st.lists(PAYLOADS | BARE) | st.lists(BARE), limit=st.integers(150, 1000))
def test_every_record_has_exactly_one_outcome(annotator, payloads, limit):
    records = [record(payload, b"%d" % n, offset=n) for n, payload in enumerate(payloads)]
    batch = Batch(records, Limits(output=limit, dead_letter=2000))
    batch.decode(annotator)
    batch.tag(annotator)
    batch.encode(keep_timestamps=False)

    published = [int(output.key) for output in batch.outputs]
    refused = [int(letter.key) for letter in batch.dead_letters]
    assert published == sorted(published)
    assert not set(published) & set(refused)
    assert batch.outcomes[PUBLISHED] == len(set(published))
    assert sum(n for (how, _), n in batch.outcomes.items() if how == DEAD_LETTERED) == len(refused)
    for number in set(range(len(records))) - {*published, *refused}:
        assert annotator.decode(payloads[number]) == []
    assert all(output.size <= limit for output in batch.outputs)
    assert [json.loads(o.value)["text"] for o in batch.outputs] == [m.text for m in batch.messages]


def test_a_private_status_is_counted_and_reaches_neither_topic(annotator):
    status = {"account": {}, "content": "secret", "visibility": "direct"}
    page = [status, {"text": "too long for the topic " * 50}]
    payloads = json.dumps(status), json.dumps([status, {}]), json.dumps(page), "{public"
    batch = Batch([record(p.encode()) for p in payloads], Limits(output=500, dead_letter=2000))
    batch.decode(annotator)
    batch.tag(annotator)
    batch.encode(keep_timestamps=False)

    assert (batch.outputs, batch.outcomes[PRIVATE]) == ([], 1)
    assert sorted(letter.value for letter in batch.dead_letters) == [b"", b"", b"{public"]
    is_cut = ["streamner.cut" in dict(letter.headers) for letter in batch.dead_letters]
    assert is_cut == [not letter.value for letter in batch.dead_letters], "replay would send them"


@given(st.binary(max_size=20_000), KEYS, HEADERS)
def test_a_size_is_never_below_kafkas_own_estimate(value, key, headers):
    estimate = DefaultRecordBatchBuilder.estimate_size_in_bytes(key, value, headers)
    assert estimate <= Outgoing(value, key, headers).size


@given(st.binary(max_size=2000), KEYS, HEADERS, st.integers(350, 1500))
def test_a_dead_letter_fits_and_is_whole_unless_it_says_otherwise(value, key, headers, limit):
    letter = dead_letter(record(value, key, headers, offset=9), "why", "because", limit)
    written = record(letter.value, letter.key, letter.headers)
    diagnosis = Diagnosis.of(written)

    assert letter.size <= limit
    assert (diagnosis.topic, diagnosis.partition, diagnosis.offset) == ("in", 3, 9)
    assert value.startswith(letter.value)
    if diagnosis.cut is None:
        assert original(written) == Outgoing(value, key, headers)
    else:
        assert diagnosis.cut == len(value)


def test_a_producer_cannot_forge_a_diagnosis():
    letter = dead_letter(record(b"x", headers=[("streamner.cut", b"1")]), "why", "because", 1000)
    assert Diagnosis.of(record(letter.value, headers=letter.headers)).cut is None


def test_a_deletion_follows_its_post_under_the_same_key():
    annotator = Annotator(TaggingSettings(publish_deletions=True))
    post, deletion = b'{"id_str": "7", "text": "a"}', b'{"delete": {"status": {"id": 7}}}'
    records = [record(post), record(b"no id"), record(deletion), record(deletion, b"theirs")]
    batch, metrics = Batch(records, Limits(output=500, dead_letter=2000)), Metrics()
    batch.decode(annotator)
    batch.tag(annotator)
    batch.encode(keep_timestamps=False)
    metrics.committed(batch)

    assert [output.key for output in batch.outputs] == [b"7", None, b"7", b"theirs"]
    assert batch.outputs[2].value == b'{"id":"7","deleted":true}'
    count = metrics.registry.get_sample_value
    assert (count("streamner_tweets_total"), count("streamner_deletions_total")) == (2, 2)
