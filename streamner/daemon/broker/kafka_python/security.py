"""TLS and SASL. Certificate and host checks cannot be turned off."""

import os
import ssl
from pathlib import Path
from typing import Any

from streamner.daemon.settings import Secret, Settings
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
        password = _secret("sasl_password", settings.sasl_password, settings.sasl_password_file)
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
    key = _credential(settings.ssl_key_file or settings.ssl_cert_file)
    given = _secret("ssl_key_password", settings.ssl_key_password, settings.ssl_key_password_file)
    try:
        context.load_cert_chain(settings.ssl_cert_file, key, given)  # None would prompt for one
    except OSError as error:
        raise UsageError(
            f"Cannot load {settings.ssl_cert_file} with the key {key} ({error.strerror}): "
            "check that they are a PEM pair, and check the key's password."
        ) from None
    return context


def _secret(name: str, given: Secret | None, file: Path | None) -> str:
    if given and file:
        raise UsageError(f"{name} and {name}_file are both set: keep one.")
    if file is None:
        return given.reveal() if given else ""
    try:
        return _credential(file).read_text(encoding="utf-8-sig").rstrip("\n")
    except (OSError, UnicodeDecodeError):
        raise UsageError(f"Cannot read {file} as text: check {name}_file.") from None


def _credential(file: Path) -> Path:
    """systemd hands a service its own copy of a file that only root can read."""
    folder = os.environ.get("CREDENTIALS_DIRECTORY")
    return Path(folder, file.name) if folder and not os.access(file, os.R_OK) else file
