"""A post a row of a table."""

from collections.abc import Iterator, Sequence
from io import BufferedReader

from streamner.formats.files import line_blocks
from streamner.formats.post_files.batch import Batch, refusal
from streamner.formats.posts import MAX_TEXT_CHARACTERS, Post, Reason, Refused
from streamner.formats.posts.privacy import PRIVATE, holds_private
from streamner.formats.settings import ReadingSettings
from streamner.formats.tables import BadRow, Header, Layout, MisplacedHeader, Table
from streamner.text.safe import for_terminal

DELIMITERS = ",;\t|"
TEXT_COLUMNS = ("full_text", "text", "tweet_text", "tweet", "content", "message", "body")
ID_COLUMNS = ("id_str", "id", "tweet_id", "status_id")


def read_posts(stream: BufferedReader, settings: ReadingSettings, usual: str) -> Iterator[Batch]:
    """`usual` is the delimiter to take if the header shows none."""
    headings: dict[str, tuple[str, ...]] = {
        "text": (settings.text_field,) if settings.text_field else TEXT_COLUMNS,
        "id": (settings.id_field,) if settings.id_field else ID_COLUMNS,
        "created_at": ("created_at",),
        "lang": ("lang", "language"),
    }
    try:
        table = Table(line_blocks(stream), Layout(headings, ["text"], usual + DELIMITERS))
    except MisplacedHeader as misplaced:
        return refusal(str(misplaced), misplaced.line)
    if not table.header.line:
        if any(rows.cells or rows.problems for rows in table.batches()):
            return refusal(
                f"no header names a column {' or '.join(headings['text'])}; name the text's "
                "column with --text-field, or use --file-format lines if each line is a post"
            )
    elif settings.id_field and "id" not in table.header.columns:
        return refusal(f"no column is named '{for_terminal(settings.id_field)}'; check id_field")
    return _batches(table, settings)


def _batches(table: Table, settings: ReadingSettings) -> Iterator[Batch]:
    names = [name.strip().lower() for name in table.header.names]
    marks = [index for index, name in enumerate(names) if name.endswith("visibility")]
    for rows, problems in table.batches():
        posts, private = [], 0
        for number, row in rows:
            if not settings.include_private and (
                any(row[index].strip().lower() in PRIVATE for index in marks if index < len(row))
                or holds_private("".join(row).encode(errors="replace"))
            ):
                private += 1
                continue
            try:
                posts.append(_post(row, table.header, settings.embed_source))
            except (BadRow, Refused) as problem:
                problems.append((number, str(problem)))
        yield Batch(posts, sorted(problems), private=private)


def _post(row: Sequence[str], header: Header, keep_source: bool) -> Post:
    try:
        "".join(row).encode()
    except UnicodeEncodeError:
        raise Refused(Reason.NOT_UTF8) from None
    if len(row) <= header.columns["text"] or any(row[len(header.names) :]):
        raise BadRow(
            f"the header has {len(header.names)} cells and this row {len(row)}; put text that "
            f"holds {header.delimiter!r} or a line break in quotes, and remove any notes"
        )
    cells = {field: row[index] for field, index in header.columns.items() if index < len(row)}
    if len(cells["text"]) > MAX_TEXT_CHARACTERS:
        raise Refused(Reason.TOO_LONG)
    details = [cells.get(field, "").strip() or None for field in ("id", "created_at", "lang")]
    identifier, created_at, lang = details
    source = dict(zip(header.names, row, strict=False)) if keep_source else None
    return Post(cells["text"], identifier, created_at, lang, source=source)
