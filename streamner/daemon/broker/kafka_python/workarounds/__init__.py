"""Faults of kafka-python, each mended by a subclass in a file of its own.

Each has a test that shows the fault in the bare library, and so fails once upstream has mended it.
"""

from typing import Any

from kafka import KafkaConsumer
from kafka.net.compat import KafkaNetClient
from kafka.net.selector import NetworkSelector

from streamner.daemon.broker.kafka_python.workarounds.auto_creation import NoAutoCreation
from streamner.daemon.broker.kafka_python.workarounds.busy_sender import RestingSender
from streamner.daemon.broker.kafka_python.workarounds.departed_brokers import HangingUp
from streamner.daemon.broker.kafka_python.workarounds.dropped_request import KeepingRequests
from streamner.daemon.broker.kafka_python.workarounds.empty_markers import EmptyMarkers
from streamner.daemon.broker.kafka_python.workarounds.header_names import LenientHeaderNames
from streamner.daemon.broker.kafka_python.workarounds.inflation import GradualInflation
from streamner.daemon.broker.kafka_python.workarounds.last_words import HearingLastWords
from streamner.daemon.broker.kafka_python.workarounds.poll_size import BoundedPoll, BoundedTake
from streamner.daemon.broker.kafka_python.workarounds.silent_bootstrap import RacingBootstrap
from streamner.daemon.broker.kafka_python.workarounds.silent_broker import AskingAround
from streamner.daemon.broker.kafka_python.workarounds.stale_offsets import FreshOffsets
from streamner.daemon.broker.kafka_python.workarounds.stale_poll import FreshPoll
from streamner.daemon.broker.kafka_python.workarounds.unfinished_join import FinishingJoins


class Connections(RacingBootstrap, AskingAround, HangingUp, NoAutoCreation, HearingLastWords):
    pass


class Network(KafkaNetClient):  # type: ignore[misc]
    def __init__(self, **config: object) -> None:
        loop = NetworkSelector(**config)
        super().__init__(loop, Connections(loop, **config))


class SendersNetwork(KeepingRequests, RestingSender, Network):
    pass


class Coordinator(FinishingJoins, FreshOffsets):
    pass


class Batch(GradualInflation, LenientHeaderNames):
    pass


class Fetcher(BoundedPoll, FreshPoll):
    class PartitionRecords(BoundedTake, EmptyMarkers):
        def _unpack_records(self, partition: object, batches: Any, *decoders: object) -> Any:
            return super()._unpack_records(partition, _Batches(batches), *decoders)


class _Batches:
    def __init__(self, batches: Any) -> None:
        self._batches = batches

    def next_batch(self) -> Any:
        batch = self._batches.next_batch()
        return Batch(batch._buffer) if batch is not None and batch.magic >= 2 else batch


def mend(consumer: KafkaConsumer) -> None:
    """It builds these parts itself, with no way to choose their classes."""
    consumer._fetcher.__class__ = Fetcher
    consumer._coordinator.__class__ = Coordinator
