"""The one place that chooses a client library."""

from streamner.daemon.broker.contract import Broker
from streamner.daemon.broker.kafka_python.broker import KafkaPython
from streamner.daemon.settings import Settings


def broker_for(settings: Settings) -> Broker:
    """Contacts nobody, but raises `UsageError` for client or security settings that are wrong."""
    return KafkaPython(settings)
