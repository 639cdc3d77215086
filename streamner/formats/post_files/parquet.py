"""A post a row of a Parquet file, of which only the columns that we need are read."""

import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from io import BufferedReader
from itertools import repeat
from pathlib import Path
from typing import IO, Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from streamner.formats.post_files.batch import Batch, Piece, refusal
from streamner.formats.post_files.rows import row_reader
from streamner.formats.posts import Reason, Refused, Wanted
from streamner.formats.posts.row_reader import Unreadable, is_audience

ROWS_PER_BATCH = 2000
READ_BYTES = 1 << 20

_encode = msgspec.json.Encoder().encode


def read_pieces(stream: BufferedReader, path: Path | None, wanted: Wanted) -> Iterator[Piece]:
    """Its index is at its end, so a stream that has no plain file is first copied to one."""
    with path.open("rb") if path else tempfile.TemporaryFile() as file:
        if not path:
            shutil.copyfileobj(stream, file)
        try:
            yield from _pieces(file, wanted)
        except Unreadable as problem:
            yield from refusal(f"a table in which {problem}", line=0)
        except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
            why = f"damaged or cut short ({str(error).strip()}); fetch or export it again"
            yield from refusal(why, line=0)


def _pieces(file: IO[bytes], wanted: Wanted) -> Iterator[Piece]:
    table = pq.ParquetFile(file, buffer_size=READ_BYTES, pre_buffer=False)
    schema = table.schema_arrow
    headings = tuple(schema.names)
    reader = row_reader(headings, wanted)
    if not any(map(_may_hold_text, (schema.types[index] for index in reader.text_columns))):
        raise Unreadable("the text's column holds no text; name the right one with --text-field")
    leaves = [table.schema.column(index).path for index in range(len(table.schema))]
    names = [
        name
        for index, name in enumerate(headings)
        if wanted.keep_source
        or index in reader.columns
        or any(leaf.startswith(f"{name}.") and is_audience(leaf) for leaf in leaves)
    ]
    done, rows = 0, table.metadata.num_rows
    for part in table.iter_batches(ROWS_PER_BATCH, columns=names, use_threads=False):
        columns = dict(zip(part.schema.names, map(_plain_values, part.columns), strict=True))
        decode = partial(_decode, columns, done + 1, headings, wanted)
        done += part.num_rows
        yield Piece(decode, done / (rows or 1))


def _decode(
    columns: dict[str, list[Any]], first: int, headings: tuple[str, ...], wanted: Wanted
) -> Batch:
    reader, batch = row_reader(headings, wanted), Batch(unit="row")
    cells = zip(*(columns.get(name, repeat(None)) for name in headings), strict=False)
    chosen = zip(*columns.values(), strict=True)
    contents = (_encode(dict(zip(columns, row, strict=True))) for row in chosen)
    for number, (row, content) in enumerate(zip(cells, contents, strict=True), first):
        try:
            batch.add(reader.read(row, content))
        except UnicodeDecodeError:
            batch.problems.append((number, str(Refused(Reason.NOT_UTF8))))
        except Refused as refused:
            batch.problems.append((number, str(refused)))
    return batch


def _may_hold_text(kind: Any) -> bool:
    return bool(pa.types.is_null(kind) or not pa.types.is_primitive(kind))


def _plain_values(column: Any) -> list[Any]:
    """Such as JSON has, with a time as its text."""
    kind = column.type
    if pa.types.is_timestamp(kind):  # Python's times have no nanoseconds
        column = column.cast(pa.timestamp("us", kind.tz), safe=False)
    values: list[Any] = column.to_pylist()
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return values
    plain: list[Any] = msgspec.to_builtins(values, enc_hook=str, builtin_types=[bytes])
    return plain
