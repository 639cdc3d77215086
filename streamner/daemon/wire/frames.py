"""Confluent's frame: a zero byte and a schema's id in four more, before the body."""

from collections.abc import Callable, Mapping
from typing import NoReturn

from streamner.formats.posts import Refused

FRAME_BYTES = 5
UNKNOWN_SCHEMA = "unknown_schema"
BAD_AVRO = "bad_avro"

Opener = Callable[[bytes], bytes]  # from a body to JSON or text


def frame(schema_id: int) -> bytes:
    return schema_id.to_bytes(FRAME_BYTES)


def schema_id_of(payload: bytes | None) -> int | None:
    if payload and payload[0] == 0 and len(payload) >= FRAME_BYTES:
        return int.from_bytes(payload[1:FRAME_BYTES], signed=True)
    return None


def unframed(payload: bytes | None, openers: Mapping[int, Opener]) -> bytes | None:
    """A payload with no frame stays as it is. Raises `Refused`."""
    if not payload or payload[0] or (schema_id := schema_id_of(payload)) is None:
        return payload
    return openers[schema_id](payload[FRAME_BYTES:])


def refusing(reason: str, message: str) -> Opener:
    def refuse(_: bytes) -> NoReturn:
        raise Refused(reason, explanation=message)

    return refuse
