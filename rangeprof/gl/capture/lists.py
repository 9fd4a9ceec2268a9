"""Translating calls whose data OpenGL takes at another time: in display lists, and by element."""

from typing import TYPE_CHECKING

from ..snapshot.shared import UnfaithfulError
from ..snapshot.transfer import STORE_MODES
from ..table import enums as GL
from ..table import sizes
from ..table.commands import Call, Command
from ..table.commands import command as lookup
from . import arrays
from .scope import Run

if TYPE_CHECKING:
    from .translate import Translator

_EARLY = "@early"  # holds calls that go before the last glBegin
_SAVE_ARRAYS = "glPushClientAttrib", GL.CLIENT_ALL_ATTRIB_BITS


def append(sink: list[Call], calls: list[Call]) -> None:
    """Add what a Translator gave to a log or a display list."""
    if calls and calls[0][0] == _EARLY:
        begin = next(i for i in reversed(range(len(sink))) if sink[i][0] == "glBegin")
        sink[begin:begin], calls = calls[0][1], calls[1:]
    sink += calls


def end_of_elements(translator: "Translator", elements: list[int], run: Run) -> list[Call]:
    """Which part of the arrays they take is known only now, but must be set before glBegin."""
    run()
    translator.open.discard("")
    span, in_list = (
        (0, min(elements), max(elements) + 1 - min(elements)),
        translator.scope.compiling,
    )
    setup = arrays.respecified(
        translator.gl,
        lookup("glDrawArrays"),
        span,
        True,
        translator.keep,
        buffered_too=bool(in_list),
    )
    if in_list:
        return [(_EARLY, [_SAVE_ARRAYS, *setup]), ("glEnd",), ("glPopClientAttrib",)]
    return [(_EARLY, setup), ("glEnd",)]


def listed(
    translator: "Translator", command: Command, args: Call, run: Run, draws: bool
) -> list[Call]:
    """A list takes its data at once, so these calls carry the client state that they need."""
    gl, setup = translator.gl, list[Call]()
    if draws:
        if gl.integer(GL.VERTEX_ARRAY_BINDING) or "drawcount" in command.index:
            raise UnfaithfulError(f"{command.name} is compiled into a display list")
        setup = arrays.respecified(gl, command, args, True, translator.keep, buffered_too=True)
        setup.append(("glBindBuffer", GL.ELEMENT_ARRAY_BUFFER, 0))
        named = command.named(args)
        if "indices" in named:
            found = arrays.indices(gl, named["type"], named["indices"], named["count"])
            named["indices"] = translator.keep(found.tobytes())
        calls = [(command.name, *named.values())]
    elif any(sizes.rule(command, index).binding for index in command.pointers):
        if gl.integer(GL.PIXEL_UNPACK_BUFFER_BINDING):
            raise UnfaithfulError(f"{command.name} is compiled from a buffer into a list")
        for mode in STORE_MODES[:8]:
            pname = getattr(GL, f"UNPACK_{mode}")
            setup.append(("glPixelStorei", pname, gl.integer(pname)))
        calls = translator.plain(command, args, run)
    else:
        return translator.plain(command, args, run)
    return [_SAVE_ARRAYS, *setup, *calls, ("glPopClientAttrib",)]
