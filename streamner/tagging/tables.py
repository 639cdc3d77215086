"""Entities as an Arrow table, with no Python object for each of them."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from streamner.formats.names import NameList
from streamner.jit import Records, Rows, kernel
from streamner.tagging.findings import Tagged, ids_of
from streamner.text.characters import Chars

WHOLE, FRACTION, STRING = pa.int64(), pa.float64(), pa.string()
SCHEMA = pa.schema(
    {
        "row": WHOLE,
        "text": STRING,
        "type": STRING,
        "start": WHOLE,
        "end": WHOLE,
        "confidence": FRACTION,
        "id": STRING,
    }
)
REPLACEMENT = 0xFFFD  # for half a surrogate pair, which Arrow can't hold
FIRST_BYTES = (0, 0xC0, 0xE0, 0xF0)  # of UTF-8, by how many bytes follow


def table_of(tagged: Iterable[Tagged], types: Sequence[str], names: NameList | None) -> pa.Table:
    batches = []
    for chars, found in tagged:
        columns = [
            _numbers(found["text"], WHOLE),
            _strings(chars, found),
            pa.array([types[kind] for kind in found["type"].tolist()], STRING),
            _numbers(found["start"], WHOLE),
            _numbers(found["end"], WHOLE),
            _numbers(found["confidence"], FRACTION),
            pa.array(ids_of(found["name"], names), STRING)
            if names and names.has_ids
            else pa.nulls(len(found), STRING),
        ]
        batches.append(pa.RecordBatch.from_arrays(columns, schema=SCHEMA))
    return pa.Table.from_batches(batches, SCHEMA)


def _numbers(numbers: np.ndarray, kind: pa.DataType) -> pa.Array:
    return pa.Array.from_buffers(kind, len(numbers), [None, pa.py_buffer(numbers.copy())])


def _strings(chars: Chars, found: Records) -> pa.Array:
    offsets = np.zeros(len(found) + 1, np.int32)
    content = np.empty(4 * len(chars), np.uint8)  # entities never overlap
    size = _in_utf8(chars, found, offsets, content)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(content[:size].copy())]
    return pa.Array.from_buffers(STRING, len(found), buffers)


@kernel
def _in_utf8(chars: Chars, found: Records, offsets: Rows, content: np.ndarray) -> int:
    size = 0
    for number, entity in enumerate(found):
        for written in chars[entity["at"] : entity["at"] + entity["end"] - entity["start"]]:
            char = REPLACEMENT if 0xD800 <= written < 0xE000 else np.int64(written)
            more = int(char >= 0x80) + int(char >= 0x800) + int(char >= 0x10000)
            content[size] = FIRST_BYTES[more] | char >> 6 * more
            for byte in range(1, more + 1):
                content[size + byte] = 0x80 | char >> 6 * (more - byte) & 0x3F
            size += more + 1
        offsets[number + 1] = size
    return size
