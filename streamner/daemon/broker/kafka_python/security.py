"""TLS and SASL. Certificate and host checks cannot be turned off."""

import ssl
from typing import Any

from streamner.daemon.broker.secrets import read_secret, readable_copy
from streamner.daemon.settings import Settings
from streamner.errors import UsageError


def security_options(settings: Settings) -> dict[str, Any]:
    """Reads the files afresh, so that each new connection has the current secrets."""
    protocol = settings.security_protocol
    options: dict[str, Any] = {"security_protocol": protocol}
    if protocol.endswith("SSL"):
        options["ssl_context"] = _tls_context(settings)
    elif settings.ssl_ca_file or settings.ssl_cert_file or settings.ssl_key_file:
        raise UsageError(f"{protocol} does not encrypt: set security_protocol to SSL or SASL_SSL.")
    if protocol.startswith("SASL"):
        password = read_secret("sasl_password", settings.sasl_password, settings.sasl_password_file)
        if not (settings.sasl_username and password):
            raise UsageError(f"{protocol} needs a login: set sasl_username and sasl_password_file.")
        options["sasl_mechanism"] = settings.sasl_mechanism
        options["sasl_plain_username"] = settings.sasl_username
        options["sasl_plain_password"] = password
    elif settings.sasl_username:
        raise UsageError(f"{protocol} does not log in: set security_protocol to SASL_SSL.")
    return options


def _tls_context(settings: Settings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ssl_ca_file)
    except OSError as error:
        raise UsageError(
            f"Cannot load {settings.ssl_ca_file} ({error.strerror}): set ssl_ca_file to a PEM file."
        ) from None
    if settings.ssl_cert_file is None:
        if settings.ssl_key_file:
            raise UsageError("ssl_key_file has no certificate: set ssl_cert_file too.")
        return context
    key = readable_copy(settings.ssl_key_file or settings.ssl_cert_file)
    given = read_secret(
        "ssl_key_password", settings.ssl_key_password, settings.ssl_key_password_file
    )
    try:
        context.load_cert_chain(settings.ssl_cert_file, key, given)  # None would prompt for one
    except OSError as error:
        raise UsageError(
            f"Cannot load {settings.ssl_cert_file} with the key {key} ({error.strerror}): "
            "check that they are a PEM pair, and check the key's password."
        ) from None
    return context
