"""What the brokers say of our topics: that they exist, that we may use them, and their limits."""

import time
from collections.abc import Mapping

from kafka import KafkaAdminClient, errors
from kafka.admin import ConfigResource, MemberToRemove
from kafka.protocol.producer import InitProducerIdRequest

from streamner.daemon.broker.contract import ForbiddenError, MissingTopicError, Operation, Topic
from streamner.daemon.broker.kafka_python.failures import own_errors

DEFAULT_LIMIT = 1_048_588  # Kafka's own max.message.bytes
DEFAULT_RETENTION_MINUTES = 7 * 24 * 60


class Topics:
    def __init__(self, admin: KafkaAdminClient) -> None:
        self._admin = admin
        self._cluster = admin._manager.cluster

    @own_errors()
    def describe(self, needs: Mapping[str, Operation]) -> dict[str, Topic]:
        found = {}
        for topic in self._admin.describe_topics(list(needs)):
            name, error = topic["name"], errors.for_code(topic["error_code"])
            if error is errors.UnknownTopicOrPartitionError:
                raise MissingTopicError(f"Topic {name} does not exist: create it, or name another.")
            allowed = topic.get("authorized_operations") or needs.values()  # old brokers don't say
            if error is errors.TopicAuthorizationFailedError or needs[name] not in allowed:
                raise ForbiddenError(f"Not authorised for topic {name}: grant {needs[name]} on it.")
            if error is not errors.NoError:
                raise error(name)
            own_id = topic.get("topic_id")
            identity = f"{self._cluster.cluster_id}/{own_id}" if own_id else ""
            found[name] = Topic(len(topic["partitions"]), identity)
        return {name: found[name] for name in needs}

    def size_limit(self, topic: str) -> int:
        return self._setting("topic", topic, "max.message.bytes") or DEFAULT_LIMIT

    def offsets_retention(self) -> float:
        broker = str(self._cluster.brokers()[0].node_id)
        minutes = self._setting("broker", broker, "offsets.retention.minutes")
        return 60 * (minutes or DEFAULT_RETENTION_MINUTES)

    @own_errors()
    def evict(self, group: str, member_id: str) -> None:
        self._forget_coordinators()
        self._admin.remove_group_members(group, [MemberToRemove(member_id)])

    @own_errors()
    def abort_expired(self, id_prefix: str, topic: str) -> None:
        self._forget_coordinators()
        listed = self._admin.list_transactions(state_filters=["Ongoing"]).values()
        ids = [each.transactional_id for on_broker in listed for each in on_broker]
        for name, found in self._admin.describe_transactions(ids).items():
            is_ours = name.startswith(id_prefix) or any(
                topic == p.topic for p in found.topic_partitions
            )
            expiry = (found.transaction_start_time_ms + found.transaction_timeout_ms) / 1000
            if is_ours and found.state == "Ongoing" and expiry < time.time():
                taking_the_id = InitProducerIdRequest(
                    transactional_id=name,
                    transaction_timeout_ms=found.transaction_timeout_ms,
                    max_version=4,
                )
                manager = self._admin._manager
                manager.run(manager.send, taking_the_id, found.coordinator_id)

    def _forget_coordinators(self) -> None:
        """The admin client would never look for one again."""
        self._cluster._coordinators.clear()

    @own_errors()
    def _setting(self, kind: str, name: str, setting: str) -> int | None:
        """None if the brokers will not say. Some hang up on such a question."""
        try:
            resource = ConfigResource(kind, name, [setting])
            configs = self._admin.describe_configs([resource], config_filter="all")
            return int(configs[kind][name][setting]["value"])
        except (errors.RequestTimedOutError, errors.KafkaTimeoutError):
            raise
        except (errors.KafkaError, KeyError):
            return None
