import json
import math

import pytest

from devkit.chaos import DAEMON_FAULTS, FAULTS, Audit, Chaos, audit, draw_faults, numbered, report
from devkit.stalls import Post, Stall, stall_of


@pytest.mark.parametrize(
    ("client_library", "delivery"),
    [("kafka-python", "exactly-once"), ("librdkafka", "at-least-once")],
)
def test_each_kind_of_fault_on_one_broker_is_survived(bare_pipeline, tmp_path, delivery):
    kinds = [*DAEMON_FAULTS, "kill a leader"]
    chaos = Chaos(bare_pipeline.create(partitions=4), tmp_path, seed=1, delivery=delivery)
    assert chaos.run(20_000, draw_faults(kinds, len(kinds), seed=1)).passes(delivery)

    assert set(chaos.stalls) == set(kinds)
    [outage] = chaos.stalls["kill a leader"]
    assert outage.longest > outage.after_recovery > 0


def test_every_fault_is_drawn_and_can_be_injected():
    faults = draw_faults(list(FAULTS), 20, seed=1)
    assert (len(faults), set(faults)) == (20, set(FAULTS))
    assert all(hasattr(Chaos, "_" + fault.replace(" ", "_")) for fault in faults)


@pytest.mark.parametrize(
    ("offered", "stored", "arrived", "expected"),
    [
        pytest.param(1, 1, 4, Stall(3, 3), id="only the daemon waits"),
        pytest.param(10, 20, 22, Stall(12, 2), id="the cluster is down, then the daemon waits"),
        pytest.param(10, 27, 28, Stall(11, 1), id="the feeder is late"),
        pytest.param(3, 3, 21, Stall(18, 7), id="an outage comes in the middle of a stall"),
    ],
)
def test_a_daemon_is_charged_only_while_it_could_have_worked(offered, stored, arrived, expected):
    serving = [(0, 10), (20, math.inf)]
    assert stall_of([Post(b"key", offered, stored, arrived)], serving) == expected


def test_the_report_has_the_worst_of_each_kind_and_recovery_only_for_brokers():
    stalls = {"kill a leader": [Stall(12, 1), Stall(10, 3)], "reload": [Stall(0.5, 0.5)]}
    lines = [" ".join(line.split()) for line in report(stalls)]
    assert lines[1:] == ["reload 1 0.5 s", "kill a leader 2 12.0 s 3.0 s"]


@pytest.mark.parametrize(
    ("faults", "delivery", "expected"),
    [
        ("crash", "at-least-once", Audit(missing=0, repeated=50, out_of_order=0)),
        ("crash", "exactly-once", Audit(missing=0, repeated=0, out_of_order=0)),
        ("crash,commit-first", "at-least-once", Audit(missing=50, repeated=0, out_of_order=0)),
    ],
)
def test_a_crash_mid_batch_loses_tweets_only_if_the_commit_is_moved_before_the_send(
    bare_pipeline, faults, delivery, expected
):
    pipeline = bare_pipeline.create(partitions=1)
    pipeline.send(map(numbered, range(500)))
    settings = {
        "delivery": delivery,
        "transactional_id": pipeline.group,
        "batch_size": 100,
        "client": "group_instance_id=one",  # so that the successor need not wait for a timeout
    }
    assert pipeline.serve(("-m", "devkit.sabotaged", faults), **settings).exit_status() == -9
    pipeline.serve(**settings).handled(500 - pipeline.committed())

    assert audit(pipeline, 500) == expected
    assert expected.passes(delivery) == ("commit-first" not in faults)


def test_the_audit_sees_disorder_and_missing_dead_letters(pipeline):
    outputs = [{"key": "k", "value": json.dumps({"id": n})} for n in (0, 2, 1, 2)]
    pipeline.send(outputs, pipeline.output)
    assert audit(pipeline, tweets=3, junk=1) == Audit(missing=1, repeated=1, out_of_order=1)
    assert audit(pipeline, tweets=2, trickled=[2, 7, 8]).missing == 2
