"""Fitting several contexts into the one that replays them: each gets a span of names to itself."""

from typing import NamedTuple

from ..rpcap import Resource
from ..snapshot.shared import UnfaithfulError
from ..table import names
from ..table.commands import Call, command
from ..table.names import Key
from . import desktop

_SPAN = 1_000_000  # a round number, so that a person can read the program's own name in it
# For each call that the registry does not describe, the class of its first argument.
_FIRST = {
    **dict.fromkeys(["@fill", "@store", "@map", "@mapped"], "buffer"),
    "@texels": "texture",
    **dict.fromkeys(["glNewList", "glCallList", "glDeleteLists", "glListBase"], "display_list"),
}


class Space(NamedTuple):
    """Each number counts from 0, in the order in which the frame meets them."""

    group: int
    context: int
    window: int
    es: bool

    def name(self, kind: str, name: int) -> int:
        if kind == "window":
            return self.window
        number = self.context if kind in names.UNSHARED else self.group
        if kind in ("program", "default_texture") or not (name or kind == "display_list"):
            return name
        if number and name >= _SPAN:
            raise UnfaithfulError(f"a second context has a {kind} whose name is {name:,}")
        return name + number * _SPAN

    def key(self, key: Key) -> Key:
        return key[0], self.name(*key)

    def calls(self, calls: list[Call]) -> list[Call]:
        return list(map(self._call, calls)) if any(self) else calls

    def resource(self, resource: Resource) -> Resource:
        kind, name, build, contents, fault = resource
        return Resource(kind, self.name(kind, name), self.calls(build), self.calls(contents), fault)

    def _call(self, call: Call) -> Call:
        name, *args = desktop.converted(call) if self.es else call
        if name in _FIRST:
            args[0] = self.name(_FIRST[name], args[0])
        elif name in ("@surface", "@check"):
            args[1] = self.name(*args[:2])
        elif name in ("@adopt", "@probe"):
            args[0] = self.calls(args[0])
        elif name[0] != "@":
            for index, kind in names.name_arguments(command(name), call[1:]):
                if isinstance(given := args[index], int):
                    args[index] = self.name(kind, given)
                elif given:
                    args[index] = names.pack(*(self.name(kind, n) for n in names.unpack(given)))
        return name, *args
