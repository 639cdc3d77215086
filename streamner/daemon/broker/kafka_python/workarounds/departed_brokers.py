"""Requests to a frozen broker wait out their timeout, long after the cluster has replaced it."""

from typing import Any

from kafka import errors
from kafka.net.manager import KafkaConnectionManager


class HangingUp(KafkaConnectionManager):  # type: ignore[misc]
    def __init__(self, loop: object, **config: object) -> None:
        self._ever_seen: set[object] = set()
        self._departed: set[object] = set()
        super().__init__(loop, **config)
        self.cluster.add_listener(self._hang_up)

    def connection_delay(self, node_id: object) -> float:
        """A delay is what makes a client look for another coordinator."""
        return 0.1 if node_id in self._departed else float(super().connection_delay(node_id))

    def _hang_up(self, cluster: Any) -> None:
        ids = [broker.node_id for broker in cluster.brokers()]
        present = {*ids, *(f"coordinator-{node_id}" for node_id in ids)}
        self._ever_seen |= present
        self._departed = self._ever_seen - present
        for node_id in self._departed & self._conns.keys():
            self._conns[node_id].close(errors.KafkaConnectionError("It has left the cluster"))
