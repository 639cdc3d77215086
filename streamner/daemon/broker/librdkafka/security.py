"""TLS and SASL. Certificate and host checks cannot be turned off."""

import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from confluent_kafka import KafkaError

from streamner.daemon.broker.contract import BrokerError
from streamner.daemon.broker.librdkafka.failures import CallbackError
from streamner.daemon.broker.refusals import refusal_in
from streamner.daemon.broker.secrets import read_sasl_password, read_tls
from streamner.daemon.broker.tokens import MOMENT, Token, Tokens, tokens_for
from streamner.daemon.settings import Settings
from streamner.errors import StreamnerError

FRESH_SECONDS = 10  # for this long, reading the secrets again would change nothing


def security_options(settings: Settings) -> dict[str, Any]:
    """For one new connection, since the secrets may be renewed before the next."""
    options: dict[str, Any] = {"security.protocol": settings.security_protocol}
    fresh_until = time.time() + FRESH_SECONDS
    if tls := read_tls(settings):
        system = ssl.get_default_verify_paths()  # librdkafka's own guess ignores SSL_CERT_FILE
        given = {
            "ssl.ca.location": str(settings.ssl_ca_file or system.cafile or system.capath or ""),
            "ssl.certificate.pem": tls.certificate,
            "ssl.key.pem": tls.key,
            "ssl.key.password": tls.key_password,
        }
        options |= {name: value for name, value in given.items() if value}
    if tokens := tokens_for(settings):
        token = tokens.obtain()
        fresh_until = min(fresh_until, token.usable_until)
        options["sasl.mechanisms"] = settings.sasl_mechanism
        options["oauth_cb"] = _renewing(token, tokens, settings.sasl_oauth_extensions)
    if password := read_sasl_password(settings):
        options["sasl.mechanisms"] = settings.sasl_mechanism
        options["sasl.username"] = settings.sasl_username
        options["sasl.password"] = password
    return options | {"error_cb": _raising_refusals(settings.sasl_mechanism, fresh_until)}


def _renewing(token: Token, tokens: Tokens, extensions: dict[str, str]) -> Callable[..., object]:
    """librdkafka calls this on a thread of its own, before the time that it was last given."""

    def renew(_config: object) -> object:
        nonlocal token
        # After an error it would not ask again for 10 s, and a new client would fail to start.
        with suppress(BrokerError, StreamnerError):
            token = tokens.current()
        return token.value.reveal(), max(token.usable_until, time.time() + MOMENT), "", extensions

    return renew


def _raising_refusals(mechanism: str, fresh_until: float) -> Callable[[KafkaError], None]:
    """Left alone, librdkafka would try the same secrets for ever."""

    def on_error(error: KafkaError) -> None:
        if refusal := refusal_in(error.str(), mechanism):
            is_final = time.time() < fresh_until
            raise CallbackError(refusal if is_final else BrokerError(error.str()))

    return on_error
