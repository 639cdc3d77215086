"""Entities as an Arrow table, with no Python object for each of them."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from streamner.formats.names import NameList
from streamner.jit import Ints, Records, Rows, kernel
from streamner.tagging.findings import ids_of, places_of
from streamner.text.characters import Chars
from streamner.text.tokens import Tokens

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

Tagged = tuple[
    Chars, Tokens, Records
]  # some texts as they were written, and what was found in them


def table_of(tagged: Iterable[Tagged], types: Sequence[str], names: NameList | None) -> pa.Table:
    batches, first_row = [], 0
    for chars, tokens, findings in tagged:
        rows, starts, ends = places_of(findings, tokens)
        columns = [
            _numbers(rows + first_row, WHOLE),
            _strings(chars, tokens.origins[rows] + starts, ends - starts),
            pa.array([types[kind] for kind in findings["type"].tolist()], STRING),
            _numbers(starts, WHOLE),
            _numbers(ends, WHOLE),
            _numbers(findings["confidence"].copy(), FRACTION),
            pa.array(ids_of(findings["name"], names), STRING)
            if names and names.has_ids
            else pa.nulls(len(rows), STRING),
        ]
        batches.append(pa.RecordBatch.from_arrays(columns, schema=SCHEMA))
        first_row += len(tokens.origins) - 1
    return pa.Table.from_batches(batches, SCHEMA)


def _numbers(numbers: np.ndarray, kind: pa.DataType) -> pa.Array:
    return pa.Array.from_buffers(kind, len(numbers), [None, pa.py_buffer(numbers)])


def _strings(chars: Chars, starts: Ints, lengths: Ints) -> pa.Array:
    offsets = np.zeros(len(starts) + 1, np.int32)
    content = np.empty(4 * lengths.sum(), np.uint8)
    size = _in_utf8(chars, starts, lengths, offsets, content)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(content[:size].copy())]
    return pa.Array.from_buffers(STRING, len(starts), buffers)


@kernel
def _in_utf8(chars: Chars, starts: Ints, lengths: Ints, offsets: Rows, content: np.ndarray) -> int:
    size = 0
    for at, start in enumerate(starts):
        for written in chars[start : start + lengths[at]]:
            char = REPLACEMENT if 0xD800 <= written < 0xE000 else np.int64(written)
            more = int(char >= 0x80) + int(char >= 0x800) + int(char >= 0x10000)
            content[size] = FIRST_BYTES[more] | char >> 6 * more
            for byte in range(1, more + 1):
                content[size + byte] = 0x80 | char >> 6 * (more - byte) & 0x3F
            size += more + 1
        offsets[at + 1] = size
    return size
