"""Vertex array objects, with their generic and their fixed-function arrays."""

from collections.abc import Iterator
from typing import NamedTuple

from ..api import Api
from ..rpcap import Resource
from ..table import enums as GL
from ..table.commands import Call, command
from ..table.names import pack
from ..table.pixels import PACKED_SIZES, TYPE_SIZES

# The fixed-function arrays: each one's setter, and its size and type where those are implied.
_FIXED = {
    "VERTEX": ("glVertexPointer", 0, 0),
    "NORMAL": ("glNormalPointer", 3, 0),
    "COLOR": ("glColorPointer", 0, 0),
    "SECONDARY_COLOR": ("glSecondaryColorPointer", 0, 0),
    "FOG_COORD": ("glFogCoordPointer", 1, 0),
    "INDEX": ("glIndexPointer", 1, 0),
    "EDGE_FLAG": ("glEdgeFlagPointer", 1, GL.UNSIGNED_BYTE),
    "TEXTURE_COORD": ("glTexCoordPointer", 0, 0),
}


class Array(NamedTuple):
    """An array as its gl*Pointer call sees it."""

    setter: str
    slot: int  # a generic index, or the capability of a fixed-function array
    unit: int  # for texture coordinates, the client's active texture; else 0
    enabled: bool
    size: int
    type: int
    normalized: int
    stride: int
    buffer: int
    pointer: int
    divisor: int

    @property
    def item_size(self) -> int:
        components = 4 if self.size == GL.BGRA else self.size
        return PACKED_SIZES.get(self.type) or components * TYPE_SIZES[self.type]

    def calls(self, buffer: int, pointer: object) -> list[Call]:
        """Set it up again, over other data. It leaves GL_ARRAY_BUFFER and the unit changed."""
        values = {**self._asdict(), "index": self.slot, "pointer": pointer}
        kind = "VertexAttribArray" if "Attrib" in self.setter else "ClientState"
        return [
            *([("glClientActiveTexture", self.unit)] if self.unit else []),
            ("glBindBuffer", GL.ARRAY_BUFFER, buffer),
            (self.setter, *(values[name] for name in command(self.setter).index)),
            (f"gl{'Enable' if self.enabled else 'Disable'}{kind}", self.slot),
        ]


def _attribute(gl: Api, index: int, part: str) -> int:
    return int(gl.one("glGetVertexAttribiv", index, getattr(GL, f"VERTEX_ATTRIB_{part}")))


def _generic(gl: Api, index: int) -> Array:
    parts = "ENABLED SIZE TYPE NORMALIZED STRIDE BUFFER_BINDING DIVISOR INTEGER LONG"
    enabled, *form, buffer, divisor, integer, long = (
        _attribute(gl, index, f"ARRAY_{part}") for part in parts.split()
    )
    setter = f"glVertexAttrib{'L' if long else 'I' if integer else ''}Pointer"
    pointer = gl.one("glGetVertexAttribPointerv", index, GL.VERTEX_ATTRIB_ARRAY_POINTER)
    size, kind, normalized, stride = form
    return Array(
        setter, index, 0, bool(enabled), size, kind, normalized, stride, buffer, pointer, divisor
    )


def _fixed(gl: Api, stem: str, unit: int) -> Array:
    def get(part: str) -> int:
        return gl.integer(getattr(GL, f"{stem}_ARRAY_{part}"))

    (setter, size, kind), slot = _FIXED[stem], getattr(GL, f"{stem}_ARRAY")
    form = size or get("SIZE"), kind or get("TYPE"), 0, get("STRIDE")
    pointer = gl.one("glGetPointerv", getattr(GL, f"{stem}_ARRAY_POINTER"))
    enabled = bool(gl.glIsEnabled(slot))
    return Array(setter, slot, unit, enabled, *form, get("BUFFER_BINDING"), pointer, 0)


def fixed_arrays(gl: Api, only_enabled: bool) -> Iterator[Array]:
    with gl.bound(GL.CLIENT_ACTIVE_TEXTURE, "glClientActiveTexture", GL.TEXTURE0):
        for stem in _FIXED:
            textured = stem == "TEXTURE_COORD"
            for unit in range(gl.integer(GL.MAX_TEXTURE_COORDS) if textured else 1):
                if textured:
                    gl.glClientActiveTexture(GL.TEXTURE0 + unit)
                if not only_enabled or gl.glIsEnabled(getattr(GL, f"{stem}_ARRAY")):
                    yield _fixed(gl, stem, textured * (GL.TEXTURE0 + unit))


def enabled_arrays(gl: Api, compatibility: bool) -> list[Array]:
    indices = range(gl.integer(GL.MAX_VERTEX_ATTRIBS))
    arrays = [_generic(gl, i) for i in indices if _attribute(gl, i, "ARRAY_ENABLED")]
    return arrays + (list(fixed_arrays(gl, True)) if compatibility else [])


def _is_unused(gl: Api, index: int) -> bool:
    initial = {
        GL.VERTEX_ATTRIB_ARRAY_ENABLED: 0,
        GL.VERTEX_ATTRIB_ARRAY_SIZE: 4,
        GL.VERTEX_ATTRIB_ARRAY_TYPE: GL.FLOAT,
        GL.VERTEX_ATTRIB_RELATIVE_OFFSET: 0,
        GL.VERTEX_ATTRIB_BINDING: index,
    }
    return all(gl.one("glGetVertexAttribiv", index, p) == value for p, value in initial.items())


def describe(gl: Api, name: int, compatibility: bool) -> tuple[Resource, bool]:
    """Also whether an array lies in client memory. Object 0 is never new, so it is given whole."""
    build: list[Call] = [("glGenVertexArrays", 1, pack(name))] if name else []
    build.append(("glBindVertexArray", name))
    client = False
    with gl.bound(GL.VERTEX_ARRAY_BINDING, "glBindVertexArray", name):
        for array in fixed_arrays(gl, False) if compatibility else ():
            client |= bool(array.pointer and not array.buffer)
            if array.enabled or array.buffer or not name:
                build += array.calls(array.buffer, array.pointer if array.buffer else None)
        for index in range(gl.integer(GL.MAX_VERTEX_ATTRIBS)):
            buffer, divisor, offset = (
                gl.one("glGetInteger64i_v", pname, index)
                for pname in (
                    GL.VERTEX_BINDING_BUFFER,
                    GL.VERTEX_BINDING_DIVISOR,
                    GL.VERTEX_BINDING_OFFSET,
                )
            )
            if name and not buffer and not divisor and _is_unused(gl, index):
                continue
            array = _generic(gl, index)
            client |= bool(array.pointer and not array.buffer)
            if not (name or buffer or array.buffer):
                # NVIDIA ignores a client pointer that follows the binding of no buffer.
                build += [*array.calls(0, None), ("glVertexAttribDivisor", index, divisor)]
                continue
            setter = array.setter.replace("Pointer", "Format")
            form = array.size, array.type, *[array.normalized] * (setter == "glVertexAttribFormat")
            stride = gl.one("glGetIntegeri_v", GL.VERTEX_BINDING_STRIDE, index)
            build += [
                (setter, index, *form, _attribute(gl, index, "RELATIVE_OFFSET")),
                ("glVertexAttribBinding", index, _attribute(gl, index, "BINDING")),
                ("glBindVertexBuffer", index, buffer, offset if buffer else 0, stride),
                ("glVertexBindingDivisor", index, divisor),
                (f"gl{'Enable' if array.enabled else 'Disable'}VertexAttribArray", index),
            ]
        elements = gl.integer(GL.ELEMENT_ARRAY_BUFFER_BINDING)
        build.append(("glBindBuffer", GL.ELEMENT_ARRAY_BUFFER, elements))
    return Resource("vertex_array", name, build, []), client
