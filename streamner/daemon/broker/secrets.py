"""The passwords, certificate and key for a new connection, whichever client makes it.

Files are read afresh at each call, so that a renewal needs no restart. While they can't be used,
as when a certificate is new and its key is not, callers get what was last read whole.
"""

import functools
import os
import ssl
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar, TypeVarTuple

import structlog

from streamner.daemon.settings import Secret, Settings
from streamner.errors import UsageError

log = structlog.get_logger()

Sources = TypeVarTuple("Sources")
T = TypeVar("T")


@dataclass(frozen=True, repr=False)
class Tls:
    """The same pair in two forms. A client must not open its files again, as they may differ."""

    context: ssl.SSLContext  # checks the broker's certificate and host name
    certificate: str = ""  # PEM; empty unless TLS is mutual
    key: str = ""
    key_password: str = ""


def read_tls(settings: Settings) -> Tls | None:
    """None if the protocol does not encrypt."""
    protocol, ca_file = settings.security_protocol, settings.ssl_ca_file
    cert_file, key_file = settings.ssl_cert_file, settings.ssl_key_file
    if not protocol.endswith("SSL"):
        if ca_file or cert_file or key_file:
            raise UsageError(
                f"{protocol} does not encrypt: set security_protocol to SSL or SASL_SSL."
            )
        return None
    if key_file and not cert_file:
        raise UsageError("ssl_key_file has no certificate: set ssl_cert_file too.")
    password = settings.ssl_key_password, settings.ssl_key_password_file
    return _load_tls(ca_file, cert_file, key_file, *password)


def read_sasl_password(settings: Settings) -> str | None:
    """None if the protocol does not log in with one."""
    protocol = settings.security_protocol
    if settings.logs_in_by_token:
        return None
    if not protocol.startswith("SASL"):
        if settings.sasl_username:
            raise UsageError(f"{protocol} does not log in: set security_protocol to SASL_SSL.")
        return None
    password = read_secret("sasl_password", settings.sasl_password, settings.sasl_password_file)
    if not (settings.sasl_username and password):
        raise UsageError(f"{protocol} needs a login: set sasl_username and sasl_password_file.")
    return password


def trusting(ca_file: Path | None) -> ssl.SSLContext:
    """A new context with these authorities, or else the system's."""
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise UsageError(
            f"Cannot load {ca_file} ({error.strerror}): set ssl_ca_file to a PEM file."
        ) from None


def _or_last_good(read: Callable[[*Sources], T]) -> Callable[[*Sources], T]:
    """A fault is raised only until the same sources have been read once."""
    last_good: dict[tuple[*Sources], T] = {}

    @functools.wraps(read)
    def read_or_recall(*sources: *Sources) -> T:
        try:
            last_good[sources] = read(*sources)
        except UsageError as error:
            if sources not in last_good:
                raise
            log.warning("old secrets kept", error=str(error))
        return last_good[sources]

    return read_or_recall


@_or_last_good
def read_secret(name: str, given: Secret | None, file: Path | None) -> str:
    """The value of the setting `name` or `name`_file; empty only if neither is set."""
    secret = _given_or_read(name, given, file)
    if file and not secret:
        raise UsageError(f"{file} is empty or missing: put the secret there, or set {name}_file.")
    return secret


@_or_last_good
def _load_tls(
    ca_file: Path | None,
    cert_file: Path | None,
    key_file: Path | None,
    password: Secret | None,
    password_file: Path | None,
) -> Tls:
    context = trusting(ca_file)
    if cert_file is None:
        return Tls(context)
    key_file = key_file or cert_file
    key_password = _given_or_read("ssl_key_password", password, password_file)

    def read_pair() -> tuple[str, str]:
        certificate, key = _read("ssl_cert_file", cert_file), _read("ssl_key_file", key_file)
        return certificate.decode("ascii", "ignore"), key.decode("ascii", "ignore")

    pair = read_pair()
    try:  # with a password of None, this would prompt for one
        context.load_cert_chain(_readable(cert_file), _readable(key_file), key_password)
    except (OSError, ValueError) as error:
        raise UsageError(
            f"Cannot load {cert_file} with the key {_readable(key_file)} ({error}): check that "
            "they are a PEM pair, check the key's password, and restart after a renewal."
        ) from None
    if read_pair() != pair:  # ssl reads only files, so it may have checked another pair
        return _load_tls(ca_file, cert_file, key_file, password, password_file)
    return Tls(context, *pair, key_password)


def _given_or_read(name: str, given: Secret | None, file: Path | None) -> str:
    if given and file:
        raise UsageError(f"{name} and {name}_file are both set: keep one.")
    if file is None:
        return given.reveal() if given else ""
    try:
        return _read(f"{name}_file", file).decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        raise UsageError(f"{file} is not UTF-8: save it in that encoding.") from None


def _read(setting: str, file: Path) -> bytes:
    try:
        return _readable(file).read_bytes()
    except OSError as error:
        remedy = f"check {setting}"
        if isinstance(error, PermissionError) and "CREDENTIALS_DIRECTORY" in os.environ:
            remedy = f"add LoadCredential={file.name}:{file} to the service"
        raise UsageError(f"Cannot read {file} ({error.strerror}): {remedy}.") from None


def _readable(file: Path) -> Path:
    """As it starts a service, systemd hands it a copy of each file that only root can read."""
    folder = os.environ.get("CREDENTIALS_DIRECTORY")
    if folder and not os.access(file, os.R_OK) and os.access(Path(folder, file.name), os.R_OK):
        return Path(folder, file.name)
    return file
