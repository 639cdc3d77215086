import logging
import re
from pathlib import Path

import prometheus_client
from hypothesis import given
from hypothesis import strategies as st

import streamner
from streamner.daemon.batch import OUTCOMES
from streamner.daemon.logs import LINES_A_MINUTE, RateLimit
from streamner.daemon.metrics import CONFIDENCES, MAX_TYPES, STAGES, Histogram, Metrics

REFERENCE = Path(__file__).parents[3] / "docs" / "metrics.md"


def test_the_reference_gives_every_metric_with_its_type_labels_and_help():
    metrics = Metrics()
    metrics.serving(streamner.load())
    metrics.lag.labels("tweets", 0)
    metrics.watched.labels("acme")
    exported = [
        (
            family.name + "_total" * (family.type == "counter"),
            family.type,
            ", ".join(f"`{label}`" for label in family.samples[0].labels if label != "le"),
            family.documentation,
        )
        for family in metrics.registry.collect()
        if not family.name.startswith("streamner_process_")
    ]
    text = REFERENCE.read_text()
    assert re.findall(r"(?m)^\| `(streamner_\w+)` \| (\w+) \| ?(.*?) \| (.*) \|$", text) == exported
    for value in filter(None, [*STAGES, *(part for outcome in OUTCOMES for part in outcome)]):
        assert f"`{value}`" in text


def test_the_number_of_type_labels_is_bounded():
    metrics = Metrics()
    metrics.serving(streamner.load(names={f"name{n}": f"type{n}" for n in range(2 * MAX_TYPES)}))
    assert len(metrics.entities.collect()[0].samples) == MAX_TYPES


@given(st.lists(st.lists(st.sampled_from(CONFIDENCES) | st.floats(0, 2))))
def test_batches_fill_the_same_buckets_as_the_librarys_histogram(batches):
    ours = Histogram("x", "", CONFIDENCES)
    theirs = prometheus_client.Histogram("x", "", buckets=CONFIDENCES, registry=None)
    for batch in batches:
        ours.observe(batch)
        for value in batch:
            theirs.observe(value)

    def counts(histogram):
        [family] = histogram.collect()
        return [sample for sample in family.samples if sample.name in ("x_bucket", "x_count")]

    assert counts(ours) == counts(theirs)


def test_each_kind_of_log_line_is_limited_and_the_dropped_are_counted():
    def line(event, second):
        return logging.makeLogRecord({"msg": {"event": event}, "created": second})

    limit = RateLimit()
    assert sum(limit.filter(line("flood", n / 10)) for n in range(500)) == LINES_A_MINUTE
    assert limit.filter(line("other", 55))
    assert limit.filter(later := line("flood", 61))
    assert later.suppressed == 500 - LINES_A_MINUTE
