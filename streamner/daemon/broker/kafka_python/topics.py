"""What the brokers say of our topics: that they exist, that we may use them, and their limits."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from kafka import KafkaAdminClient, errors
from kafka.admin import ConfigResource

from streamner.daemon.broker.clients import connect
from streamner.daemon.settings import Settings
from streamner.errors import StreamnerError

DEFAULT_LIMIT = 1_048_588  # Kafka's own max.message.bytes


class Topics:
    def __init__(self, admin: KafkaAdminClient, settings: Settings) -> None:
        self._admin = admin
        self._settings = settings

    def check(self) -> dict[str, int]:
        """The number of partitions of each of the daemon's topics, provided that it may use all."""
        needs = dict.fromkeys(self._settings.input_topic, "READ")
        return self.partitions(needs | dict.fromkeys(self._settings.written_topics, "WRITE"))

    def partitions(self, needs: dict[str, str]) -> dict[str, int]:
        """Takes the operation that each topic must allow."""
        counts = dict.fromkeys(needs, 0)
        for topic in self._admin.describe_topics(list(needs)):
            name, error = topic["name"], errors.for_code(topic["error_code"])
            if error is errors.UnknownTopicOrPartitionError:
                raise StreamnerError(f"Topic {name} does not exist: create it, or name another.")
            allowed = topic.get("authorized_operations") or needs.values()  # old brokers don't say
            if error is errors.TopicAuthorizationFailedError or needs[name] not in allowed:
                raise StreamnerError(f"Not authorised for topic {name}: grant {needs[name]} on it.")
            if error is not errors.NoError:
                raise error(name)
            counts[name] = len(topic["partitions"])
        return counts

    def size_limit(self, topic: str) -> int:
        """The largest record that a topic takes; Kafka's default, if we may not ask."""
        with suppress(errors.KafkaError, KeyError):
            resource = ConfigResource("topic", topic, ["max.message.bytes"])
            configs = self._admin.describe_configs([resource], config_filter="all")
            return int(configs["topic"][topic]["max.message.bytes"]["value"])
        return DEFAULT_LIMIT


@contextmanager
def open_topics(settings: Settings, options: dict[str, Any]) -> Iterator[Topics]:
    # The loop itself asks these questions, so one silent broker must not hold it up for long.
    with connect(
        KafkaAdminClient, options, request_timeout_ms=options["bootstrap_timeout_ms"]
    ) as admin:
        yield Topics(admin, settings)
