"""Vertex arrays in client memory, whose extent is known only when they are drawn."""

import ctypes as ct
from array import array
from typing import Any

from ..api import Api
from ..rpcap import Keep, unpacked
from ..snapshot import buffers, vertices
from ..snapshot.shared import UnfaithfulError
from ..table import enums as GL
from ..table.commands import Call, Command

_INDEX_CODES = {GL.UNSIGNED_BYTE: "B", GL.UNSIGNED_SHORT: "H", GL.UNSIGNED_INT: "I"}


def fetch(gl: Api, buffer: int, pointer: int | None, size: int) -> bytes:
    if buffer:
        return bytes(buffers.read(gl, buffer, pointer or 0, size))
    return ct.string_at(pointer, size) if pointer and size > 0 else b""


def indices(gl: Api, kind: int, pointer: int | None, count: int) -> "array[int]":
    found = array(_INDEX_CODES[kind])
    buffer = gl.integer(GL.ELEMENT_ARRAY_BUFFER_BINDING)
    found.frombytes(fetch(gl, buffer, pointer, max(count, 0) * found.itemsize))
    return found


def vertex_span(gl: Api, command: Command, args: dict[str, Any]) -> tuple[int, int]:
    """The lowest vertex that a draw reads, and one past the highest."""

    def each(name: str, kind: Any) -> list[Any]:
        if "drawcount" in args and name in args:
            return list((kind * args["drawcount"]).from_address(args[name]))
        return [args.get(name, 0)] * args.get("drawcount", 1)

    if "count" not in args:
        raise UnfaithfulError(f"{command.name} draws from arrays in client memory")
    counts = each("count", ct.c_int32)
    if "first" in args:
        spans = [
            (f, f + n) for f, n in zip(each("first", ct.c_int32), counts, strict=True) if n > 0
        ]
    else:
        spans = []
        draws = each("indices", ct.c_size_t), counts, each("basevertex", ct.c_int32)
        for pointer, count, base in zip(*draws, strict=True):
            found = indices(gl, args["type"], pointer, count)
            used = set(found)
            if gl.glIsEnabled(GL.PRIMITIVE_RESTART_FIXED_INDEX):
                used.discard(256**found.itemsize - 1)
            elif gl.glIsEnabled(GL.PRIMITIVE_RESTART):
                used.discard(gl.integer(GL.PRIMITIVE_RESTART_INDEX) % 2**32)
            if used:
                spans.append((min(used) + base, max(used) + base + 1))
    return min((low for low, _ in spans), default=0), max((high for _, high in spans), default=0)


def extent(each: vertices.Array, span: tuple[int, int], args: dict[str, Any]) -> tuple[int, int]:
    """The offset and size of what a draw of these vertices reads from an array."""
    low, high = span
    if each.divisor:
        low = args.get("baseinstance", 0)
        high = low - (-args.get("instancecount", 1) // each.divisor)
    stride = each.stride or each.item_size
    return low * stride, (high - low - 1) * stride + each.item_size if high > low else 0


def with_indices(gl: Api, command: Command, call: Call, keep: Keep) -> Call:
    """A recorded multi-draw, with a copy of each draw's indices if they are in client memory."""
    named = command.named(call[1:])
    if not gl.integer(GL.ELEMENT_ARRAY_BUFFER_BINDING) and named["indices"]:
        draws = array("Q", unpacked(named["indices"])), array("i", unpacked(named["count"]))
        each = (indices(gl, named["type"], *draw) for draw in zip(*draws, strict=True))
        named["indices"] = {"each": [keep(found.tobytes()) for found in each]}
    return call[0], *named.values()


def respecified(
    gl: Api, command: Command, args: Call, compatibility: bool, keep: Keep, *, buffered_too: bool
) -> list[Call]:
    """Calls that point each array at a copy of the part that this draw reads."""
    wanted = [a for a in vertices.enabled_arrays(gl, compatibility) if buffered_too or not a.buffer]
    if not wanted:
        return []
    named = command.named(args)
    per_vertex = vertex_span(gl, command, named)
    calls: list[Call] = []
    for each in wanted:
        start, size = extent(each, per_vertex, named)
        if size and (each.buffer or each.pointer):
            data = fetch(gl, each.buffer, each.pointer + start, size)
            calls += each.calls(0, (keep(data), start))
    calls.append(("glBindBuffer", GL.ARRAY_BUFFER, gl.integer(GL.ARRAY_BUFFER_BINDING)))
    if compatibility:
        calls.append(("glClientActiveTexture", gl.integer(GL.CLIENT_ACTIVE_TEXTURE)))
    return calls
