"""TLS and SASL. Certificate and host checks cannot be turned off."""

from typing import Any

from streamner.daemon.broker.secrets import read_sasl_password, read_tls
from streamner.daemon.settings import Settings


def security_options(settings: Settings) -> dict[str, Any]:
    """For one new connection, since the secrets may be renewed before the next."""
    options: dict[str, Any] = {"security.protocol": settings.security_protocol}
    if tls := read_tls(settings):
        given = {
            "ssl.ca.location": str(settings.ssl_ca_file or ""),
            "ssl.certificate.pem": tls.certificate,
            "ssl.key.pem": tls.key,
            "ssl.key.password": tls.key_password,
        }
        options |= {name: value for name, value in given.items() if value}
    if password := read_sasl_password(settings):
        options["sasl.mechanisms"] = settings.sasl_mechanism
        options["sasl.username"] = settings.sasl_username
        options["sasl.password"] = password
    return options
