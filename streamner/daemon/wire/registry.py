"""Questions to a schema registry, through Confluent's client.

Only an answer that a registry alone can give counts as a no. A proxy's 404 or a mistyped path
must not turn good records into dead letters.
"""

import re
import ssl
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote

from confluent_kafka.schema_registry import Schema, SchemaRegistryClient, SchemaRegistryError

from streamner.daemon.broker.contract import TransientError
from streamner.daemon.broker.refusals import certificate_fault, certificate_reason
from streamner.daemon.broker.secrets import read_secret
from streamner.daemon.settings import Settings
from streamner.errors import StreamnerError, UsageError

# The login runs to the last @, since the secrets that people paste hold slashes.
URL = re.compile(r"(https?://)(?:(.*)@)?((?:[\w.-]+|\[[\w:.]+\])(?::\d{1,5})?(?:/[^\s,?#]*)?)")
BETWEEN_URLS = re.compile(r"\s*,\s*(?=https?://)")
NOT_REGISTERED = (40401, 40402, 40403)  # the codes for a subject, a version and a schema

T = TypeVar("T")


class Registered(NamedTuple):
    kind: str  # AVRO, JSON or PROTOBUF
    texts: list[str]  # it comes last, after the Avro schemas that it refers to


class Registry:
    def __init__(self, settings: Settings) -> None:
        given = BETWEEN_URLS.split((settings.schema_registry_url or "").strip())
        urls = [url for url in map(URL.fullmatch, given) if url]
        if len(urls) < len(given):
            raise UsageError("schema_registry_url is not valid: write it as http://host:8081.")
        self.address = ",".join(url[1] + url[3] for url in urls)  # with no login, so fit for a log
        self.timeout = settings.broker_timeout / 3
        self._settings = settings
        self._login_in_url = unquote(urls[0][2] or "")
        self._client_for = lru_cache(1)(_new_client)
        self._client()

    def greet(self) -> None:
        if not isinstance(self._ask(lambda client: client.get_subjects()), list):
            raise self._unavailable("its answer is not a registry's")

    def schema(self, schema_id: int) -> Registered | None:
        def fetch(client: Any) -> Registered:
            schema = client.get_schema(schema_id)
            kind = schema.schema_type or "AVRO"
            referred = _referred(client, schema, set()) if kind == "AVRO" else ()
            return Registered(kind, [*referred, schema.schema_str.strip()])

        return self._ask(fetch) if schema_id >= 0 else None

    def register(self, subject: str, avro: str) -> int:
        """One that is there already needs no right to write."""
        schema = Schema(avro)
        known = self._ask(lambda client: client.lookup_schema(subject, schema).schema_id)
        if known is None:
            known = self._ask(lambda client: client.register_schema(subject, schema), subject)
        if known is None:
            raise self._unavailable("it gave the output's schema no id")
        return int(known)

    def check_fit(self, subject: str, avro: str) -> None:
        if self._ask(lambda client: client.test_compatibility(subject, Schema(avro))) is False:
            raise _incompatible(subject)

    def _ask(self, question: Callable[[Any], T], writing: str = "") -> T | None:
        """None if it has no such thing. Its words are never repeated, as they may hold a login."""
        client = self._client()
        try:
            return question(client)
        except SchemaRegistryError as error:
            status = error.http_status_code
            if status == 404 and error.error_code in NOT_REGISTERED:
                return None
            if writing and status == 409:
                raise _incompatible(writing) from None
            if writing and status in (403, 422):
                raise StreamnerError(
                    f"The schema registry at {self.address} does not let us write {writing} (HTTP "
                    f"{status}): allow that, or register `streamner schema --avro` there yourself."
                ) from None
            if status in (401, 403):
                raise StreamnerError(
                    f"The schema registry at {self.address} refuses the login (HTTP {status}): "
                    "check schema_registry_username, its password and its rights."
                ) from None
            raise self._unavailable(f"HTTP {status}") from None
        except Exception as error:  # the network's, or the client's on reading a web page
            if reason := certificate_reason(str(error)):
                fault = certificate_fault(reason, "schema_registry_url", "schema_registry_ca_file")
                raise StreamnerError(f"The schema registry at {self.address} {fault}.") from None
            raise self._unavailable(type(error).__name__) from None

    def _unavailable(self, cause: str) -> TransientError:
        self._client_for.cache_clear()  # a client remembers even answers that make no sense
        return TransientError(
            f"No schema registry answers at {self.address} ({cause}): check that it is up, and "
            "schema_registry_url."
        )

    def _client(self) -> Any:
        """The password's file is read each time, so that a renewal needs no restart."""
        settings, user = self._settings, self._settings.schema_registry_username
        given = settings.schema_registry_password, settings.schema_registry_password_file
        password = read_secret("schema_registry_password", *given)
        if bool(user) != bool(password) or (user and self._login_in_url):
            raise UsageError(
                "The schema registry needs one whole login: set schema_registry_username and "
                "schema_registry_password_file, and leave them out of schema_registry_url."
            )
        login = f"{user}:{password}" if user else self._login_in_url
        system = ssl.get_default_verify_paths()
        ca_file = settings.schema_registry_ca_file
        authorities = str(ca_file) if ca_file else system.cafile or system.capath
        try:
            return self._client_for(self.address, login, authorities, self.timeout)
        except OSError as error:
            raise UsageError(
                f"Cannot load {authorities} ({error.strerror}): set schema_registry_ca_file to a "
                "PEM file."
            ) from None


def _new_client(address: str, login: str, authorities: str | None, timeout: float) -> Any:
    """It makes no second try, since the daemon's loop does that while it stays responsive."""
    user, _, password = login.partition(":")
    options = {"url": address, "ssl.ca.location": authorities, "timeout": timeout, "max.retries": 0}
    return SchemaRegistryClient(options | {"basic.auth.user.info": f"{user}:{password}"})


def _referred(client: Any, schema: Any, seen: set[tuple[str, int]]) -> Iterator[str]:
    for reference in schema.references or ():
        if (key := (reference.subject, reference.version)) not in seen:
            seen.add(key)
            referred = client.get_version(*key, deleted=True).schema
            yield from _referred(client, referred, seen)
            yield referred.schema_str


def _incompatible(subject: str) -> StreamnerError:
    return StreamnerError(
        f"The output's Avro schema is not compatible with the subject {subject} in the schema "
        "registry: choose another output_topic, or relax that subject's compatibility."
    )
