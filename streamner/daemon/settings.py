"""The daemon's settings. Importing them loads nothing from Kafka."""

import re
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from streamner.errors import UsageError
from streamner.messages.settings import TaggingSettings

TOPIC_NAME = re.compile(r"(?!\.\.?$)[A-Za-z0-9._-]{1,249}")
ADDRESS = re.compile(r"(?:[\w.-]+|\[[\w:.%]+\])(?::(?P<port>\d{1,5}))?", re.ASCII)
HIGHEST_PORT = 65535


def is_address(text: str) -> bool:
    """A host, with or without a port."""
    address = ADDRESS.fullmatch(text)
    return address is not None and int(address["port"] or 0) <= HIGHEST_PORT


class Secret:
    """Text that prints as stars. It has no flag, since any user can read a command line."""

    def __init__(self, text: str) -> None:
        self._text = text

    def reveal(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return "********"


class Settings(TaggingSettings, frozen=True, kw_only=True):
    bootstrap_servers: Annotated[
        tuple[str, ...],
        Meta(description="The Kafka brokers to contact first, as host:port. Required."),
    ] = ()
    input_topic: Annotated[
        tuple[str, ...], Meta(min_length=1, description="The topic or topics to read posts from.")
    ] = ("tweets",)
    output_topic: Annotated[str, Meta(description="The topic for tagged posts.")] = "tweets.tagged"
    dead_letter_topic: Annotated[
        str, Meta(description="The topic for records that cannot be read or published.")
    ] = "tweets.dead-letters"
    group_id: Annotated[
        str,
        Meta(
            min_length=1,
            description="The Kafka consumer group. Instances in the same group share the work.",
        ),
    ] = "streamner"
    start_from: Annotated[
        Literal["earliest", "latest"] | None,
        Meta(
            description="Where to start reading if the group has no committed offsets. The default "
            "is earliest, but with exactly-once you must choose if the output topic is not empty."
        ),
    ] = None
    delivery: Annotated[
        Literal["at-least-once", "exactly-once"],
        Meta(
            description="With at-least-once, a failure may repeat outputs. With exactly-once, "
            "transactions prevent that."
        ),
    ] = "at-least-once"
    transactional_id: Annotated[
        str | None,
        Meta(
            description="This instance's own id for exactly-once transactions. By default it is "
            "made from the group, the host name and the metrics port."
        ),
    ] = None
    keep_timestamps: Annotated[
        bool,
        Meta(
            description="Give each output record its input's timestamp, instead of the time of "
            "writing."
        ),
    ] = False
    batch_size: Annotated[
        int, Meta(ge=1, le=100_000, description="The most records to handle between commits.")
    ] = 5000
    broker_timeout: Annotated[
        float,
        Meta(ge=2, le=600, description="How many seconds to wait for Kafka before reconnecting."),
    ] = 15.0
    client_library: Annotated[
        Literal["kafka-python", "librdkafka"],
        Meta(
            description="The Kafka client to use. librdkafka is faster, but needs the 'librdkafka' "
            "extra."
        ),
    ] = "kafka-python"
    client: Annotated[
        dict[str, bool | int | float | str],
        Meta(description="Settings to pass to the Kafka client, such as compression_type=zstd."),
    ] = {}  # noqa: RUF012 (msgspec copies it)

    security_protocol: Annotated[
        Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"],
        Meta(description="How to connect to the brokers. SSL encrypts, and SASL logs in."),
    ] = "PLAINTEXT"
    ssl_ca_file: Annotated[
        Path | None,
        Meta(description="A PEM file of certificate authorities to trust instead of the system's."),
    ] = None
    ssl_cert_file: Annotated[
        Path | None, Meta(description="A PEM file with the client certificate, for mutual TLS.")
    ] = None
    ssl_key_file: Annotated[
        Path | None,
        Meta(
            description="A PEM file with the client certificate's private key, unless the "
            "certificate's file holds it."
        ),
    ] = None
    ssl_key_password: Annotated[Secret | None, Meta(description="The private key's password.")] = (
        None
    )
    ssl_key_password_file: Annotated[
        Path | None, Meta(description="A file that holds the private key's password.")
    ] = None
    sasl_mechanism: Annotated[
        Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"],
        Meta(description="How to log in, if the protocol is SASL_SSL or SASL_PLAINTEXT."),
    ] = "SCRAM-SHA-512"
    sasl_username: Annotated[str | None, Meta(description="The user to log in as.")] = None
    sasl_password: Annotated[Secret | None, Meta(description="The user's password.")] = None
    sasl_password_file: Annotated[
        Path | None, Meta(description="A file that holds the user's password.")
    ] = None
    sasl_oauth_token_url: Annotated[
        str | None, Meta(description="The URL of the token server, for OAUTHBEARER.")
    ] = None
    sasl_oauth_client_id: Annotated[
        str | None, Meta(description="The client id for the token server.")
    ] = None
    sasl_oauth_client_secret: Annotated[
        Secret | None, Meta(description="The client secret for the token server.")
    ] = None
    sasl_oauth_client_secret_file: Annotated[
        Path | None, Meta(description="A file that holds the client secret.")
    ] = None
    sasl_oauth_scope: Annotated[
        str | None, Meta(description="The scopes to ask the token server for, separated by spaces.")
    ] = None
    sasl_oauth_extensions: Annotated[
        dict[str, str],
        Meta(
            description="Values to send to the brokers with the token, such as "
            "logicalCluster=lkc-1234."
        ),
    ] = {}  # noqa: RUF012 (msgspec copies it)

    schema_registry_url: Annotated[
        str | None,
        Meta(
            description="The URL of a schema registry, to read Avro and JSON that were written "
            "with its schemas."
        ),
    ] = None
    output_format: Annotated[
        Literal["json", "avro"],
        Meta(description="The format of the output messages. Avro needs a schema registry."),
    ] = "json"
    schema_registry_username: Annotated[
        str | None, Meta(description="The user or API key for the registry.")
    ] = None
    schema_registry_password: Annotated[
        Secret | None, Meta(description="The password or API secret for the registry.")
    ] = None
    schema_registry_password_file: Annotated[
        Path | None, Meta(description="A file that holds the registry's password.")
    ] = None
    schema_registry_ca_file: Annotated[
        Path | None,
        Meta(
            description="A PEM file of certificate authorities to trust for the registry, instead "
            "of the system's."
        ),
    ] = None

    metrics_host: Annotated[
        str,
        Meta(min_length=1, description="The address that serves /metrics, /healthz and /readyz."),
    ] = "127.0.0.1"
    metrics_port: Annotated[
        int,
        Meta(
            ge=0,
            le=HIGHEST_PORT,
            description="The port for metrics and health checks. With 0, any free port is used.",
        ),
    ] = 9464
    instance: Annotated[
        int,
        Meta(
            ge=0, description="This instance's number on its host. It is added to the metrics port."
        ),
    ] = 0
    log_level: Annotated[
        Literal["info", "warning", "error"],
        Meta(description="Log only events that are at least this severe."),
    ] = "info"
    log_format: Annotated[
        Literal["auto", "json", "text"],
        Meta(
            description="The format of the log. With auto, it is text on a terminal and JSON "
            "elsewhere."
        ),
    ] = "auto"

    def __post_init__(self) -> None:
        if not self.bootstrap_servers:
            raise UsageError("No broker is given: set bootstrap_servers, as in localhost:9092.")
        if not all(map(is_address, self.bootstrap_servers)):
            raise UsageError("bootstrap_servers is not valid: write each one as host:port.")
        for topic in self.topics:
            if not TOPIC_NAME.fullmatch(topic):
                raise UsageError(f"{topic!r} is no topic name: use letters, digits, . _ and -.")
        if fed_back := set(self.written_topics).intersection(self.input_topic):
            raise UsageError(
                f"{min(fed_back)!r} is both read and written, so the daemon would feed on its own "
                "output: give the input, the output and the dead letters separate topics."
            )
        if self.output_topic == self.dead_letter_topic:
            raise UsageError("output_topic and dead_letter_topic are the same: separate them.")
        if self.output_format == "avro" and not self.schema_registry_url:
            raise UsageError("Avro output needs a schema registry: set schema_registry_url.")
        if self.port > HIGHEST_PORT:
            raise UsageError(f"metrics_port plus instance is over {HIGHEST_PORT}: lower one.")

    @property
    def logs_in_by_token(self) -> bool:
        return self.security_protocol.startswith("SASL") and self.sasl_mechanism == "OAUTHBEARER"

    @property
    def written_topics(self) -> tuple[str, str]:
        return self.output_topic, self.dead_letter_topic

    @property
    def topics(self) -> tuple[str, ...]:
        return *self.input_topic, *self.written_topics

    @property
    def port(self) -> int:
        return self.metrics_port and self.metrics_port + self.instance
