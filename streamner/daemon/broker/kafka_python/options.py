"""What each Kafka client is told: our tuning, then the user's settings, then the guarantee."""

import difflib
import re
from typing import Any

import msgspec
from kafka import KafkaConsumer, KafkaProducer

from streamner.daemon.broker import timings
from streamner.daemon.broker.kafka_python.security import security_options
from streamner.daemon.settings import Settings
from streamner.errors import UsageError

FETCH_BYTES = 3_000_000  # about what one poll takes; more would only wait in memory
GUARANTEE = {
    "acks": -1,
    "allow_auto_create_topics": False,
    "auto_offset_reset": "none",  # a silent reset would hide records lost to retention
    "check_crcs": True,
    "enable_auto_commit": False,
    "enable_idempotence": True,
    "isolation_level": "read_committed",
    "retries": float("inf"),
}
TUNING = {
    "batch_size": 512 << 10,
    "client_id": "streamner",
    "enable_incremental_fetch_sessions": False,  # they leave quiet partitions' lag unknown
    "fetch_max_bytes": FETCH_BYTES,
    "fetch_max_wait_ms": 500,
    "heartbeat_interval_ms": timings.HEARTBEAT_INTERVAL,
    "linger_ms": 500,  # each batch ends with a flush, so nothing waits this long
    "max_partition_fetch_bytes": FETCH_BYTES,
    "max_poll_interval_ms": timings.MAX_POLL_INTERVAL,
    "metadata_max_age_ms": timings.METADATA_AGE,
    "metrics_enabled": False,
    "reconnect_backoff_max_ms": timings.LONGEST_RECONNECT_BACKOFF,
    "retry_backoff_ms": timings.RETRY_BACKOFF,
    "session_timeout_ms": timings.SESSION_TIMEOUT,
    "transaction_timeout_ms": timings.TRANSACTION_TIMEOUT,
}
# These have settings of their own, or take Python objects.
NOT_PASSED = re.compile(
    r"ssl_.*|sasl_.*|security_protocol|bootstrap_servers|group_id|transactional_id"
    r"|max_poll_records|.*serializer|partition.*|.*callback|metric.*|selector|socket_options"
    r"|kafka_client|consumer_timeout_ms"
)
DEFAULTS = KafkaConsumer.DEFAULT_CONFIG | KafkaProducer.DEFAULT_CONFIG
PROXY = re.compile(r"[a-z0-9]+://[!-Z_-~]+")
CODECS = ("gzip", "snappy", "lz4", "zstd")


def client_options(settings: Settings) -> dict[str, Any]:
    """The options of all clients together; each takes those that it knows."""
    timeout_ms = int(settings.broker_timeout * 1000)
    return {
        "bootstrap_servers": list(settings.bootstrap_servers),
        "bootstrap_timeout_ms": timeout_ms // 3,
        "max_block_ms": timeout_ms,
        "request_timeout_ms": timeout_ms,
        "connections_max_idle_ms": 30 * timeout_ms,  # the client wants these two to be longer
        "delivery_timeout_ms": 30 * timeout_ms,
        **TUNING,
        **{name: _passed_through(name, value) for name, value in settings.client.items()},
        **security_options(settings),
        **GUARANTEE,
    }


def _passed_through(name: str, value: object) -> object:
    if name in GUARANTEE:
        raise UsageError(f"The client setting {name} could break delivery guarantees: remove it.")
    if NOT_PASSED.fullmatch(name):
        raise UsageError(f"streamner itself sets the client's {name}: see `streamner serve -h`.")
    if name not in DEFAULTS:
        [nearest] = difflib.get_close_matches(name, DEFAULTS, n=1, cutoff=0)
        raise UsageError(f"Unknown client setting {name!r}: did you mean {nearest!r}?")
    if name == "compression_type" and value not in CODECS:
        raise UsageError(f"compression_type is not valid: choose one of {', '.join(CODECS)}.")
    if "proxy" in name and not PROXY.fullmatch(str(value)):  # the client would log its password
        raise UsageError(f"{name} is not valid: write it as scheme://[user:password@]host:port.")
    kind: object = int if name.endswith(("_ms", "_bytes")) else type(DEFAULTS[name] or "")
    if name == "api_version":
        value, kind = str(value).split("."), tuple[int, ...]
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(f"The client setting {name} is not valid: {error}.") from None
