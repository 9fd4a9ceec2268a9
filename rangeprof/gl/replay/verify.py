"""A replay that goes call by call, and compares its outputs with the original's."""

import ctypes as ct
import os
from collections.abc import Callable

from ..rpcap import checksum, digest, fingerprint
from ..snapshot import buffers, context
from ..table import enums as GL
from ..table.commands import Call
from . import queries
from .binder import execute
from .outline import NOTES
from .player import Player, check_pointers
from .targets import Targets

# For each output, by its place in the frame and its name: its digest here and in the original.
Outputs = dict[tuple[int, str], tuple[object, object]]


def verify(
    player: Player, *, first: bool, after: Callable[[int], object] = lambda steps: None
) -> Outputs:
    """The `first` run also checks every pointer, and finds out what each piece of work draws to."""
    gl, binder, outline = player.gl, player.binder, player.outline
    targets = Targets(gl, binder, player.capture.window)
    work = {each.start: each for each in outline.work}
    outputs: Outputs = {}
    step, where = 0, ""
    player.reset()
    tally = queries.generate(gl, 1)
    gl.glBeginQuery(GL.SAMPLES_PASSED, *tally)
    for place, call in enumerate(player.capture.calls):
        name = call[0]
        if name in NOTES:
            if name == "@site":
                where = f" near {os.path.basename(call[1])}:{call[2]}" if call[1] else ""
            elif name == "@adopt":
                execute(map(binder.bind, call[1]))
                gl.glFinish()
            elif name == "@passed":
                gl.glEndQuery(GL.SAMPLES_PASSED)
                if call[1] is not None:
                    outputs[place, "the samples passed"] = queries.results(gl, tally)[0], call[1]
                gl.glBeginQuery(GL.SAMPLES_PASSED, *tally)
            elif name == "@mapped":
                mapping = buffers.mapping(gl, binder.cell("buffer", call[1]).value)
                found = digest(mapping.memory() if mapping else b"")
                outputs[place, f"what glMapBufferRange read{where}"] = found, call[2]
            elif name == "@check":
                title, found = _object(player, call)
                outputs[place, title] = found, call[3]
            if step - 1 not in outline.immediate:
                gl.errors()
            continue
        function, args = op = player.ops[step]
        if first:
            check_pointers(gl, call, op)
            targets.saw(name)
            if step in work:
                targets.describe(work[step], op)
                gl.errors()
        reads = step in work and args and isinstance(args[-1], ct.Array)
        if reads:
            ct.memset(args[-1], 0, len(args[-1]))
        function(*args)
        if reads and call[-1][1]:
            outputs[place, f"what {name} read{where}"] = digest(args[-1]), call[-1][1]
        if (
            step not in outline.immediate
            and gl.glGetError()
            and not player.capture.frame["had_errors"]
        ):
            outputs[0, f"a GL error from {name}"] = b"error", b""
        step += 1
        after(step)
    gl.glEndQuery(GL.SAMPLES_PASSED)
    return outputs


def _object(player: Player, check: Call) -> tuple[str, bytes]:
    gl, (_, kind, recorded, _) = player.gl, check
    name, title = player.binder.cell(kind, recorded).value, "the window"
    if kind != "window":
        title = f"{kind} {recorded}"
        if not gl.exists(kind, name):
            return title, b""
        if label := gl.label(kind, name):
            title += f" {label.decode(errors='replace')!r}"
    found = context.contents(gl, (kind, name), player.capture.window, fingerprint)
    return title, checksum(kind, found)
