"""Which commands the live hook stands in front of, and what each one counts for."""

import re
from functools import cache

from ..capture import ends
from ..replay.targets import REDEFINES
from ..table import commands, roles
from ..table.commands import Command
from . import log, marks, tape

# Extensions that a capture refuses still keep the GPU busy.
_UNCAPTURED = {
    roles.DRAW: r"gl(Multi(Mode)?)?Draw(?!Buffer)\w+|gl\w*(Fill|Stroke)Path\w+",
    roles.DISPATCH: r"glDispatch\w+",
    roles.COPY: r"gl(\w*(Blit|Copy|Mipmap)\w+|Resolve\w+|Accum)",
    roles.UPLOAD: r"gl\w*Tex\w*Image\dD\w+",
    roles.READBACK: r"glGet\w*(Tex(ture)?Image|BufferSubData)\w+",
}
WEIGHTS = {roles.DRAW: marks.DRAW, roles.DISPATCH: marks.DISPATCH}
WEIGHTS |= dict.fromkeys([roles.CLEAR, roles.BLIT, roles.COPY], marks.OTHER)
WEIGHTS |= dict.fromkeys([roles.UPLOAD, roles.READBACK], marks.TRANSFER)
WAITS = "glFinish", "glClientWaitSync"
LISTS = "glNewList", "glEndList", "glCallList"
LINKS = "glLinkProgram", "glProgramBinary", "glCreateShaderProgramv"
_TRAPS = {
    roles.DRAW: log.DRAWS,
    roles.DISPATCH: log.DISPATCHES,
    roles.UPLOAD: log.TRANSFERS,
    **dict.fromkeys([roles.CLEAR, roles.BLIT, roles.COPY], log.OTHERS),
    **dict.fromkeys([roles.READBACK, roles.MARKER, *WAITS, *LISTS, *LINKS, *ends.MAPS], log.ALWAYS),
    **dict.fromkeys(ends.UNMAPS, log.UNMAPS),
    "glBindFramebuffer": log.TARGETS,
    "glBindFramebufferEXT": log.TARGETS,
    "glGetError": log.ERRORS,
    "glGetIntegerv": log.INTEGERS,
}
_FRONTS = {"glPushDebugGroup": "push_group", "glPopDebugGroup": "pop_group", "glFinish": "finish"}
_SEALS = {"glBegin": marks.SEAL, "glEnd": -marks.SEAL}


@cache
def role(name: str) -> str:
    found = roles.role(name)
    if found == roles.REFUSED:
        return next((r for r, pattern in _UNCAPTURED.items() if re.fullmatch(pattern, name)), found)
    return found


def redefines(name: str) -> bool:
    """Whether it can change what a framebuffer or program goes by."""
    return bool(REDEFINES.fullmatch(name)) and not name.startswith(("glGet", "glCheck", "glIs"))


def gate_of(command: Command) -> tuple[int, int, int]:
    return *_gate(command.name), tape.addresses().get(_FRONTS.get(command.name, ""), 0)


def _gate(name: str) -> tuple[int, int]:
    weight = WEIGHTS.get(role(name), 0) + _SEALS.get(name, 0)
    return weight, _TRAPS.get(role(name), 0) | _TRAPS.get(name, 0) | log.TARGETS * redefines(name)


@cache
def gated() -> frozenset[str]:
    return frozenset(name for name in commands.names() if any(_gate(commands.canonical(name))))
