"""librdkafka's errors in the words of the contract."""

from collections.abc import Iterator
from contextlib import contextmanager

from confluent_kafka import KafkaError, KafkaException

from streamner.daemon.broker.advice import ADVICE, incurable
from streamner.daemon.broker.contract import BrokerError, FencedError, TransientError

FENCED = KafkaError._FENCED, KafkaError.PRODUCER_FENCED


class CallbackError(KafkaException):  # type: ignore[misc]
    """Carries one of our errors out of a callback. Closing a client ignores it, like any other."""


def own_error(error: KafkaError) -> Exception:
    answer = f"{error.name()} ({error.str()})"
    if error.code() in ADVICE:
        return incurable(error.code(), answer)
    if error.code() in FENCED:
        return FencedError(answer)
    is_final = error.fatal() or error.code() == KafkaError._FATAL
    return BrokerError(answer) if is_final else TransientError(answer)


@contextmanager
def own_errors() -> Iterator[None]:
    try:
        yield
    except (KafkaException, SystemError) as error:
        # The binding runs further callbacks after one has raised, and they wrap or lose the error.
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if not isinstance(cause, KafkaException):
            raise BrokerError(f"librdkafka has failed: {error}") from error
        [reason] = cause.args
        raise reason if isinstance(cause, CallbackError) else own_error(reason) from None
