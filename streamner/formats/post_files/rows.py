"""A post a row of CSV or TSV."""

from collections.abc import Iterator
from functools import lru_cache, partial
from io import BufferedReader

from streamner.formats.files import line_blocks
from streamner.formats.post_files.batch import Batch, Piece, refusal
from streamner.formats.posts import Reason, Refused, Wanted
from streamner.formats.posts.row_reader import TEXT_HEADINGS, RowReader, Unreadable, no_text_column
from streamner.formats.tables import BadRow, Header, Layout, MisplacedHeader, Rows, Table

DELIMITERS = ",;\t|"
# Any of these beside the text's heading shows that a row is the header.
OTHER_HEADINGS = (
    "id",
    "id_str",
    "tweet_id",
    "status_id",
    "created_at",
    "date",
    "lang",
    "language",
    "user",
    "username",
    "author",
    "label",
)
WITH_NO_HEADER = "give --no-header and the text's column number as --text-field"


def read_pieces(
    stream: BufferedReader, wanted: Wanted, usual: str, has_header: bool
) -> Iterator[Piece]:
    """`usual` is the delimiter to take if the table shows none."""
    named = wanted.text_field  # which may lead into a cell
    headings = {"text": [named, named.partition(".")[0]] if named else TEXT_HEADINGS}
    layout = Layout(
        headings | {"other": list(OTHER_HEADINGS)},
        ["text"],
        usual + DELIMITERS,
        guesses=not wanted.text_field,
        numbered=not has_header,
    )
    try:
        table = Table(line_blocks(stream), layout)
        if table.header.names:
            row_reader(tuple(table.header.names), wanted)  # which may refuse it
            return (Piece(partial(_decode, x, table.header, wanted)) for x in table.batches())
    except MisplacedHeader as misplaced:
        return refusal(f"{misplaced}, or {WITH_NO_HEADER}", misplaced.line)
    except Unreadable as problem:
        return refusal(str(problem))
    if any(rows.cells or rows.problems for rows in table.batches()):
        others = (
            f"if there is no header, {WITH_NO_HEADER}; if each line is a post, --file-format lines"
        )
        return refusal(f"{no_text_column(wanted)}; {others}")
    return iter(())


@lru_cache(1)
def row_reader(names: tuple[str, ...], wanted: Wanted) -> RowReader:
    return RowReader(names, wanted)


def _decode(rows: Rows, header: Header, wanted: Wanted) -> Batch:
    reader, width = row_reader(tuple(header.names), wanted), len(header.names)
    batch = Batch(problems=[*rows.problems])
    for number, row in rows.cells:
        try:
            cells = row if len(row) == width else _fitted(row, header)
            batch.add(reader.read(cells, "\n".join(row).encode()))
        except UnicodeEncodeError:
            batch.problems.append((number, str(Refused(Reason.NOT_UTF8))))
        except (BadRow, Refused) as problem:
            batch.problems.append((number, str(problem)))
    batch.problems.sort()
    return batch


def _fitted(row: list[str], header: Header) -> list[str | None]:
    """Spreadsheets add empty cells at the end of a row, and people leave them out."""
    width = len(header.names)
    if len(row) <= header.columns["text"] or any(row[width:]):
        raise BadRow(
            f"the {'header' if header.line else 'first row'} has {width} cells and this row "
            f"{len(row)}; put text that holds {header.delimiter!r} or a line break in quotes, and "
            "remove any notes"
        )
    return [*row[:width], *[None] * (width - len(row))]
