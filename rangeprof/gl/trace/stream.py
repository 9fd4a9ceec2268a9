"""The bytes of an apitrace file, out of whichever compression it has."""

import gzip
import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO

import cramjam
import zstandard

_CHUNK = 1 << 20
_MOST_CHUNK = 64 << 20  # apitrace writes 1 MiB at a time


class TraceError(Exception):
    """The text says what is wrong with the file."""


def _snappy(file: BinaryIO) -> Iterator[bytes]:
    """apitrace's own framing: each raw block follows its length."""
    while head := file.read(4):
        (size,) = struct.unpack("<I", head.ljust(4, b"\xff"))
        block = file.read(min(size, _MOST_CHUNK))
        if len(block) < size:
            raise TraceError("is cut short")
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
