import json

import pytest

from devkit.chaos import FAULTS, Audit, Chaos, audit, numbered


def test_each_kind_of_fault_is_survived(bare_pipeline, tmp_path, delivery):
    chaos = Chaos(bare_pipeline.create(partitions=4), tmp_path, delivery, seed=1)
    assert chaos.run(tweets=70_000, fault_count=len(FAULTS)).passes(delivery)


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
