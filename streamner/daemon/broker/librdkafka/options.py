"""What each client is told: our tuning, then the user's settings, then the guarantee."""

import logging
import re
from typing import Any

import confluent_kafka

from streamner.daemon.broker import timings
from streamner.daemon.broker.contract import POLL_BYTES, Sizes
from streamner.daemon.broker.librdkafka.security import security_options
from streamner.daemon.records import MAX_RECORD_BYTES
from streamner.daemon.settings import Settings
from streamner.errors import UsageError

TUNING = {
    "api.version.request.timeout.ms": 1_000,  # a frozen broker accepts connections, and no more
    "client.id": "streamner",
    "coordinator.query.interval.ms": timings.METADATA_AGE,
    "heartbeat.interval.ms": timings.HEARTBEAT_INTERVAL,
    "max.poll.interval.ms": timings.MAX_POLL_INTERVAL,
    "metadata.max.age.ms": 900_000,
    "reconnect.backoff.max.ms": timings.LONGEST_RECONNECT_BACKOFF,
    "retry.backoff.max.ms": 10 * timings.RETRY_BACKOFF,
    "retry.backoff.ms": timings.RETRY_BACKOFF,
    "session.timeout.ms": timings.SESSION_TIMEOUT,
    "socket.connection.setup.timeout.ms": 5_000,
    "socket.timeout.ms": 4_000,  # until then, it may ask no other broker about a frozen one
    "topic.metadata.refresh.interval.ms": timings.METADATA_AGE,
    "transaction.timeout.ms": timings.TRANSACTION_TIMEOUT,
}
# librdkafka inflates a whole fetch at once, and counts only values in its queue. So only small
# fetches and a short queue bound its memory. A broker sends at least one batch, however large.
CONSUMER_TUNING = {
    "fetch.max.bytes": 8 << 10,
    "fetch.queue.backoff.ms": 1,
    "queued.max.messages.kbytes": POLL_BYTES >> 10,
    "queued.min.messages": 32,
    "receive.message.max.bytes": MAX_RECORD_BYTES,
    "fetch.error.backoff.ms": 100,
}
PRODUCER_TUNING = {
    "batch.num.messages": 100_000,
    "batch.size": 1_000_000,
    "linger.ms": 500,  # each batch ends with a flush, so nothing waits this long
    "message.timeout.ms": 0,  # the daemon decides when to give up
    "queue.buffering.max.messages": 0,
}
GUARANTEE = {
    "acks": -1,
    "allow.auto.create.topics": False,
    "auto.offset.reset": "error",  # a silent reset would hide records lost to retention
    "check.crcs": True,
    "enable.auto.commit": False,
    "enable.auto.offset.store": False,
    "enable.idempotence": True,
    "enable.partition.eof": True,
    "isolation.level": "read_committed",
    "retries": 2**31 - 1,
}
# Under each name that librdkafka knows them by.
UNSAFE = {*GUARANTEE, "auto.commit.enable", "request.required.acks", "message.send.max.retries"}
NOT_PASSED = re.compile(
    r"(enable\.)?(ssl|sasl)\..*|security\.protocol|bootstrap\.servers|metadata\.broker\.list"
    r"|group\.(id|protocol.*)|transactional\.id|partition.*|.*\.cb|on\.(commit|delivery)|logger"
    r"|delivery\.report.*|plugin\..*|test\..*|debug|default\.topic\..*"
    r"|queue\.buffering\.max\.(messages|kbytes)|(message|delivery)\.timeout\.ms"
)
# kafka-python's names work too, where they differ by more than their underscores.
SYNONYMS = {"max.request.size": "message.max.bytes", "fetch.max.wait.ms": "fetch.wait.max.ms"}

LOG = logging.getLogger("librdkafka")
# One table serves both clients, and each would warn of the other's settings.
LOG.addFilter(lambda record: not record.getMessage().startswith("CONFWARN"))


def connection_options(settings: Settings) -> dict[str, Any]:
    """Without these, a client contacts nobody."""
    return {"bootstrap.servers": ",".join(settings.bootstrap_servers), **security_options(settings)}


def consumer_options(settings: Settings) -> dict[str, Any]:
    options = _options(settings, CONSUMER_TUNING)
    options["group.id"] = settings.group_id
    options["message.max.bytes"] = 1000  # no fetch may be smaller than this
    fetched = int(options["fetch.max.bytes"]) + (1 << 20)
    options["receive.message.max.bytes"] = max(int(options["receive.message.max.bytes"]), fetched)
    return options


def producer_options(settings: Settings, largest: Sizes) -> dict[str, Any]:
    options = _options(
        settings, PRODUCER_TUNING | {"message.max.bytes": max(1 << 20, largest.record)}
    )
    options["batch.size"] = min(int(options["batch.size"]), largest.batch)
    return options


def transactional_options(
    settings: Settings, largest: Sizes, transactional_id: str, least_timeout: float = 0
) -> dict[str, Any]:
    """librdkafka lets no timeout be longer than the transaction's."""
    options = producer_options(settings, largest) | {"transactional.id": transactional_id}
    longest = max(int(options["transaction.timeout.ms"]), int(least_timeout * 1000))
    options["transaction.timeout.ms"] = options["message.timeout.ms"] = longest
    options["socket.timeout.ms"] = min(int(options["socket.timeout.ms"]), longest)
    return options


def users_options(settings: Settings) -> dict[str, Any]:
    return {_passed_through(name): value for name, value in settings.client.items()}


def check_options(settings: Settings) -> None:
    """librdkafka itself checks each setting, and then that they fit together."""
    sizes, quiet = Sizes(1 << 20, 1 << 20), {"log_level": 0}
    try:
        confluent_kafka.Producer(users_options(settings) | quiet)
        confluent_kafka.Consumer(consumer_options(settings) | quiet).close()
        confluent_kafka.Producer(producer_options(settings, sizes) | quiet)
        if settings.delivery == "exactly-once":
            confluent_kafka.Producer(transactional_options(settings, sizes, "any") | quiet)
    except confluent_kafka.KafkaException as error:
        raise wrong_settings(error) from None


def wrong_settings(error: confluent_kafka.KafkaException) -> UsageError:
    return UsageError(f"librdkafka refuses the client settings: {error.args[0].str().rstrip('.')}.")


def _options(settings: Settings, tuning: dict[str, Any]) -> dict[str, Any]:
    return {"logger": LOG, **TUNING, **tuning, **users_options(settings), **GUARANTEE}


def _passed_through(given: str) -> str:
    name = given.replace("_", ".")
    bare = name.removeprefix("topic.")  # which librdkafka allows before a topic's settings
    if bare in UNSAFE:
        raise UsageError(f"The client setting {given} could break delivery guarantees: remove it.")
    if NOT_PASSED.fullmatch(name) or NOT_PASSED.fullmatch(bare):
        raise UsageError(f"streamner itself sets the client's {given}: see `streamner serve -h`.")
    return SYNONYMS.get(name, name)
