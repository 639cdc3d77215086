"""The output's JSON Schema, made from its types."""

from typing import Any, get_args

import msgspec

from streamner.messages.message import Output

CUSTOM_TYPES: dict[type, dict[str, Any]] = {object: {"description": "Any JSON."}}


def json_schema() -> dict[str, Any]:
    kinds, definitions = msgspec.json.schema_components(
        get_args(Output), schema_hook=lambda kind: CUSTOM_TYPES[kind]
    )
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A message of streamner",
        "oneOf": list(kinds),
        "$defs": definitions,
    }
