"""The one place that chooses a client library."""

import importlib.util

import msgspec

from streamner.daemon.broker.contract import Broker
from streamner.daemon.broker.kafka_python.broker import KafkaPython
from streamner.daemon.settings import Settings
from streamner.errors import UsageError


def broker_for(settings: Settings) -> Broker:
    """Contacts nobody, but raises `UsageError` for client or security settings that are wrong."""
    if settings.client_library == "kafka-python":
        return KafkaPython(settings)
    if not importlib.util.find_spec("confluent_kafka"):
        raise UsageError("librdkafka is not installed: pip install 'streamner[librdkafka]'.")
    from streamner.daemon.broker.librdkafka.broker import Librdkafka

    return Librdkafka(settings, helper=KafkaPython(msgspec.structs.replace(settings, client={})))
