"""`allow_auto_create_topics` never reaches the requests, so a client revives a deleted topic."""

from kafka.net.manager import KafkaConnectionManager


class NoAutoCreation(KafkaConnectionManager):  # type: ignore[misc]
    def __init__(self, loop: object, **config: object) -> None:
        super().__init__(loop, **config)
        self.cluster.config["allow_auto_create_topics"] = False
