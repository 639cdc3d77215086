"""The output in Avro's terms, made from its types.

One record serves for posts and deletions, and each field has one type, because that is what a
table can hold. A value that may be of several types is text.
"""

from collections import defaultdict
from collections.abc import Callable
from types import NoneType
from typing import Any, NamedTuple, get_args

import msgspec
from msgspec import inspect

from streamner.messages.message import Output
from streamner.messages.rows import as_text

PRIMITIVES = {bool: "boolean", int: "long", float: "double", str: "string"}
PLAIN_SHAPES = {type(inspect.type_info(kind)): name for kind, name in PRIMITIVES.items()}


def _unchanged(value: Any) -> Any:
    return value


class _Form(NamedTuple):
    type: Any  # as a schema writes it
    convert: Callable[[Any], Any] = _unchanged  # makes a value that is not null fit that type


def avro_schema() -> dict[str, Any]:
    return {"namespace": "streamner"} | dict(_OUTPUT.type)


def as_avro_record(output: Output) -> Any:
    return _OUTPUT.convert(output)


def _record(*kinds: type) -> _Form:
    """With the fields of all these Structs, and the name of the first."""
    namesakes = defaultdict(list)
    for kind in kinds:
        for field in msgspec.structs.fields(kind):
            namesakes[field.name].append(field)
    fields, conversions, nulls = [], {}, {}
    for name, each in namesakes.items():
        form = _form(inspect.type_info(each[0].type))
        filled = [field.required and NoneType not in get_args(field.type) for field in each]
        fields.append({"name": name} | _declared(form.type, sum(filled) == len(kinds)))
        conversions[name] = form.convert
        if isinstance(fields[-1]["type"], list):
            conversions[name], nulls[name] = _in_union(form), ("null", None)

    def convert(struct: msgspec.Struct) -> dict[str, Any]:
        record: dict[str, Any] = nulls.copy()
        for name, value in msgspec.structs.asdict(struct).items():
            if value is not None:
                record[name] = conversions[name](value)
        return record

    return _Form({"type": "record", "name": kinds[0].__name__, "fields": fields}, convert)


def _in_union(form: _Form) -> Callable[[Any], Any]:
    """fastavro is told the branch, since trying each one takes most of its time."""
    branch, convert = form.type["type"] if isinstance(form.type, dict) else form.type, form.convert
    return lambda value: ("null" if (fit := convert(value)) is None else branch, fit)


def _declared(kind: Any, required: bool) -> dict[str, Any]:
    """A field that is left out is false, empty or null."""
    if required:
        return {"type": kind}
    if kind == "boolean":
        return {"type": kind, "default": False}
    if isinstance(kind, dict) and kind["type"] == "array":
        return {"type": kind, "default": []}
    return {"type": ["null", kind], "default": None}


def _form(shape: inspect.Type) -> _Form:
    match shape:
        case inspect.Metadata(type=only) | inspect.UnionType(types=[only, inspect.NoneType()]):
            return _form(only)
        case inspect.LiteralType(values=[first, *_]):
            return _Form(PRIMITIVES[type(first)])
        case inspect.ListType(item_type=inspect.StructType(cls=kind)):
            return _array(_record(kind))
        case inspect.DictType():
            return _Form({"type": "map", "values": ["null", "string"]}, _as_texts)
        case _ if type(shape) in PLAIN_SHAPES:
            return _Form(PLAIN_SHAPES[type(shape)])
    return _Form("string", as_text)


def _array(item: _Form) -> _Form:
    return _Form({"type": "array", "items": item.type}, lambda items: [*map(item.convert, items)])


def _as_texts(values: dict[str, object]) -> dict[str, str | None]:
    return {key: as_text(value) for key, value in values.items()}


_OUTPUT = _record(*get_args(Output))
