"""Calling a driver's OpenGL functions by name, typed from the call table."""

import ctypes as ct
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any

from .table import enums as GL
from .table.commands import C_TYPES, Call, command
from .table.names import CLASSES

TEXTURE_BINDINGS = {
    getattr(GL, f"TEXTURE_{name}"): getattr(GL, f"TEXTURE_BINDING_{name}")
    for name in "2D CUBE_MAP 2D_ARRAY 3D 1D 1D_ARRAY RECTANGLE CUBE_MAP_ARRAY BUFFER "
    "2D_MULTISAMPLE 2D_MULTISAMPLE_ARRAY".split()
}


@cache
def _result(name: str) -> Any:
    # Room for the largest result of any query, a matrix, whatever the caller means to read.
    return C_TYPES.get(command(name).parameters[-1].type[1:], ct.c_uint64) * 16


class Api:
    """`gl.glFlush()`, and shorthands for queries."""

    def __init__(self, address: Callable[[str], int]) -> None:
        self.address = address

    def __getattr__(self, name: str) -> Any:
        function = command(name).prototype(self.address(name))
        setattr(self, name, function)
        return function

    def run(self, calls: list[Call]) -> None:
        for name, *args in calls:
            getattr(self, name)(*args)

    def many(self, count: int, name: str, *args: object) -> list[Any]:
        """The first values that a query writes through its last argument."""
        out = _result(name)()
        getattr(self, name)(*args, out)
        return list(out[:count])

    def one(self, name: str, *args: object) -> Any:
        out = _result(name)()
        getattr(self, name)(*args, out)
        return out[0]

    def maybe(self, count: int, name: str, *args: object) -> list[Any] | None:
        """As `many`, or None if this context rejects the query. It consumes GL errors."""
        self.glGetError()
        values = self.many(count, name, *args)
        return None if self.glGetError() else values

    def integer(self, pname: int) -> int:
        return int(self.one("glGetIntegerv", pname))

    def string(self, pname: int) -> str:
        return ct.string_at(self.glGetString(pname) or b"").decode(errors="replace")

    def text(self, name: str, *args: object, size: int) -> bytes:
        """From a query that ends in (bufSize, length, characters)."""
        out = ct.create_string_buffer(size + 1)
        getattr(self, name)(*args, len(out), None, out)
        return out.value

    def errors(self) -> list[int]:
        found = []
        while (error := self.glGetError()) and error not in found:  # a lost context repeats itself
            found.append(error)
        return found

    def extensions(self) -> set[str]:
        if re.match(r"\D*[12]", self.string(GL.VERSION)):
            return set(self.string(GL.EXTENSIONS).split())
        count = self.integer(GL.NUM_EXTENSIONS)
        return {ct.string_at(self.glGetStringi(GL.EXTENSIONS, i)).decode() for i in range(count)}

    def texture_target(self, texture: int) -> int:
        """It consumes GL errors."""
        if found := self.maybe(1, "glGetTextureParameteriv", texture, GL.TEXTURE_TARGET):
            return int(found[0])
        # Mesa answers only in a core context. A texture binds to its own target alone.
        for target, binding in TEXTURE_BINDINGS.items() if self.glIsTexture(texture) else ():
            with self.bound(binding, "glBindTexture", target, texture):
                if not self.glGetError():
                    return int(target)
        return 0

    def label(self, kind: str, name: int) -> bytes:
        return self.text("glGetObjectLabel", CLASSES[kind][1], name, size=255) if name else b""

    def exists(self, kind: str, name: int) -> bool:
        return bool(getattr(self, f"glIs{CLASSES[kind][0]}")(name))

    def delete(self, kind: str, name: int) -> None:
        getattr(self, f"glDelete{CLASSES[kind][0]}s")(1, (ct.c_uint32 * 1)(name))

    @contextmanager
    def temporary(self, kind: str, verb: str = "Create") -> Iterator[int]:
        name = self.one(f"gl{verb}{CLASSES[kind][0]}s", 1)
        try:
            yield name
        finally:
            self.delete(kind, name)

    @contextmanager
    def bound(self, binding: int, setter: str, *args: int) -> Iterator[None]:
        """Call the setter, and afterwards again with what `binding` was as its last argument."""
        before = self.integer(binding)
        getattr(self, setter)(*args)
        try:
            yield
        finally:
            getattr(self, setter)(*args[:-1], before)

    def framebuffer(self, way: str, name: int) -> AbstractContextManager[None]:
        """Bind it for "DRAW" or "READ", for the length of a block."""
        binding, target = (getattr(GL, f"{way}_FRAMEBUFFER{end}") for end in ("_BINDING", ""))
        return self.bound(binding, "glBindFramebuffer", target, name)

    def results_to_memory(self) -> AbstractContextManager[None]:
        """A query's result would otherwise go into the buffer that the program has bound."""
        return self.bound(GL.QUERY_BUFFER_BINDING, "glBindBuffer", GL.QUERY_BUFFER, 0)

    def query_result(self, query: int) -> int | None:
        """It waits for the result. None if there is no such query; it consumes GL errors."""
        with self.results_to_memory():
            found = self.maybe(1, "glGetQueryObjectui64v", query, GL.QUERY_RESULT)
        return found[0] if found else None

    @contextmanager
    def disabled(self, *capabilities: int) -> Iterator[None]:
        enabled = [each for each in capabilities if self.glIsEnabled(each)]
        for each in enabled:
            self.glDisable(each)
        try:
            yield
        finally:
            for each in enabled:
                self.glEnable(each)
