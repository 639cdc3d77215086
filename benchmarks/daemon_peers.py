"""What the daemon is compared with. Usage: NAME BROKER GROUP INPUT OUTPUT."""

import gc
import sys


def kafka_python_copy_loop(broker, group, source, target):
    """The limit for kafka-python: at least once, tuned, and doing nothing to the messages."""
    from kafka import KafkaConsumer, KafkaProducer

    shared = {"bootstrap_servers": broker, "metrics_enabled": False}
    # A partition's fetch fits one batch. With a second, each `send` would make a system call.
    producer = KafkaProducer(batch_size=1_040_000, linger_ms=500, **shared)
    consumer = KafkaConsumer(
        source,
        group_id=group,
        enable_auto_commit=False,
        auto_offset_reset="earliest",
        max_poll_records=20_000,
        max_partition_fetch_bytes=1_000_000,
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


def librdkafka_copy_loop(broker, group, source, target):
    """The same on librdkafka, which is the limit for any program in Python."""
    from confluent_kafka import Consumer, Producer

    shared, failures = {"bootstrap.servers": broker}, []
    producer = Producer(
        shared
        | {"enable.idempotence": True, "linger.ms": 500, "delivery.report.only.error": True}
        | {"on_delivery": lambda error, _: failures.append(error)}
    )
    consumer = Consumer(
        shared
        | {"group.id": group, "enable.auto.commit": False, "auto.offset.reset": "earliest"}
        # A longer queue would be filled before the measurement begins.
        | {"fetch.queue.backoff.ms": 5, "queued.min.messages": 5000}
    )
    consumer.subscribe([source])
    gc.freeze()
    gc.set_threshold(100_000)
    while True:
        if messages := consumer.consume(5000, 0.1):
            for message in messages:
                producer.produce(target, message.value(), message.key(), message.partition())
            producer.flush()
            assert not failures
            consumer.commit(asynchronous=False)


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
    if name.endswith("copy_loop"):
        globals()[name](*where)
    else:
        from benchmarks import peers

        quix_streams(getattr(peers, name)(), *where)
