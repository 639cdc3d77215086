"""A compressed batch is inflated whole, though a megabyte of it can hold gigabytes."""

import gzip
import io
from collections.abc import Callable, Iterator
from typing import Any

import lz4.frame
import zstandard
from kafka import errors
from kafka.codec import snappy_decode
from kafka.record.default_records import DefaultRecord, DefaultRecordBatch
from kafka.record.util import decode_varint

from streamner.daemon.records import MAX_HEADERS, MAX_RECORD_BYTES, Unread

WINDOW = 1 << 20
LONGEST_PREAMBLE = 21  # a record's length, attributes, time and offset
CODECS: dict[int, Callable[[io.BytesIO], Any]] = {
    DefaultRecordBatch.CODEC_GZIP: gzip.open,
    DefaultRecordBatch.CODEC_LZ4: lz4.frame.open,
    DefaultRecordBatch.CODEC_ZSTD: lambda file: io.BufferedReader(zstandard.open(file)),
    # Snappy shrinks nothing to less than a twentieth.
    DefaultRecordBatch.CODEC_SNAPPY: lambda file: io.BytesIO(snappy_decode(file.read())),
}


class GradualInflation(DefaultRecordBatch):  # type: ignore[misc]
    _buffer: bytearray
    _pos: int

    def __iter__(self) -> Any:
        if self.compression_type not in CODECS:
            return super().__iter__()
        stream = CODECS[self.compression_type](io.BytesIO(self._buffer[self._pos :]))
        self._buffer, self._pos, self._decompressed = bytearray(stream.read(WINDOW)), 0, True
        return self if len(self._buffer) < WINDOW else self._through_a_window(stream)

    def _through_a_window(self, stream: io.BufferedIOBase) -> Iterator[Any]:
        for _ in range(self.records_count):
            self._hold(LONGEST_PREAMBLE, stream)
            length, start = decode_varint(self._buffer, self._pos)
            size = start - self._pos + length
            if length <= MAX_RECORD_BYTES:
                self._hold(size, stream)
            if length <= WINDOW or (length <= MAX_RECORD_BYTES and self._headers() <= MAX_HEADERS):
                yield self._read_msg()
            else:
                unread = self._unread()
                self._skip(size, stream)
                yield unread

    def _hold(self, size: int, stream: io.BufferedIOBase) -> None:
        """Have so many bytes in the buffer, from the present position on."""
        if (missing := self._pos + size - len(self._buffer)) > 0:
            del self._buffer[: self._pos]
            self._buffer += stream.read(max(missing, WINDOW))
            self._pos = 0

    def _skip(self, size: int, stream: io.BufferedIOBase) -> None:
        self._pos += size
        while self._pos > len(self._buffer):
            self._pos -= len(self._buffer)
            self._buffer = bytearray(stream.read(WINDOW))
            if not self._buffer:
                raise errors.CorruptRecordError("A batch ends inside a record")

    def _preamble(self) -> tuple[list[int], int]:
        fields, at = [], self._pos
        for _ in range(4):
            field, at = decode_varint(self._buffer, at)
            fields.append(field)
        return fields, at

    def _headers(self) -> int:
        _, at = self._preamble()
        for _ in "key", "value":
            length, at = decode_varint(self._buffer, at)
            at += max(0, length)
        return int(decode_varint(self._buffer, at)[0])

    def _unread(self) -> DefaultRecord:
        (length, _, _, offset_delta), _ = self._preamble()
        where = self.base_offset + offset_delta, self.max_timestamp, self.timestamp_type
        return DefaultRecord(length, *where, None, Unread.of(length), [])
