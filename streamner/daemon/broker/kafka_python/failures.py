"""Which of Kafka's errors a retry cannot cure. All others lead to a new connection."""

from collections.abc import Iterator
from contextlib import contextmanager

from kafka import errors

from streamner.daemon.broker.contract import BrokerError, TransientError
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


def caused_by(error: BaseException, *kinds: type) -> bool:
    """kafka-python often wraps a cause in a plain KafkaError, as text."""
    return any(kind.__name__ in repr(error) for kind in kinds)


@contextmanager
def own_errors() -> Iterator[None]:
    """Turns kafka-python's errors into those of the contract."""
    try:
        yield
    except errors.KafkaError as error:
        for kind, advice in ADVICE.items():
            if caused_by(error, kind):
                raise StreamnerError(f"Kafka answered {error}: {advice}.") from None
        ours = TransientError if isinstance(error, errors.RetriableError) else BrokerError
        raise ours(str(error)) from error
