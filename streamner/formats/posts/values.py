"""Ids, texts and times, from whatever type an export has given them. None if it is of no use."""

import math
import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import msgspec
from msgspec import Raw

from streamner.formats.posts.paths import undeferred

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
MONTH_NUMBERS = {name: f"{number:02}" for number, name in enumerate(MONTHS, 1)}
SINCE_1970 = re.compile(r"\d{9,19}(?:\.\d+)?")
FLOAT = re.compile(r"\d+\.(?:0|\d+[eE]\+\d+)")
FEWEST_SECONDS = 1e8  # since 1970; a smaller number is something else, such as 20240131
MOST_SECONDS = 1e11  # a larger one counts thousandths, or finer parts
EXACT_IN_A_FLOAT = 1 << 53
# How R, pandas, spreadsheets and databases write that there is no value.
MISSING = frozenset(
    {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "nan", "NaN", "NaT", "None", "null", "NULL", r"\N"}
)


def as_text(value: object) -> str | None:
    value = value.decode() if type(value) is bytes else undeferred(value)
    return value if type(value) is str else None


def as_word(value: object) -> str | None:
    """What a declaration's condition is compared with."""
    value = _unwrapped(value)
    return "true" if value is True else as_id(value)


def as_id(value: object) -> str | None:
    """A float that may have lost digits is no id, and nor is the -1 that stands for none."""
    if type(value) is not int:
        value = _unwrapped(value)
    if type(value) is float and value.is_integer() and abs(value) < EXACT_IN_A_FLOAT:
        value = int(value)
    if type(value) is int:
        return str(value) if value >= 0 else None
    return value if type(value) is str else None


def as_reference(identifier: str) -> str | None:
    """The id of another post. Its column has gaps, so pandas has made floats of it."""
    return as_id(float(identifier)) if FLOAT.fullmatch(identifier) else identifier


def as_any_id(value: object) -> str | None:
    """A user's own id may be any JSON, which is taken as it was written."""
    if value is None or type(value) is str:
        return value
    if type(value) is int:
        return str(value)
    if type(value) in (dict, float) and (identifier := as_id(value)):
        return identifier
    written = msgspec.json.encode(value).decode()
    return None if written == "null" else written.strip('"')


def as_languages(value: object) -> str | tuple[str, ...] | None:
    if type(value) is not list:
        return None
    if len(value) == 1 and type(value[0]) is str:
        return value[0]
    return tuple(code for code in value if type(code) is str) or None


def as_written_time(value: object) -> str | float | None:
    value = _unwrapped(value)
    if type(value) is float:
        return value if math.isfinite(value) else None
    return value if type(value) is str or type(value) is int else None


def in_utc(written: str | float | None) -> datetime | None:
    """A time with no zone is in UTC already. One with a zone that we can't tell is left out."""
    if not written:
        return None
    try:
        time = _parsed(written) if isinstance(written, str) else _since_1970(written)
        if time.tzinfo is UTC:
            return time
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError, OSError):
        return None


def _parsed(text: str) -> datetime:
    if text[4:5] == "-":
        return datetime.fromisoformat(text.removesuffix("UTC").rstrip())
    if text[19:26] == " +0000 " and (month := MONTH_NUMBERS.get(text[4:7])):  # Twitter's
        return datetime.fromisoformat(f"{text[26:]}-{month}-{text[8:19]}Z")
    if SINCE_1970.fullmatch(text):
        return _since_1970(float(text))
    time = parsedate_to_datetime(text)
    if time.tzinfo is None:
        raise ValueError("The zone is unknown.")
    return time


def _since_1970(count: float) -> datetime:
    for parts_of_a_second in 1, 10**3, 10**6, 10**9:
        if FEWEST_SECONDS <= count < MOST_SECONDS * parts_of_a_second:
            return datetime.fromtimestamp(count / parts_of_a_second, UTC)
    raise ValueError("It is no post's time.")


def _unwrapped(value: object) -> object:
    """MongoDB's exports wrap values, as in {"$numberLong": "7"}."""
    value = undeferred(value)
    if type(value) is Raw:  # a fraction
        return float(bytes(value))
    while type(value) is dict and len(value) == 1 and next(iter(value)).startswith("$"):
        [value] = value.values()
    return value
