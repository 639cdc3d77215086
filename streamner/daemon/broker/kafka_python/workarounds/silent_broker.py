"""A question that any broker could answer waits for the one that was asked, even if it hangs."""

import random
from contextlib import suppress
from typing import Any

from kafka import errors
from kafka.future import Future
from kafka.net.manager import KafkaConnectionManager
from kafka.protocol.admin import DescribeConfigsRequest
from kafka.protocol.metadata import FindCoordinatorRequest, MetadataRequest

PATIENCE_MS = 300  # before the next broker is asked as well


def first_success(futures: list[Future]) -> Future:
    """It fails only if all of them do."""
    first = Future()

    def settle(_: object, future: Future) -> None:
        if first.is_done:
            return
        if future.succeeded():
            first.success(future.value)
        elif all(other.failed() for other in futures):
            first.failure(future.exception)

    for future in futures:
        future.add_both(settle, future=future)
    return first


class AskingAround(KafkaConnectionManager):  # type: ignore[misc]
    def send(self, request: object, node_id: object = None, **options: object) -> Future:
        for_anybody = isinstance(request, MetadataRequest | FindCoordinatorRequest) or (
            isinstance(request, DescribeConfigsRequest) and node_id is None
        )
        if for_anybody and not self.cluster.is_bootstrap(node_id):
            return self.call_soon(self._ask_around, request)
        return super().send(request, node_id, **options)

    async def _ask_around(self, request: object) -> Any:
        best, brokers = self.least_loaded_node(), self.cluster.brokers()
        random.shuffle(brokers)
        asked = []
        for broker in sorted(brokers, key=lambda broker: broker.node_id != best):
            with suppress(errors.RetriableError, errors.UnknownBrokerIdError):
                asked.append(super().send(request, broker.node_id))
                return await self.wait_for(first_success(asked), PATIENCE_MS)
        return await first_success(asked)
