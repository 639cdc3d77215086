"""TLS and SASL. Certificate and host checks cannot be turned off."""

from typing import Any

from streamner.daemon.broker.secrets import read_sasl_password, read_tls
from streamner.daemon.settings import Settings


def security_options(settings: Settings) -> dict[str, Any]:
    """For one new connection, since the secrets may be renewed before the next."""
    options: dict[str, Any] = {"security_protocol": settings.security_protocol}
    if tls := read_tls(settings):
        options["ssl_context"] = tls.context
    if password := read_sasl_password(settings):
        options["sasl_mechanism"] = settings.sasl_mechanism
        options["sasl_plain_username"] = settings.sasl_username
        options["sasl_plain_password"] = password
    return options
