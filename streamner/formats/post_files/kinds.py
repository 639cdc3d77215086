"""What kind of file it is, by its name and its first bytes."""

import re
from pathlib import Path

from streamner.formats.files import COMPRESSED
from streamner.formats.post_files.arrays import ARCHIVE_PREFIX
from streamner.formats.posts import Reason, Refused

OPENS_PARQUET = b"PAR1\x15"
# An array of objects, an empty array, or a bracket or brace on a line of its own.
OPENS_DOCUMENT = re.compile(rb'\s*+(?:\[\s*+\{\s*+"|\[\s*+\]\s*+\Z|[\[{][ \t]*+[\r\n])')
# In a file named .json: anything but an object that ends on its first line, a serialised one,
# or an event stream.
OPENS_JSON_FILE = re.compile(
    rb'\s*+(?:(?!"[{\[]|:|event:|data:)[^{]|\{[^\r\n]*[,\[{][ \t]*+[\r\n])'
)
# The header of a table of statuses, whose private ones must never be tagged as lines of text.
OPENS_STATUSES = re.compile(rb'(?=.*visibility\b)(?=.*\b(?:content|text)\b)[\w.",;\t|]++\r?\n')

UNPACK = "unpack it, and give the files in it, such as an account archive's tweets.js"
EXPORT = "export it as JSON Lines, CSV or Parquet"
OTHER_KINDS = {
    rb"PK\x03\x04": f"a ZIP file or a workbook; save a workbook as CSV, or {UNPACK}",
    rb"(?s).{257}ustar[\0 ]": f"a tar archive; {UNPACK}",
    rb"7z\xbc\xaf|Rar!\x1a": f"a 7-Zip or RAR archive; {UNPACK}",
    rb"\xd0\xcf\x11\xe0": "a workbook or another Office file; save it as CSV",
    rb"SQLite format 3\0": f"an SQLite database; {EXPORT}",
    rb"Obj\x01": f"an Avro file; {EXPORT}",
    rb"ARROW1\0": f"an Arrow or Feather file; {EXPORT}",
    rb"\x80[\x02-\x05]": f"a Python pickle; {EXPORT}",
    rb"ORC\s?[\0-\x08\x0b\x0e-\x1f]": f"an ORC file; {EXPORT}",
    rb"\x04\x22\x4d\x18|\xff\x06\0\0sNaPpY": "compressed with LZ4 or Snappy; decompress it",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image; give the posts as text",
    rb"(?i)(?:\xef\xbb\xbf)?\s*+(?:<\?xml |<!doctype html|\{\\rtf1)": f"HTML, XML or RTF; {EXPORT}",
    rb"%PDF-\d": "a PDF; save its posts as text, one a line",
    # As pprint spreads one over lines, of which only the first would be known for what it is.
    rb"\s*+\[?\{\s*+'[^'\n]*+':[^\n]*[^}\s],\r?\n +[\[{]?'": str(Refused(Reason.PYTHON_VALUE)),
}
BOMS = {"utf-32": (b"\xff\xfe\0\0", b"\0\0\xfe\xff"), "utf-16": (b"\xff\xfe", b"\xfe\xff")}
CONTROL = re.compile(rb"[\0-\x08\x0e-\x1a\x1c-\x1f]")  # a tenth of random bytes
SAMPLED_BYTES = 1024


def other_kind(head: bytes) -> str | None:
    """Why we don't read it, if it is of a well-known kind that we don't."""
    return next((why for opening, why in OTHER_KINDS.items() if re.match(opening, head)), None)


def not_text(head: bytes) -> str | None:
    """Why it can't be text, of which a stray control byte spoils only one line."""
    sample = head[:SAMPLED_BYTES]
    if name := next((name for name, marks in BOMS.items() if sample.startswith(marks)), None):
        return f"{name.upper()}, not UTF-8; give --encoding {name}"
    if len(CONTROL.findall(sample)) > max(8, len(sample) / 16):
        return f"binary data; {EXPORT}, or give --encoding utf-16-le if it is text in that encoding"
    return None


def recognise(path: Path, head: bytes) -> str:
    """The format of a file of text."""
    suffix = (path.with_suffix("") if path.suffix.lower() in COMPRESSED else path).suffix.lower()
    if suffix in (".csv", ".tsv"):
        return suffix[1:]
    if OPENS_STATUSES.match(head):
        return "csv"
    if ARCHIVE_PREFIX.match(head) or OPENS_DOCUMENT.match(head):
        return "json"
    return "json" if suffix == ".json" and OPENS_JSON_FILE.match(head) else "lines"
