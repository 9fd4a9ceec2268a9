"""Checking that each pointer of a call leads to as much memory as the call is about to use.

A capture is untrusted, and a driver would read or write wherever it was sent.
"""

import ctypes as ct
import re
from array import array
from collections import defaultdict
from typing import Any

from ..api import Api
from ..capture import arrays
from ..snapshot import vertices
from ..snapshot.shared import UnfaithfulError
from ..table import enums as GL
from ..table import names, roles, sizes
from ..table.commands import Call, Command, command
from ..table.pixels import TYPE_SIZES
from .binder import Binder, Op, Pointers, Shifted

_DRAWS_ARRAYS = re.compile(r"gl(Multi)?Draw(Arrays|Elements|RangeElements|TransformFeedback)\w*")
_SETS_ARRAYS = re.compile(
    r"@switch|gl(?!BindVertexArray)\w*(Pointer|Client|Array(?!s)|InterleavedArrays|VertexBuffer"
    r"|Divisor|Format|AttribBinding|Delete|Enable|Disable)\w*"
)


class Bounds:
    def __init__(self, gl: Api, binder: Binder, compatibility: bool) -> None:
        self._gl, self._binder, self._compatibility = gl, binder, compatibility
        self._kinds: dict[str, tuple[bool, bool]] = {}
        self._arrays: dict[int, list[vertices.Array]] = {}  # in client memory, by vertex array
        self._held: dict[int, list[Shifted]] = defaultdict(list)  # what each pointer may lead to
        self._begun: list[vertices.Array] | None = None  # those at the glBegin

    def run(self, calls: list[Call]) -> None:
        """Bind, check and run some calls. Raises ValueError before one that does not fit."""
        for call in calls:
            self.run_one(call, self._binder.bind(call))

    def run_one(self, call: Call, op: Op) -> None:
        name = call[0]
        if name not in self._kinds:
            draws = self._compatibility and bool(_DRAWS_ARRAYS.fullmatch(name))
            self._kinds[name] = draws, not draws and bool(_SETS_ARRAYS.fullmatch(name))
        draws, sets = self._kinds[name]
        if sets and self._arrays:
            self._arrays.clear()
        if name == "@switch":
            window, ops = op[1]
            with self._binder.switching(window):
                for inner in zip(call[2], ops, strict=True):
                    self.run_one(*inner)
            return
        if name[0] != "@" and name not in names.MAKERS and name not in names.DELETERS:
            called = command(name)
            for index in called.pointers:
                if not self._fits(called, index, call[1:], op[1]):
                    raise ValueError(
                        f"the {called.parameters[index].name} of {name} does not fit it"
                    )
            if draws:
                self._check_draw(called, op[1])
            elif name == "glArrayElement":
                self._check_arrays(name, self._client_arrays(), (call[1], call[1] + 1), {})
            elif name in ("glBegin", "glEnd") and self._compatibility:
                self._begun = self._client_arrays() if name == "glBegin" else None
        op[0](*op[1])

    def _fits(self, called: Command, index: int, args: Call, ready: Call) -> bool:
        gl, rule, given = self._gl, sizes.rule(called, index), args[index]
        if rule.size is None and isinstance(ready[index], Shifted):
            self._held[_plain(ready[index])].append(ready[index])
            return True
        if given is None:
            return True
        if isinstance(given, int):
            return rule.is_offset(gl)
        named = called.named(args)
        if isinstance(pointers := ready[index], Pointers):
            counts = array("i", ready[called.index["count"]])
            needs = [count * TYPE_SIZES[named["type"]] for count in counts[: named["drawcount"]]]
            return all(len(data) >= size for data, size in zip(pointers.data, needs, strict=True))
        offsets = called.parameters[index].type == "**v" and roles.role(called.name) == roles.DRAW
        if offsets and not gl.integer(GL.ELEMENT_ARRAY_BUFFER_BINDING):
            return False
        memory = ready[index] if isinstance(ready[index], bytes | ct.Array) else given
        if isinstance(ready[0], ct.c_uint32):  # the replay's own name for the object
            named[called.parameters[0].name] = ready[0].value
        writable = isinstance(memory, ct.Array) or not called.parameters[index].output
        whole = isinstance(memory, bytes | ct.Array) and writable
        return whole and rule.size is not None and len(memory) >= rule.size(gl, named)

    def _client_arrays(self) -> list[vertices.Array]:
        if self._begun is not None:  # nothing can be asked now
            return self._begun
        bound = self._gl.integer(GL.VERTEX_ARRAY_BINDING)
        if bound not in self._arrays:
            enabled = vertices.enabled_arrays(self._gl, self._compatibility)
            self._arrays[bound] = [each for each in enabled if each.pointer and not each.buffer]
        return self._arrays[bound]

    def _check_draw(self, called: Command, ready: Call) -> None:
        if client := self._client_arrays():
            named = called.named(tuple(map(_plain, ready)))
            try:
                span = arrays.vertex_span(self._gl, called, named)
            except UnfaithfulError as error:
                raise ValueError(error) from error
            self._check_arrays(called.name, client, span, named)

    def _check_arrays(
        self, name: str, client: list[vertices.Array], span: tuple[int, int], args: dict[str, Any]
    ) -> None:
        for each in client:
            start, size = arrays.extent(each, span, args)
            spans = ((held.skipped, len(held.data)) for held in reversed(self._held[each.pointer]))
            if size and not any(0 <= start - skipped <= had - size for skipped, had in spans):
                raise ValueError(f"{name} reads past a vertex array")


def _plain(argument: Any) -> Any:
    """A bound argument as the number that the driver gets."""
    argument = getattr(argument, "_as_parameter_", argument)
    if isinstance(argument, bytes | ct.Array):
        return ct.cast(argument, ct.c_void_p).value  # type: ignore[arg-type]
    return getattr(argument, "value", argument)
