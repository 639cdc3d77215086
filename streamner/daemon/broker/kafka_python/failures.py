"""Which of Kafka's errors a retry cannot cure. All others lead to a new connection."""

from collections.abc import Iterator
from contextlib import contextmanager

from kafka import errors

from streamner.daemon.settings import Settings
from streamner.errors import StreamnerError

ADVICE = {
    errors.TopicAuthorizationFailedError: "grant READ on the input and WRITE on the outputs",
    errors.GroupAuthorizationFailedError: "grant READ on the consumer group",
    errors.TransactionalIdAuthorizationFailedError: "grant WRITE on the transactional id",
    errors.ClusterAuthorizationFailedError: "grant IDEMPOTENT_WRITE on the cluster",
    errors.SaslAuthenticationFailedError: "check sasl_username and the password",
    errors.InvalidRecordError: "check that no output topic is compacted, or send keys",
    errors.InvalidTimestampError: "check this host's clock, and keep_timestamps",
    errors.InvalidSessionTimeoutError: "set the client's session_timeout_ms within its limits",
    errors.InvalidTransactionTimeoutError: "lower the client's transaction_timeout_ms",
    errors.InconsistentGroupProtocolError: "choose a group_id that no other program uses",
    errors.FencedInstanceIdError: "give each instance its own group_instance_id",
    errors.GroupMaxSizeReachedError: "run fewer instances",
    errors.CorruptRecordError: "move the group's offset past the damaged record",
    errors.UnsupportedVersionError: "use Kafka 2.5 or later",
    errors.IncompatibleBrokerVersion: "use Kafka 2.5 or later",
}


class TooLargeError(errors.KafkaError):  # type: ignore[misc]
    """A topic's limit is lower than we supposed."""

    def __init__(self, topic: str, size: int) -> None:
        self.topic = topic
        self.size = size
        self.problem = f"{topic} does not take records of {size} bytes"
        super().__init__(self.problem)


def caused_by(error: BaseException, *kinds: type) -> bool:
    """kafka-python often wraps a cause in a plain KafkaError, as text."""
    return any(kind.__name__ in repr(error) for kind in kinds)


def raise_if_incurable(error: errors.KafkaError) -> None:
    for kind, advice in ADVICE.items():
        if caused_by(error, kind):
            raise StreamnerError(f"Kafka answered {error}: {advice}.") from None


@contextmanager
def without_retrying(settings: Settings) -> Iterator[None]:
    """For commands that run once: any failure of Kafka's becomes a sentence."""
    try:
        yield
    except TooLargeError as error:
        raise StreamnerError(f"Topic {error.problem}: raise its max.message.bytes.") from None
    except errors.KafkaError as error:
        raise_if_incurable(error)
        raise StreamnerError(
            f"No answer from Kafka at {', '.join(settings.bootstrap_servers)} "
            f"({type(error).__name__}): check that it is up, the address and security_protocol."
        ) from None
