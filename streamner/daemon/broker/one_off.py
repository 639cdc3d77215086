"""For commands that run once, and so do not retry."""

from collections.abc import Iterator
from contextlib import contextmanager

from streamner.daemon.broker.contract import BrokerError, TooLargeError
from streamner.daemon.broker.token_server import TokenServerDownError
from streamner.daemon.settings import Settings
from streamner.errors import StreamnerError


@contextmanager
def without_retrying(settings: Settings) -> Iterator[None]:
    """Any failure of Kafka's becomes a sentence."""
    try:
        yield
    except TooLargeError as error:
        raise StreamnerError(f"Topic {error}: raise its max.message.bytes.") from None
    except TokenServerDownError as error:
        raise StreamnerError(f"{error}: check that it is up, and sasl_oauth_token_url.") from None
    except BrokerError as error:
        cause = type(error.__cause__ or error).__name__
        raise StreamnerError(
            f"No answer from Kafka at {', '.join(settings.bootstrap_servers)} "
            f"({cause}): check that it is up, the address and security_protocol."
        ) from None
