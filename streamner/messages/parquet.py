"""Writes rows of entities as Parquet, a row group at a time."""

import io
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from streamner.messages.message import Output
from streamner.messages.rows import FIELDS, EntityRows

GROUP_BYTES = 16 << 20
GROUP_BATCHES = 1000  # a slow pipe gives many small ones
TYPES = {  # the other columns are strings
    "start": pa.int32(),
    "end": pa.int32(),
    "confidence": pa.float64(),
    "time": pa.timestamp("us", "UTC"),
    "deleted": pa.bool_(),
}


class ParquetEncoder:
    def __init__(self, rows: EntityRows) -> None:
        self._rows = rows
        self._written = io.BytesIO()
        self._writer = pq.ParquetWriter(self._written, self._table([]).schema, compression="zstd")
        self._waiting: list[Any] = []
        self._waiting_bytes = 0

    def render(self, outputs: Sequence[Output]) -> Any:
        return self._table(list(self._rows.of(outputs)))

    def encode(self, table: Any) -> bytes:
        """Nothing, until there is a whole row group."""
        if table.num_rows:
            self._waiting.append(table)
            self._waiting_bytes += table.nbytes
        if self._waiting_bytes >= GROUP_BYTES or len(self._waiting) >= GROUP_BATCHES:
            self._write_group()
        return self._take_written()

    def finish(self) -> bytes:
        self._write_group()
        self._writer.close()
        return self._take_written()

    def _table(self, rows: list[list[Any]]) -> Any:
        """The user's fields are the members of one column, as they are in a message."""
        columns: dict[str, Any] = {}
        for index, name in enumerate(self._rows.columns):
            column = pa.array([row[index] for row in rows], TYPES.get(name, pa.string()))
            if name.startswith(FIELDS):
                columns.setdefault("fields", {})[name.removeprefix(FIELDS)] = column
            else:
                columns[name] = column
        if fields := columns.get("fields"):
            columns["fields"] = pa.StructArray.from_arrays(list(fields.values()), list(fields))
        return pa.table(columns)

    def _write_group(self) -> None:
        if self._waiting:
            self._writer.write_table(pa.concat_tables(self._waiting))
        self._waiting, self._waiting_bytes = [], 0

    def _take_written(self) -> bytes:
        written = self._written.getvalue()
        self._written.seek(0)
        self._written.truncate()
        return written
