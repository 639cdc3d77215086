"""One bootstrap address that accepts and stays silent takes the whole timeout."""

import time
from typing import Any

from kafka import errors
from kafka.net.manager import KafkaConnectionManager

from streamner.daemon.broker.kafka_python.workarounds.silent_broker import first_success


class RacingBootstrap(KafkaConnectionManager):  # type: ignore[misc]
    async def _do_bootstrap(self, deadline: float | None) -> Any:
        """Greet all of them at once, and leave the library with the first that answers."""
        addresses = self.cluster._bootstrap_brokers
        if len(addresses) > 1 and deadline is not None:
            greetings = [self.call_soon(self._greet, name, deadline) for name in addresses]
            first = await first_success(greetings)
            self.cluster._bootstrap_brokers = {first: addresses[first]}
            for name in (addresses.keys() - {first}) & self._conns.keys():
                late = self._conns[name]  # closing it in mid-greeting would log an error
                late.init_future.add_callback(lambda _, late=late: late.close())
        return await super()._do_bootstrap(deadline)

    async def _greet(self, name: str, deadline: float) -> str:
        while self.cluster.is_bootstrap(name) and (left := deadline - time.monotonic()) > 0:
            try:
                await self.get_connection(name, left * 1000, refresh_metadata_on_err=False)
            except errors.KafkaError:
                await self._net.sleep(0.25)
            else:
                return name
        raise errors.KafkaTimeoutError(f"No answer from {self.config['bootstrap_servers']}")
