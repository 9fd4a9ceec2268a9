"""Programs with another fragment shader, which stand in for the frame's own."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from ctypes import c_uint32
from functools import cache, lru_cache
from typing import Any

from ...model.errors import CannotMeasureError
from ..api import Api
from ..replay import programs
from ..replay.binder import Op, execute
from ..shaders import own_program
from ..snapshot.programs import resources
from ..table import enums as GL
from ..table.commands import Call
from . import glsl
from .edits import Edit
from .survey import Survey

_SETS_PROGRAM = cache(
    re.compile(r"glUseProgram|gl(Program)?Uniform\w+|\w+BlockBinding|@switch").fullmatch
)
_TYPES = {
    getattr(GL, scalar + f"_VEC{size}" * (size > 1)): f"{prefix}vec{size}" if size > 1 else word
    for scalar, prefix, word in [
        ("FLOAT", "", "float"),
        ("INT", "i", "int"),
        ("UNSIGNED_INT", "u", "uint"),
    ]
    for size in range(1, 5)
}
Rewrite = Callable[[Api, int, str], str]  # of a program's fragment source


def _outputs(gl: Api, program: int) -> list[tuple[str, str]]:
    """The name and type of each colour output."""
    outputs = []
    for name, kind, length in resources(gl, program, GL.PROGRAM_OUTPUT, GL.TYPE, GL.ARRAY_SIZE):
        stem = name.decode().removesuffix("[0]")
        if stem not in ("gl_FragDepth", "gl_SampleMask"):
            elements = [f"{stem}[{i}]" for i in range(length)] if name.endswith(b"]") else [stem]
            outputs += [(element, _TYPES[kind]) for element in elements]
    return outputs


def trivial(gl: Api, program: int, source: str) -> str:
    return glsl.trivial(source, _outputs(gl, program))


def coloured(gl: Api, program: int, source: str) -> str:
    return source if _outputs(gl, program) else glsl.coloured(source)


def doubled(gl: Api, program: int, source: str) -> str:
    return glsl.doubled(source)


def _last_use(state: Sequence[Call]) -> Call:
    return next(call for call in reversed(state) if call[0] == "glUseProgram")


class Twins:
    """Between replays, each holds the uniforms that its program starts the frame with."""

    def __init__(self, survey: Survey, rewrite: Rewrite) -> None:
        self._survey, self._rewrite, self._gl = survey, rewrite, survey.player.gl
        self._contents = {
            resource.name: resource.contents
            for resource in survey.player.capture.resources
            if resource.kind == "program"
        }
        self._calls = {
            step: _last_use(call[2]) if call[0] == "@switch" else call
            for step, call in enumerate(survey.calls)
            if _SETS_PROGRAM(call[0])
        }
        self._steps = list(self._calls)
        self._uses = [step for step, call in self._calls.items() if call[0] == "glUseProgram"]
        self._twin, self._ops = cache(self._link), lru_cache(1)(self._bind_all)

    def _link(self, serial: int) -> programs.Program | None:
        """Serial 0 is the fixed function. None if there can be no twin."""
        gl, recipe = self._gl, self._survey.recipes.get(serial)
        try:
            if not serial and self._rewrite is trivial:
                return programs.Program(own_program(gl, "unlit.frag"), "", {}, {})
            if not recipe or serial not in self._contents:
                return None
            own = self._survey.player.binder.cell("program", serial).value
            stages = [self._stage(own, stage) for stage in recipe["stages"]]
            return programs.build(gl, {**recipe, "stages": stages})
        except (CannotMeasureError, KeyError):  # it does not link, or has no source
            return None

    def _stage(self, program: int, stage: dict[str, Any]) -> dict[str, Any]:
        if stage["stage"] not in (GL.FRAGMENT_SHADER, 0):
            return stage
        source = self._rewrite(self._gl, program, bytes(stage["source"]).decode("latin-1"))
        return {**stage, "source": source.encode("latin-1")}

    def _use(self, step: int) -> Call:
        """The call that chose the program which is in use before a step."""
        if earlier := bisect_left(self._uses, step):
            return self._calls[self._uses[earlier - 1]]
        return _last_use(self._survey.player.capture.state)

    def _between(self, start: int, end: int) -> list[int]:
        return self._steps[bisect_left(self._steps, start) : bisect_left(self._steps, end)]

    def _bound(self, twins: dict[int, programs.Program], calls: Iterable[Call]) -> list[Op]:
        """As calls on the twins, with their names and locations."""
        binder = self._survey.player.binder
        own, binder.programs = binder.programs, binder.programs | twins
        ops = []
        for call in calls:
            function, args = binder.bind(call)
            if not call[0].startswith("glUniform") or "Block" in call[0]:
                args = (c_uint32(twins[call[1]].name), *args[1:]) if call[1] in twins else args
            ops.append((function, args))
        binder.programs = own
        return ops

    def _bind_all(self, twins: tuple[int, ...]) -> dict[int, Op]:
        """Each call that sets or chooses a program, by its step."""
        chosen = {serial: twin for serial in twins if (twin := self._twin(serial))}
        ops = self._bound(chosen, [self._use(0), *self._calls.values()])
        return dict(zip(self._steps, ops[1:], strict=True))

    def stand_in(self, edit: Edit, serials: set[int]) -> bool:
        """Within the edit's spans. It does nothing unless each of the programs has a twin."""
        twins = {serial: twin for serial in serials if (twin := self._twin(serial))}
        if not twins or len(twins) < len(serials):
            return False
        calls, own, edge = self._survey.calls, self._survey.player.ops, 0
        others = self._ops(tuple(sorted(twins)))
        for start, end in edit.spans:
            if start:
                missed = map(others.__getitem__, self._between(edge, start))
                edit.after(start - 1, [*self._bound(twins, [self._use(edge)]), *missed])
            back = self._bound({}, [self._use(start)])  # with what the programs themselves miss
            for step in self._between(start, end):
                if calls[step][0] == "@switch":
                    edit.after(step, [others[step]])
                    back += self._bound({}, [self._calls[step]])
                else:
                    edit.ops[step] = others[step]
                    back.append(own[step])
            edit.before(start, self._bound(twins, [self._use(start)]))
            edit.before(end, back)
            edge = end
        afresh = self._bound(twins, [c for serial in twins for c in self._contents.get(serial, ())])
        execute(afresh)
        edit.after(len(edit.ops) - 1, afresh)
        return True
