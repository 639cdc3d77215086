"""A join that outlasts one `poll` may be thrown away, or never taken up again."""

from typing import Any

from kafka.coordinator.consumer import ConsumerCoordinator


class FinishingJoins(ConsumerCoordinator):  # type: ignore[misc]
    _finished: Any = None

    def need_rejoin(self) -> bool:
        """Assigning new partitions removes the leader's reason to rejoin, before it has done so."""
        return bool(self.rejoining or super().need_rejoin())

    async def join_group_async(self, timeout_ms: float | None = None) -> Any:
        self._finished = self._join_task
        return await super().join_group_async(timeout_ms)

    async def _do_join_and_sync_async(self) -> Any:
        """One that was completed between two polls would be started again, by the whole group."""
        finished, self._finished = self._finished, None
        if finished and finished.succeeded():
            return finished.value
        return await super()._do_join_and_sync_async()
