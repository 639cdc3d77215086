"""What producers put around a payload, by mistake or by their protocol."""

import re

import msgspec

from streamner.formats.posts.mending import mend_surrogates
from streamner.formats.posts.post import Reason, Refused

# An object or an array of them. "[ {braces} ] in a tweet" stays text.
OPENS_JSON = re.compile(rb'\{|\[\{|\[\s++\{\s*+"|\[\s*+\]\s*+\Z|\[\s*+"\{\\"')
PRINTED_BY_PYTHON = re.compile(
    rb"""\s*+(?:
        [\[(]?\s*+\{\s*+[ub]?'[^'\n]*+'\s*+:                                    # a dict
        | (?:[\[(]{1,2}+(?:\d++,\ )*+[ub]?'[^'\n]*+' | [\[(]{1,2}+(?:\d++,\ )++"[^"'\n]*+'[^"\n]*+")
          (?:,\ |[\])]).*(?<=[\])])\s*+\Z                                       # a list
        | (?:bytearray\()?b(?:'(?:[^'\\\n]++|\\.)*+'|"(?:[^"\\\n]++|\\.)*+")\)?\s*+\Z
        | \[?(?:[A-Z]\w*+\(|<[A-Z]\w*+\ )\w++=(?=.*['"<]).*[)>\]]\s*+\Z           # an object
        | \[?<\w++(?:\.\w++)++\ object\ at\ 0x
        | (?:OrderedDict|AttribAccessDict)\([\[{] | defaultdict\(<
    )""",
    re.VERBOSE | re.DOTALL,
)
# A member, or a closing bracket. Its indent or comma tells it from a post that quotes somebody.
LINE_OF_JSON = re.compile(
    rb"""(?:[ \t]++|(?=.*,\s*+\Z)) "[^"\s]++"\ ?:\ ?
        (?:"(?:[^"\\\n]++|\\.)*+" | [-+.\deE]++ | true | false | null | [\[\]{}\ ]++) ,?\s*+\Z
        | [ \t]++ [\]}] ,?\s*+\Z""",
    re.VERBOSE,
)
# A server-sent event. With no name it must hold JSON, since a post may well start with "data:".
COMMENTS = rb"(?::[^\n]*+\s*+)*+"
EVENT = re.compile(COMMENTS + rb'(?:event: ?([\w.]++)\r?\ndata: ?|data: ?(?=\{"))([^\n]*+)\s*+')
ONLY_COMMENTS = re.compile(COMMENTS)
STATUS_EVENTS = (None, b"update", b"status.update")
MAX_SERIALISATIONS = 8

_decode_string = msgspec.json.Decoder(str).decode


def is_json(content: bytes) -> bool:
    """Whether it should parse as JSON, and not be a post's text. Raises `Refused` if neither."""
    if PRINTED_BY_PYTHON.match(content):
        raise Refused(Reason.PYTHON_VALUE)
    return OPENS_JSON.match(content) is not None


def from_events(content: bytes) -> bytes | None:
    """The JSON of an event of Mastodon's stream, or an array for several."""
    events, end = [], 0
    while event := EVENT.match(content, end):
        events.append(_as_json(event[1], event[2].strip()))
        end = event.end()
    if not events or not ONLY_COMMENTS.fullmatch(content, end):
        return None
    return events[0] if len(events) == 1 else b"[%s]" % b",".join(events)


def _as_json(name: bytes, data: bytes) -> bytes:
    """Any event but a status takes the form that it has on a WebSocket."""
    if name in STATUS_EVENTS and data.startswith(b"{"):
        return data
    return msgspec.json.encode({"stream": [], "event": name.decode(), "payload": data.decode()})


def from_json_string(content: bytes) -> bytes | None:
    """What was serialised too often. Its escapes tell it from a post in quotation marks."""
    inner = content
    for _ in range(MAX_SERIALISATIONS):
        if not inner.startswith(b'"') or b"\\" not in inner:
            break
        try:
            inner = _decode_string(mend_surrogates(inner)).encode()
        except msgspec.DecodeError:
            break
    return None if inner is content else inner
