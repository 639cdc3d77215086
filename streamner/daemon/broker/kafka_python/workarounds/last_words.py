"""An answer that is read together with the hang-up is dropped, as a refused login's often is."""

from typing import Any

from kafka.net.manager import KafkaConnectionManager


class HearingLastWords(KafkaConnectionManager):  # type: ignore[misc]
    async def _build_transport(self, node: object, timeout_at: float | None = None) -> Any:
        transport = await super()._build_transport(node, timeout_at=timeout_at)
        receive = transport._sock_recv

        def data_first() -> tuple[bytes, object]:
            data, error = receive()
            return data, None if data else error  # the next read meets the hang-up again

        transport._sock_recv = data_first
        return transport
