"""Every command in the registry, read from commands.txt.

A line holds a name; `core`, `compatibility`, `es`, `direct` (EXT_direct_state_access), `extension`,
or `=` and the command that it is an alias of; the return type; and `name:type:length:class` for
each parameter.
"""

import ctypes as ct
import os
from functools import cache
from typing import Any, NamedTuple

# One recorded call: a command's name, then its arguments.
Call = tuple[Any, ...]

C_TYPES: dict[str, Any] = {
    "c": ct.c_char,
    "b": ct.c_int8,
    "B": ct.c_uint8,
    "h": ct.c_int16,
    "H": ct.c_uint16,
    "i": ct.c_int32,
    "I": ct.c_uint32,
    "q": ct.c_int64,
    "Q": ct.c_uint64,
    "f": ct.c_float,
    "d": ct.c_double,
}


class Parameter(NamedTuple):
    name: str
    type: str
    length: str = ""  # in elements, as the registry writes it
    kind: str = ""  # the class of object that it names

    @property
    def pointer(self) -> bool:
        return self.type[0] in "*&"

    @property
    def output(self) -> bool:
        return self.type[0] == "&"

    @property
    def element_size(self) -> int:
        element = self.type[1:]
        return 1 if element == "v" else ct.sizeof(C_TYPES.get(element, ct.c_void_p))


class Command:
    """An alias is the same Command as the name that it stands for."""

    __slots__ = ("index", "name", "origin", "parameters", "pointers", "prototype", "returns")

    def __init__(self, line: str) -> None:
        self.name, self.origin, self.returns, *fields = line.split()
        self.parameters = tuple(Parameter(*field.split(":")) for field in fields)
        self.index = {parameter.name: i for i, parameter in enumerate(self.parameters)}
        self.pointers = [i for i, parameter in enumerate(self.parameters) if parameter.pointer]
        result = None if self.returns == "v" else C_TYPES.get(self.returns, ct.c_void_p)
        arguments = (C_TYPES.get(parameter.type, ct.c_void_p) for parameter in self.parameters)
        self.prototype = ct.CFUNCTYPE(result, *arguments)

    def named(self, args: Call) -> dict[str, Any]:
        return dict(zip(self.index, args, strict=True))


@cache
def _lines() -> dict[str, str]:
    with open(os.path.join(os.path.dirname(__file__), "commands.txt"), encoding="ascii") as table:
        return {line[: line.index(" ")]: line for line in table if line[0] != "#"}


def names() -> list[str]:
    return list(_lines())


@cache
def canonical(name: str) -> str:
    origin = _lines()[name].split(" ", 2)[1]
    return origin[1:] if origin[0] == "=" else name


def origin(name: str) -> str:
    return _lines()[canonical(name)].split(" ", 2)[1]


@cache
def command(name: str) -> Command:
    """Raises KeyError for a name that the registry lacks."""
    return Command(_lines()[name]) if canonical(name) == name else command(canonical(name))
