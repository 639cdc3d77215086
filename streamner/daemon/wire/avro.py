"""Avro bodies, in and out."""

import io
import json
from collections.abc import Callable, Sequence
from typing import Any

import fastavro
import msgspec

from streamner.daemon.wire.frames import BAD_AVRO, Opener, frame, refusing
from streamner.formats.posts import Reason, Refused
from streamner.messages.avro import as_avro_record, avro_schema
from streamner.messages.message import Output

MAX_BODY_BYTES = 1 << 20  # Kafka's own default. In memory it may grow two hundred times
# Reading needs neither. Left in, a date past the year 9999 in a field that we don't use would spoil
# its post, a long decimal would take quadratic time, and a default that Java allows could fail.
IGNORED_IN_A_SCHEMA = ("logicalType", "default")
RAW_BYTES = ("bytes", {"type": "bytes"})  # which Confluent's serialisers write with no length


def avro_encoder(schema_id: int) -> Callable[[Output], bytes]:
    schema, prefix = fastavro.parse_schema(avro_schema()), frame(schema_id)

    def encode(output: Output) -> bytes:
        body = io.BytesIO()
        fastavro.schemaless_writer(body, schema, as_avro_record(output))
        return prefix + body.getvalue()

    return encode


def avro_opener(schema_id: int, texts: Sequence[str]) -> Opener:
    """`texts` ends with the schema, which comes after those that it refers to."""
    try:
        *referred, own = (json.loads(text, object_hook=_essentials) for text in texts)
        named: dict[str, Any] = {}
        for each in referred:
            fastavro.parse_schema(each, named)
        # Only a record remembers the types that it refers to. It adds no bytes to its one field.
        fields = [{"name": "value", "type": own}]
        schema = fastavro.parse_schema({"type": "record", "name": "_", "fields": fields}, named)
    except Exception as error:  # fastavro has no one kind of error
        problem = f"schema {schema_id} is not valid Avro ({type(error).__name__}); mend the schema"
        return refusing(BAD_AVRO, problem)
    if own in RAW_BYTES:
        return bytes
    return lambda body: _as_payload(_read(body, schema, schema_id))


def _essentials(members: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in members.items() if key not in IGNORED_IN_A_SCHEMA}


def _read(body: bytes, schema: Any, schema_id: int) -> object:
    if len(body) > MAX_BODY_BYTES:
        advice = f"Avro larger than {MAX_BODY_BYTES >> 20} MiB; put less in each record"
        raise Refused(Reason.TOO_LARGE, explanation=advice)
    file = io.BytesIO(body)
    try:
        record: Any = fastavro.schemaless_reader(file, schema)
    except Exception as error:  # whose own words may quote the payload
        raise _misfit(schema_id, type(error).__name__) from None
    if file.tell() < len(body):
        raise _misfit(schema_id, "bytes are left over")
    return record["value"]


def _misfit(schema_id: int, detail: str) -> Refused:
    return Refused(
        BAD_AVRO,
        explanation=f"not Avro of schema {schema_id} ({detail}); it is damaged, or its producer "
        "uses another registry than schema_registry_url",
    )


def _as_payload(value: object) -> bytes:
    if value is None:
        return b""
    return value.encode() if isinstance(value, str) else msgspec.json.encode(_filled(value))


def _filled(value: Any) -> Any:
    """Avro cannot leave a field out, and a source is known by the fields that it has."""
    if type(value) is dict:
        return {key: _filled(member) for key, member in value.items() if member is not None}
    return list(map(_filled, value)) if type(value) is list else value
