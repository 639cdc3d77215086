"""A list, or a column of pandas, Polars or Arrow, as lists of texts."""

import sys
from collections.abc import Iterator
from itertools import compress, count, islice, repeat
from operator import is_not
from typing import Any

import numpy as np

ROWS_AT_ONCE = 10_000  # so that a column is never copied whole


def texts_of(column: Any) -> Iterator[list[str]]:
    """A text that is missing counts as empty."""
    if isinstance(column, str | bytes | dict) or hasattr(type(column), "columns"):
        raise TypeError(f"expected a list or one column of texts, not {type(column).__name__}")
    first = 0
    for items in _slices(column):
        for row in compress(count(), map(is_not, map(type, items), repeat(str))):
            items[row] = _as_text(items[row], first + row)
        yield items
        first += len(items)


def _slices(column: Any) -> Iterator[list[Any]]:
    """A slice at a time, since iterating over a column is slow."""
    if hasattr(column, "__array__"):
        # The class is asked, since a column of Polars is slow to say no.
        values = _without_index(column) if hasattr(type(column), "array") else column
        is_polars = type(column).__module__.startswith("polars")
        for first in range(0, len(values), ROWS_AT_ONCE):
            some = values[first : first + ROWS_AT_ONCE] if len(values) > ROWS_AT_ONCE else values
            yield some.to_list() if is_polars else np.asarray(some).tolist()
    else:
        remaining = iter(column)
        yield from iter(lambda: list(islice(remaining, ROWS_AT_ONCE)), [])


def _without_index(column: Any) -> Any:
    """What a column of pandas holds. It wraps Arrow's array at the cost of thirty posts."""
    values = column.array
    is_arrow = getattr(values.dtype, "storage", None) == "pyarrow"
    return values.__arrow_array__() if is_arrow else values


def _as_text(item: Any, row: int) -> str:
    if item is None or isinstance(item, str):
        return item or ""
    pandas = sys.modules.get("pandas")  # whose own nulls exist only once it is imported
    is_nan = isinstance(item, float | np.floating) and item != item
    if is_nan or (pandas and (item is pandas.NA or item is pandas.NaT)):
        return ""
    raise TypeError(f"text {row} is {type(item).__name__}, not str")
