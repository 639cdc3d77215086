"""A producer takes a whole core while it waits for a connection that is paused or half open."""

from kafka.net.compat import KafkaNetClient


class RestingSender(KafkaNetClient):  # type: ignore[misc]
    def connection_delay(self, node_id: object) -> float:
        """The sender asks only of a broker that is not ready, and rests for so many ms."""
        return 20
