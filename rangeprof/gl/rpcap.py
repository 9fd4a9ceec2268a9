"""A captured frame, and the `.rpcap` file that holds it. docs/formats.md describes the layout."""

import mmap
import os
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import msgpack
import xxhash
import zstandard

from ..model.errors import InputError
from ..model.files import replacing
from .table.commands import Call
from .table.names import Key

VERSION = 2
_MAGIC = b"\x89RPCAP\r\n"
_HEADER = struct.Struct("<8sIQ")  # magic, version, size of the index
_BLOB_REFERENCE = 1
_INLINE_BYTES, _LARGE_BYTES = 1024, 1 << 20
_MOST_INDEX_BYTES = 2 << 30
_MOST_BLOB_BYTES = 32 << 30
_MOST_BYTES = 128 << 30  # in all blobs


def digest(data: Any) -> bytes:
    return xxhash.xxh3_128_digest(data)


def _compress(data: Any) -> bytes:
    return zstandard.ZstdCompressor(level=1, write_checksum=True).compress(data)


def _decompress(packed: Any, most: int) -> bytes:
    if not 0 <= zstandard.frame_content_size(packed) <= most:
        raise zstandard.ZstdError(f"a part is larger than {most:,} bytes")
    return zstandard.ZstdDecompressor().decompress(packed)


@dataclass(eq=False)
class Blob:
    """Bulk data, which stays compressed until it is used."""

    digest: bytes
    packed: bytes | memoryview  # empty if only the digest was kept

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Blob) and other.digest == self.digest

    def __hash__(self) -> int:
        return hash(self.digest)


Data = bytes | Blob
Keep = Callable[[Any], Data]  # `Store.keep` or `fingerprint`


class Store:
    """Turns memory into Data, compressing equal contents once."""

    def __init__(self) -> None:
        self._blobs: WeakValueDictionary[bytes, Blob] = WeakValueDictionary()

    def keep(self, memory: Any) -> Data:
        if len(memory) <= _INLINE_BYTES:
            return bytes(memory)
        key = digest(memory)
        blob = self._blobs.get(key)
        if blob is None:
            blob = self._blobs[key] = Blob(key, _compress(memory))
        return blob


def fingerprint(memory: Any) -> Data:
    """Compares equal to what `Store.keep` gives for the same memory, without holding it."""
    return bytes(memory) if len(memory) <= _INLINE_BYTES else Blob(digest(memory), b"")


def unpacked(data: Data) -> bytes:
    if isinstance(data, bytes):
        return data
    try:
        return _decompress(data.packed, _MOST_BLOB_BYTES)
    except zstandard.ZstdError as error:
        raise InputError(f"the capture is damaged: {error}") from error
    finally:
        if isinstance(data.packed, memoryview) and len(data.packed) > _LARGE_BYTES:
            data.packed.obj.madvise(mmap.MADV_DONTNEED)  # type: ignore[attr-defined]


def checksum(kind: str, contents: list[Call]) -> bytes:
    """Of the data that each call ends in, and so the same whatever the object is called."""
    if kind == "window":  # only its colour: a blit, the one way into its depth, may round that
        contents = contents[:1]
    return digest(msgpack.packb([call[-1] for call in contents], default=lambda blob: blob.digest))


class Resource(NamedTuple):
    """An object as it stood, as the calls that make it again."""

    kind: str
    name: int
    build: list[Call]
    contents: list[Call]  # can be run again on the built object, to undo what a frame wrote
    fault: str = ""  # why it could not be read, which matters only if the frame uses it

    @property
    def key(self) -> Key:
        return self.kind, self.name


@dataclass
class Capture:
    device: dict[str, Any]
    frame: dict[str, Any]
    window: dict[str, int] | None  # the default framebuffer's size and format
    resources: list[Resource]  # each after those that it refers to
    state: list[Call]  # sets all of the context's state
    calls: list[Call]
    rebuilt: list[Key]  # resources that the frame leaves deleted or defined otherwise
    refilled: list[Key]  # resources that it leaves with other contents


def write(capture: Capture, path: str | os.PathLike[str]) -> None:
    blobs: dict[Blob, int] = {}

    def reference(blob: Blob) -> Any:
        return msgpack.ExtType(
            _BLOB_REFERENCE, struct.pack("<I", blobs.setdefault(blob, len(blobs)))
        )

    body = msgpack.packb(vars(capture), default=reference)
    index = _compress(msgpack.packb([(blob.digest, len(blob.packed)) for blob in blobs]) + body)
    with replacing(path) as file:
        file.write(_HEADER.pack(_MAGIC, VERSION, len(index)) + index)
        file.writelines(blob.packed for blob in blobs)


def read(path: str | os.PathLike[str]) -> Capture:
    with open(path, "rb") as file:
        header = file.read(_HEADER.size)
        if len(header) < _HEADER.size or not header.startswith(_MAGIC):
            raise InputError(f"{path} is not a rangeprof capture")
        _, version, size = _HEADER.unpack(header)
        if version > VERSION:
            raise InputError(
                f"{path} has format {version}, and this rangeprof reads up to {VERSION}; "
                "upgrade rangeprof"
            )
        # Mapped, so that a blob takes memory only while it is being unpacked.
        whole = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    try:
        if len(whole) - _HEADER.size < size:
            raise ValueError("it is cut short")
        index = _decompress(whole[_HEADER.size : _HEADER.size + size], _MOST_INDEX_BYTES)
        return _checked(_parse(index, whole, _HEADER.size + size))
    except (
        zstandard.ZstdError,
        msgpack.UnpackException,
        struct.error,
        ValueError,
        TypeError,
        LookupError,
    ) as error:
        raise InputError(f"{path} is damaged: {error}") from error


def _parse(index: bytes, whole: mmap.mmap, offset: int) -> Capture:
    blobs: list[Blob] = []
    reader = msgpack.Unpacker(
        use_list=False,
        max_buffer_size=len(index),
        ext_hook=lambda code, data: blobs[struct.unpack("<I", data)[0]],
    )
    reader.feed(index)
    for key, size in reader.unpack():
        blobs.append(Blob(key, memoryview(whole)[offset : offset + size]))
        offset += size
    if offset != len(whole):
        raise ValueError("it is cut short" if offset > len(whole) else "it has bytes past its end")
    if sum(zstandard.frame_content_size(blob.packed[:18]) for blob in blobs) > _MOST_BYTES:
        raise ValueError(f"it holds more than {_MOST_BYTES >> 30} GiB of data")
    capture = Capture(**reader.unpack())
    capture.resources = [Resource(*entry) for entry in capture.resources]
    return capture


def _checked(capture: Capture) -> Capture:
    """What goes from a capture into a result must be text or a number. A replay checks the rest."""
    frame, device = capture.frame, capture.device
    texts = [
        frame["program"],
        frame["ended_by"],
        *(device[k] for k in ("renderer", "version", "api")),
    ]
    numbers = [frame["number"]]
    for call in capture.calls:
        if call[0] == "@push":
            texts += call[1:3]
        elif call[0] == "@site":
            texts += call[1], *call[3]
            numbers.append(call[2])
    if set(map(type, texts)) != {str} or set(map(type, numbers)) != {int}:
        raise ValueError("a name is not text, or a number is not one")
    return capture
