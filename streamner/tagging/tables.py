"""Entities as an Arrow table, with no Python object for each of them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from streamner.formats.names import NameList
from streamner.jit import Ints, Records, kernel
from streamner.tagging.findings import ids_of, places_of
from streamner.text.characters import Chars, decode
from streamner.text.tokens import Tokens

SCHEMA = pa.schema(
    {
        "row": pa.int64(),
        "text": pa.string(),
        "type": pa.string(),
        "start": pa.int64(),
        "end": pa.int64(),
        "confidence": pa.float64(),
        "id": pa.string(),
    }
)
ENTITIES_AT_ONCE = 100_000  # in a chunk of the table
REPLACEMENT = 0xFFFD  # for half a surrogate pair, which Arrow can't hold

Tagged = tuple[Chars, Tokens, Records]  # some texts as they were written, and what was found


class _Part(NamedTuple):
    findings: Records
    rows: Ints
    starts: Ints
    ends: Ints
    chars: Chars  # the entities' texts, end to end


def table_of(tagged: Iterable[Tagged], types: Sequence[str], names: NameList | None) -> pa.Table:
    chunks = (_Part(*map(np.concatenate, zip(*parts, strict=True))) for parts in _parts(tagged))
    return pa.Table.from_batches([_batch(chunk, types, names) for chunk in chunks], SCHEMA)


def _parts(tagged: Iterable[Tagged]) -> Iterator[list[_Part]]:
    """Those of each chunk."""
    parts: list[_Part] = []
    first_row = count = 0
    for chars, tokens, findings in tagged:
        texts, starts, ends = places_of(findings, tokens)
        own = np.empty((ends - starts).sum(), np.uint32)
        _copy_spans(chars, tokens.origins, texts, starts, ends, own)
        parts.append(_Part(findings, texts + first_row, starts, ends, own))
        first_row, count = first_row + len(tokens.origins) - 1, count + len(findings)
        if count >= ENTITIES_AT_ONCE:
            yield parts
            parts, count = [], 0
    if count:
        yield parts


def _batch(part: _Part, types: Sequence[str], names: NameList | None) -> pa.RecordBatch:
    findings = part.findings
    columns = [
        part.rows,
        _strings(part.chars, part.ends - part.starts),
        pa.array(types, pa.string()).take(findings["type"]),
        part.starts,
        part.ends,
        findings["confidence"],
        _ids(findings["name"], names),
    ]
    return pa.record_batch(columns, schema=SCHEMA)


def _strings(chars: Chars, lengths: Ints) -> pa.Array:
    content = decode(chars).encode() + b"\0"  # which marks where the last one ends
    first_bytes = np.flatnonzero(np.frombuffer(content, np.uint8) & 0xC0 != 0x80)
    offsets = first_bytes[np.concatenate([[0], lengths.cumsum()])]
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(content)]
    return pa.Array.from_buffers(pa.large_string(), len(lengths), buffers).cast(pa.string())


def _ids(rows: Ints, names: NameList | None) -> pa.Array:
    if names is None or not names.has_ids:
        return pa.nulls(len(rows), pa.string())
    distinct, which = np.unique(rows, return_inverse=True)
    return pa.array(ids_of(distinct, names), pa.string()).take(which)


@kernel
def _copy_spans(
    chars: Chars, origins: Ints, texts: Ints, starts: Ints, ends: Ints, copy: Chars
) -> None:
    done = 0
    for at, text in enumerate(texts):
        for char in chars[origins[text] + starts[at] : origins[text] + ends[at]]:
            copy[done] = REPLACEMENT if 0xD800 <= char < 0xE000 else char
            done += 1
