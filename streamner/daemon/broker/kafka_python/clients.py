"""Opening and closing kafka-python's clients without leaving threads behind."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from kafka import KafkaConsumer, KafkaProducer, errors

from streamner.daemon.broker.kafka_python.failures import own_errors
from streamner.daemon.broker.kafka_python.security import logging_in
from streamner.daemon.broker.kafka_python.workarounds import Network, SendersNetwork, mend
from streamner.errors import UsageError

CLOSE_SECONDS = 2


class ConsumerClient(KafkaConsumer):  # type: ignore[misc]
    def __init__(self, **options: object) -> None:
        super().__init__(**options)
        mend(self)

    def positions(self) -> dict[Any, Any]:
        """`position` tells only one at a time, and may ask the brokers."""
        return dict(self._subscription.all_consumed_offsets())

    def close(self) -> None:
        super().close(autocommit=False, timeout_ms=CLOSE_SECONDS * 1000)


class ProducerClient(KafkaProducer):  # type: ignore[misc]
    def seconds_paused(self) -> float:
        network, brokers = self._sender._client, self._metadata.brokers()
        return max((network.throttle_delay(b.node_id) for b in brokers), default=0.0) / 1000

    def flush(self, timeout: float | None = None) -> None:
        """Only the futures tell what was written. An error here would also cut `close` short."""
        with suppress(errors.KafkaError):
            super().flush(timeout)

    def close(self, **_: object) -> None:
        """Abandon whatever is unconfirmed: it will be read and sent again."""
        super().close(timeout=0)


@contextmanager
def connect(kind: type[Any], options: dict[str, Any]) -> Iterator[Any]:
    known = {name: value for name, value in options.items() if name in kind.DEFAULT_CONFIG}
    networks = []

    def open_network(**config: object) -> object:
        networks.append((SendersNetwork if kind is ProducerClient else Network)(**config))
        return networks[0]

    try:
        with own_errors(), logging_in(options):
            client = kind(**known, kafka_client=open_network)
    except Exception as error:
        for network in networks:  # a constructor that fails leaves its I/O thread running
            network.close()
        if isinstance(error.__cause__ or error, errors.KafkaConfigurationError | ValueError):
            raise UsageError(f"The client settings do not fit together: {error}") from None
        raise
    try:
        yield client
    finally:
        with suppress(errors.KafkaError):
            client.close()
