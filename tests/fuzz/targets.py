"""What must hold for any bytes. Each target has seeds for the fuzzer to start from."""

import io
import json
import re
import tempfile
from itertools import pairwise
from pathlib import Path

import msgspec

from offline.corpus import bio_labels, read_corpus, spans
from streamner.errors import StreamnerError
from streamner.formats.post_files.readers import Form, read_pieces
from streamner.formats.posts import MAX_TEXT_CHARACTERS, STANDARD_FIELDS, Decoder, Refused, Wanted
from streamner.messages.settings import TaggingSettings
from streamner.text.tokens import tokenize
from tests.cases import POSTS, UNTIDY_CONLL

VISIBLE_LETTER = re.compile(r"[^\W_\u115f\u1160\u3164\uffa0]")  # not Hangul's fillers
DECODERS = [
    Decoder(),
    Decoder("auto", Wanted(id_field="a.b", keep_source=True)),
    Decoder("auto", Wanted(keep=(*STANDARD_FIELDS, "user.name", "data"), deletions=True)),
    Decoder("json", Wanted("data.0.text")),
]


def tokenizer(data):
    text = data.decode(errors="ignore")
    alone, _, again = tokenize([text, "http://a", text]).spans()
    assert alone == again
    assert all(0 <= start < end <= len(text) for start, end in alone)
    assert all(end <= start for (_, end), (start, _) in pairwise(alone))
    kept = "".join(text[start:end] for start, end in alone)
    assert not any(character.isspace() for character in kept)
    assert VISIBLE_LETTER.findall(kept) == VISIBLE_LETTER.findall(text)


def decoder(data):
    for each in DECODERS:
        if bare := each.decode_bare([data]):
            assert bare == each.decode(data)
        try:
            posts = each.decode(data)
        except Refused:
            continue
        for post in posts:
            assert len(post.text) <= MAX_TEXT_CHARACTERS
            assert post.id is None or isinstance(post.id, str)
            line = msgspec.json.encode(post)
            assert b"\n" not in line
            assert json.loads(line, parse_int=str)["text"] == post.text


def corpus(data):
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        file.write(data)
        try:
            sentences = read_corpus([file.name])
        except StreamnerError:
            return
    for tokens, labels, _ in sentences:
        assert tokens
        assert all(tokens)
        assert labels == bio_labels(spans(labels), len(tokens))


def files(data):
    for file_format in ("auto", "json", "csv", "tsv"):
        for post in read_file(data, file_format=file_format)[0]:
            msgspec.json.encode(post)


class Trickle(io.BytesIO):
    """A pipe that delivers a few bytes at a time."""

    def __init__(self, content, size):
        super().__init__(content)
        self.size = size

    def readinto(self, buffer):
        return super().readinto(memoryview(buffer)[: self.size])


def read_file(
    content,
    name="-",
    file_format="auto",
    read_size=1 << 16,
    encoding=None,
    has_header=True,
    **settings,
):
    """The posts that `streamner tag` reads from a file, and its problems by line."""
    stream = io.BufferedReader(Trickle(content, read_size))
    form = Form(file_format, encoding, has_header)
    pieces = list(read_pieces(stream, Path(name), form, TaggingSettings(**settings)))
    batches = [piece.decode() for piece in pieces]
    problems = dict(problem for batch in batches for problem in batch.problems)
    return [post for batch in batches for post in batch.posts], problems


PAYLOADS = [case["payload"].encode()[:600] for case in POSTS]
TARGETS = {
    "tokenizer": (tokenizer, [case.get("text", "")[:100].encode() for case in POSTS]),
    "decoder": (decoder, [*PAYLOADS, b'{"data":[{"text":"a"},{"tweet":{"text":"b"}}],"a":[1]}']),
    "corpus": (
        corpus,
        [
            *(path.read_bytes() for path in UNTIDY_CONLL),
            b'{"text": "to Oslo", "label": [[3, 7, "city"]]}\n',
            b'{"text": "#AB c", "spans": [{"start": 1, "end": 2, "label": "x", "text": "A"}]}',
        ],
    ),
    "files": (
        files,
        [
            b'Title\r\n\r\nid;text\r\n1;"a ""b""\nc"\r\n2;d\r\n',
            b'id\ttext\n1\t"a" b\n',
            b'window.YTD.tweets.part0 = [\n{"tweet": {"full_text": "a}\\""}}, 1,\n{"text": "b"}]',
        ],
    ),
}
