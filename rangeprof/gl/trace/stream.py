"""The bytes of an apitrace file, out of whichever compression it has."""

import gzip
import os
import struct
import zlib
from collections import deque
from collections.abc import Iterator
from typing import BinaryIO

import cramjam
import zstandard

_CHUNK = 1 << 20
_MOST_CHUNK = 64 << 20  # apitrace writes 1 MiB at a time


class TraceError(Exception):
    """The text says what is wrong with the file."""


def _blocks(file: BinaryIO) -> Iterator[int]:
    """apitrace's own framing of Snappy: each raw block follows its size, which this gives."""
    end, at = os.fstat(file.fileno()).st_size, 2
    while at < end:
        file.seek(at)
        (size,) = struct.unpack("<I", file.read(4).ljust(4, b"\xff"))
        if (at := at + 4 + size) > end:
            raise TraceError("is cut short")
        yield size


def check_whole(file: BinaryIO) -> None:
    """At once, and so also where the frame comes before the cut."""
    if file.read(2) == b"at":
        deque(_blocks(file), maxlen=0)
    file.seek(0)


def _snappy(file: BinaryIO) -> Iterator[bytes]:
    for size in _blocks(file):
        block = file.read(min(size, _MOST_CHUNK))
        if cramjam.snappy.decompress_raw_len(block) > _MOST_CHUNK:
            raise TraceError("is damaged")
        yield bytes(cramjam.snappy.decompress_raw(block))


def chunks(file: BinaryIO) -> Iterator[bytes]:
    magic = file.read(2)
    try:
        if magic == b"at":
            yield from _snappy(file)
            return
        file.seek(0)
        if magic == b"\x1f\x8b":
            plain = gzip.GzipFile(fileobj=file)
            yield from iter(lambda: plain.read(_CHUNK), b"")
        elif magic == b"\x28\xb5":
            frames = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
            yield from iter(lambda: frames.read(_CHUNK), b"")
        else:
            raise TraceError(
                "is not an apitrace file; if it is packed with Brotli, run `apitrace repack` on it"
            )
    except EOFError as error:
        raise TraceError("is cut short") from error
    except (cramjam.DecompressionError, zlib.error, gzip.BadGzipFile, zstandard.ZstdError) as error:
        raise TraceError(f"is damaged: {error}") from error
