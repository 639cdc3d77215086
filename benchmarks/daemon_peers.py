"""What the daemon is compared with. Usage: NAME BROKER GROUP INPUT OUTPUT."""

import gc
import sys


def copy_loop(broker, group, source, target):
    """The limit for kafka-python: at least once, tuned, and doing nothing to the messages."""
    from kafka import KafkaConsumer, KafkaProducer

    shared = {"bootstrap_servers": broker, "metrics_enabled": False}
    producer = KafkaProducer(batch_size=512 << 10, linger_ms=500, **shared)
    consumer = KafkaConsumer(
        source,
        group_id=group,
        enable_auto_commit=False,
        auto_offset_reset="earliest",
        max_poll_records=10_000,
        max_partition_fetch_bytes=4 << 20,
        fetch_max_bytes=8 << 20,
        **shared,
    )
    gc.freeze()
    gc.set_threshold(100_000)
    while True:
        futures = [
            producer.send(target, record.value, record.key, partition=record.partition)
            for records in consumer.poll(10_000).values()
            for record in records
        ]
        if futures:
            producer.flush()
            assert all(future.succeeded() for future in futures)
            consumer.commit()


def quix_streams(tagger, broker, group, source, target):
    """As its documentation has it: a function applied to each message."""
    from quixstreams import Application

    def annotate(post):
        return {"id": post["id"], "text": post["text"], "entities": tagger([post["text"]])[0]}

    app = Application(
        broker,
        consumer_group=group,
        auto_offset_reset="earliest",
        commit_interval=0.5,
        loglevel=None,
    )
    app.dataframe(app.topic(source)).apply(annotate).to_topic(app.topic(target))
    app.run()


if __name__ == "__main__":
    name, *where = sys.argv[1:]
    if name == "copy_loop":
        copy_loop(*where)
    else:
        from benchmarks import peers

        quix_streams(getattr(peers, name)(), *where)
