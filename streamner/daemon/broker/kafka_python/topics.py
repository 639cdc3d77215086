"""What the brokers say of our topics: that they exist, that we may use them, and their limits."""

from collections.abc import Mapping
from contextlib import suppress

from kafka import KafkaAdminClient, errors
from kafka.admin import ConfigResource

from streamner.daemon.broker.contract import Operation
from streamner.daemon.broker.kafka_python.failures import own_errors
from streamner.errors import StreamnerError

DEFAULT_LIMIT = 1_048_588  # Kafka's own max.message.bytes


class Topics:
    def __init__(self, admin: KafkaAdminClient) -> None:
        self._admin = admin

    @own_errors()
    def partitions(self, needs: Mapping[str, Operation]) -> dict[str, int]:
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
        with suppress(errors.KafkaError, KeyError):
            resource = ConfigResource("topic", topic, ["max.message.bytes"])
            configs = self._admin.describe_configs([resource], config_filter="all")
            return int(configs["topic"][topic]["max.message.bytes"]["value"])
        return DEFAULT_LIMIT
