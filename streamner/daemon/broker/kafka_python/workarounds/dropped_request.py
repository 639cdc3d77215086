"""A transaction's request is dropped if its coordinator is down, so the call never returns."""

from kafka import errors
from kafka.net.compat import KafkaNetClient


class KeepingRequests(KafkaNetClient):  # type: ignore[misc]
    def await_ready(self, node_id: object, timeout_ms: float = 30_000) -> bool:
        """The sender tries again after a no, and not after an error."""
        try:
            return bool(super().await_ready(node_id, timeout_ms))
        except errors.KafkaConnectionError:
            self.poll(timeout_ms=50)
            return False
