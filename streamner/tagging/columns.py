"""A list, or a column of pandas, Polars or Arrow, as pieces of text for the tokenizer."""

import sys
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from streamner.jit import Ints
from streamner.tagging.batches import edges_of_pieces, pieces
from streamner.text.characters import Chars, encode
from streamner.text.tokens import pack

ROWS_AT_ONCE = 10_000  # so that a column is never copied whole
TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view())

Packed = tuple[Chars, Ints]  # as from `pack`


def packed_pieces(column: Any, size: int) -> Iterator[Packed]:
    """Each of about this many characters. A text that is missing counts as empty."""
    if isinstance(column, str | bytes | dict) or hasattr(type(column), "columns"):
        raise TypeError(f"expected a list or one column of texts, not {type(column).__name__}")
    if isinstance(column, pa.Array):
        return _from_arrow(pa.chunked_array([column]), size)
    # pandas' objects may hold what Arrow refuses, such as half an emoji.
    if hasattr(column, "__arrow_c_stream__") and not _holds_objects(column):
        return _from_arrow(pa.chunked_array(column), size)
    return _from_objects(column, size)


def _holds_objects(column: Any) -> bool:
    dtype = getattr(column, "dtype", None)
    return isinstance(dtype, np.dtype) or getattr(dtype, "storage", None) == "python"


def _from_objects(column: Iterable[Any], size: int) -> Iterator[Packed]:
    remaining, first = iter(column), 0
    while items := list(islice(remaining, ROWS_AT_ONCE)):
        if set(map(type, items)) != {str}:
            items = [
                x if isinstance(x, str) else _missing(x, n) for n, x in enumerate(items, first)
            ]
        yield from map(pack, pieces(items, size))
        first += len(items)


def _missing(item: Any, row: int) -> str:
    pandas = sys.modules.get("pandas")  # whose own nulls exist only once it is imported
    is_nan = isinstance(item, float | np.floating) and np.isnan(item)
    if item is None or is_nan or (pandas and (item is pandas.NA or item is pandas.NaT)):
        return ""
    raise TypeError(f"text {row} is {type(item).__name__}, not str")


def _from_arrow(column: pa.ChunkedArray, size: int) -> Iterator[Packed]:
    if pa.types.is_dictionary(column.type) and column.type.value_type == pa.string_view():
        # Polars' categories are views, which Arrow can't look up.
        column = column.cast(pa.dictionary(column.type.index_type, pa.large_string()))
    for first in range(0, len(column), ROWS_AT_ONCE):
        texts = pa.concat_arrays(list(map(_as_strings, column.slice(first, ROWS_AT_ONCE).chunks)))
        end, nothing = pa.array(["\0", ""], pa.large_string())
        texts = pc.binary_join_element_wise(texts, end, nothing, null_handling="replace")
        _, offsets, content = texts.buffers()
        in_bytes = np.frombuffer(offsets, np.int64, len(texts) + 1)
        origins = np.concatenate([[0], pc.utf8_length(texts).to_numpy().cumsum()])
        for start, stop in pairwise(edges_of_pieces(origins[1:], size)):
            chars = encode(str(content[in_bytes[start] : in_bytes[stop]], "utf-8"))
            yield chars, origins[start : stop + 1] - origins[start]


def _as_strings(chunk: pa.Array) -> pa.Array:
    if chunk.null_count == len(chunk):  # an empty column has whatever type its reader guessed
        return pa.nulls(len(chunk), pa.large_string())
    if pa.types.is_dictionary(chunk.type):
        return _as_strings(chunk.dictionary_decode())
    if chunk.type not in TEXT_TYPES:
        raise TypeError(f"expected a column of texts, not of {chunk.type}")
    return chunk.cast(pa.large_string())
