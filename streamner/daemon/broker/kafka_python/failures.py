"""kafka-python's errors in the words of the contract."""

from collections.abc import Iterator
from contextlib import contextmanager

from kafka import errors

from streamner.daemon.broker.advice import ADVICE, incurable
from streamner.daemon.broker.contract import BrokerError, FencedError, TransientError


def caused_by(error: BaseException, *kinds: type) -> bool:
    """kafka-python often wraps a cause in a plain KafkaError, as text."""
    return isinstance(error, kinds) or any(kind.__name__ in repr(error) for kind in kinds)


@contextmanager
def own_errors() -> Iterator[None]:
    try:
        yield
    except errors.KafkaError as error:
        for code in ADVICE:
            if caused_by(error, errors.for_code(code)):
                raise incurable(code, str(error)) from None
        if caused_by(error, errors.ProducerFencedError):
            raise FencedError(str(error)) from error
        ours = TransientError if isinstance(error, errors.RetriableError) else BrokerError
        raise ours(str(error)) from error
