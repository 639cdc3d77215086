"""Record batches that a client library would not write, or not without gigabytes of memory."""

import gzip
import io
import struct

import lz4.frame
import zstandard
from kafka.codec import snappy_encode
from kafka.record.default_records import DefaultRecordBatch
from kafka.record.util import calc_crc32c, encode_varint

CODECS = None, "gzip", "snappy", "lz4", "zstd"  # in the order of their numbers
MARKER = DefaultRecordBatch.TRANSACTIONAL_MASK | DefaultRecordBatch.CONTROL_MASK
MEGABYTE = b"a" * 1_000_000


def varint(number):
    encoded = bytearray()
    encode_varint(number, encoded.append)
    return bytes(encoded)


def sized(*pieces):
    return [varint(sum(map(len, pieces))), *pieces]


def record(value, key=None, headers=()):
    """The pieces after its offset. A value may be a list of pieces too."""
    pieces = [varint(-1)] if key is None else sized(key)
    pieces += sized(*value) if isinstance(value, list) else sized(value)
    flat = b"".join(piece for header in headers for part in header for piece in sized(part))
    return [*pieces, varint(len(headers)), flat]


def batch(records, codec=None, flags=0, producer_id=-1):
    pieces = [piece for n, rest in enumerate(records) for piece in sized(b"\0\0", varint(n), *rest)]
    last = max(0, len(records) - 1)
    head = flags | CODECS.index(codec), last, 1, 1, producer_id, -1, -1, len(records)
    checked = struct.pack(">hiqqqhii", *head) + _compressed(pieces, codec)
    return struct.pack(">qiibI", 0, len(checked) + 9, -1, 2, calc_crc32c(checked)) + checked


def _compressed(pieces, codec):
    if codec in (None, "snappy"):
        return snappy_encode(b"".join(pieces)) if codec else b"".join(pieces)
    file = io.BytesIO()
    file.close = lambda: None
    with {"gzip": gzip, "lz4": lz4.frame, "zstd": zstandard}[codec].open(file, "wb") as stream:
        for piece in pieces:
            stream.write(piece)
    return file.getvalue()
