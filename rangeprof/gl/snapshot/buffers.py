"""Buffers."""

import ctypes as ct
from typing import NamedTuple

from ..api import Api
from ..rpcap import Keep, Resource
from ..table import enums as GL
from ..table.commands import Call
from ..table.names import pack
from .transfer import pointer

_CHUNK = 64 << 20


class Mapping(NamedTuple):
    address: int
    offset: int
    length: int
    access: int

    def memory(self) -> "ct.Array[ct.c_char]":
        return (ct.c_char * self.length).from_address(self.address)


def _get(gl: Api, buffer: int, pname: int) -> int:
    return int(gl.one("glGetNamedBufferParameteri64v", buffer, pname))


def size(gl: Api, buffer: int) -> int:
    return _get(gl, buffer, GL.BUFFER_SIZE)


def mapping(gl: Api, buffer: int) -> Mapping | None:
    if not _get(gl, buffer, GL.BUFFER_MAPPED):
        return None
    address = gl.one("glGetNamedBufferPointerv", buffer, GL.BUFFER_MAP_POINTER)
    pnames = GL.BUFFER_MAP_OFFSET, GL.BUFFER_MAP_LENGTH, GL.BUFFER_ACCESS_FLAGS
    return Mapping(address, *(_get(gl, buffer, pname) for pname in pnames))


def read(gl: Api, buffer: int, offset: int, length: int) -> bytearray:
    data, mapped = bytearray(length), mapping(gl, buffer)
    if not mapped or mapped.access & GL.MAP_PERSISTENT_BIT:
        # From a copy: NVIDIA moves a buffer that is read to host memory, which slows its draws.
        gl.glMemoryBarrier(GL.BUFFER_UPDATE_BARRIER_BIT)
        with gl.temporary("buffer") as copy:
            gl.glNamedBufferData(copy, length, None, GL.STREAM_READ)
            gl.glCopyNamedBufferSubData(buffer, copy, offset, 0, length)
            gl.glGetNamedBufferSubData(copy, 0, length, pointer(data))
    elif not mapped.offset and mapped.length >= offset + length:
        ct.memmove(pointer(data), mapped.address + offset, length)
    return data


def write(gl: Api, buffer: int, offset: int, data: bytes) -> None:
    if _get(gl, buffer, GL.BUFFER_STORAGE_FLAGS) & GL.DYNAMIC_STORAGE_BIT:
        gl.glNamedBufferSubData(buffer, offset, len(data), data)
        return
    with gl.temporary("buffer") as copy:  # which is all that immutable storage accepts
        gl.glNamedBufferData(copy, len(data), data, GL.STREAM_COPY)
        gl.glCopyNamedBufferSubData(copy, buffer, 0, offset, len(data))


def contents(gl: Api, buffer: int, keep: Keep) -> list[Call]:
    total = size(gl, buffer)
    return [
        ("@fill", buffer, start, keep(read(gl, buffer, start, min(_CHUNK, total - start))))
        for start in range(0, total, _CHUNK)
    ]


def describe(gl: Api, buffer: int, keep: Keep) -> Resource:
    total, fault = size(gl, buffer), ""
    build: list[Call] = [("glCreateBuffers", 1, pack(buffer))]
    if _get(gl, buffer, GL.BUFFER_IMMUTABLE_STORAGE):
        flags = _get(gl, buffer, GL.BUFFER_STORAGE_FLAGS)
        build.append(("glNamedBufferStorage", buffer, total, None, flags))
    else:
        build.append(("glNamedBufferData", buffer, total, None, _get(gl, buffer, GL.BUFFER_USAGE)))
    filled = contents(gl, buffer, keep)
    if mapped := mapping(gl, buffer):
        access = mapped.access & ~(GL.MAP_INVALIDATE_BUFFER_BIT | GL.MAP_INVALIDATE_RANGE_BIT)
        again = "@map", buffer, mapped.offset, mapped.length, access
        if access & GL.MAP_PERSISTENT_BIT:
            build.append(again)
        else:  # it cannot be filled while it is mapped
            build, filled = [*build, *filled, again], []
            if mapped.length < total:
                fault = f"glMapBufferRange holds part of buffer {buffer} across the frame's start"
    return Resource("buffer", buffer, build, filled, fault)
