"""TLS and SASL. Certificate and host checks cannot be turned off."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kafka import errors
from kafka.net.sasl.oauth import AbstractTokenProvider

from streamner.daemon.broker.contract import BrokerError
from streamner.daemon.broker.kafka_python.workarounds import scram_names
from streamner.daemon.broker.refusals import refusal_in
from streamner.daemon.broker.secrets import read_sasl_password, read_tls
from streamner.daemon.broker.tokens import Tokens, tokens_for
from streamner.daemon.settings import Settings
from streamner.errors import StreamnerError


class TokenProvider(AbstractTokenProvider):  # type: ignore[misc]
    """Asked on a client's I/O thread, at each login and each time that a broker wants another."""

    def __init__(self, tokens: Tokens, extensions: dict[str, str]) -> None:
        self.tokens = tokens
        self._extensions = extensions

    def token(self) -> str:
        try:
            return self.tokens.current().value.reveal()
        except (BrokerError, StreamnerError) as error:  # the next connection will meet it too
            raise errors.KafkaConnectionError(str(error)) from None

    def extensions(self) -> dict[str, str]:
        return self._extensions


def security_options(settings: Settings) -> dict[str, Any]:
    """For one new connection, since the secrets may be renewed before the next."""
    options: dict[str, Any] = {"security_protocol": settings.security_protocol}
    if tls := read_tls(settings):
        options["ssl_context"] = tls.context
    if tokens := tokens_for(settings):
        options["sasl_mechanism"] = settings.sasl_mechanism
        options["sasl_oauth_token_provider"] = TokenProvider(tokens, settings.sasl_oauth_extensions)
    if password := read_sasl_password(settings):
        name, is_scram = settings.sasl_username or "", settings.sasl_mechanism.startswith("SCRAM")
        options["sasl_mechanism"] = settings.sasl_mechanism
        options["sasl_plain_username"] = scram_names.escaped(name) if is_scram else name
        options["sasl_plain_password"] = password
    return options


@contextmanager
def logging_in(options: dict[str, Any]) -> Iterator[None]:
    """Surrounds a client's constructor, which logs why it was refused but raises only a timeout."""
    if provider := options.get("sasl_oauth_token_provider"):
        provider.tokens.obtain()
    logged: list[str] = []

    def note(record: logging.LogRecord) -> bool:
        logged.append(record.getMessage())
        return False

    logger = logging.getLogger("kafka.net.manager")
    logger.addFilter(note)
    try:
        yield
    except errors.KafkaTimeoutError:
        if refusal := refusal_in("\n".join(logged), options.get("sasl_mechanism")):
            raise refusal from None
        raise
    finally:
        logger.removeFilter(note)
