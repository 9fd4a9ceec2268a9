"""A replay that goes call by call, and compares its outputs with the original's."""

import ctypes as ct
import os
from collections.abc import Callable

from ..rpcap import checksum, digest, fingerprint
from ..snapshot import buffers, context
from ..table import enums as GL
from ..table.commands import Call
from . import queries, ranges
from .outline import NOTES
from .player import Player
from .ranges import Path
from .targets import Targets

# For each output, by its place in the frame and its name: its digest here and in the original.
Outputs = dict[tuple[int, str], tuple[object, object]]


def verify(
    player: Player,
    *,
    first: bool,
    probing: bool = False,
    after: Callable[[int], object] = lambda steps: None,
) -> Outputs:
    """The `first` run also checks every pointer, and finds out what each piece of work draws to."""
    gl, binder, outline = player.gl, player.binder, player.outline
    titles = {program.name: program.title for program in binder.programs.values()}
    targets = Targets(gl, lambda name: titles.get(name, "program"), binder.windows.in_use)
    work = {each.start: each for each in outline.work}
    outputs: Outputs = {}
    step, where = 0, ""
    player.reset()
    tally = queries.generate(gl, 1)
    counts = any(call[0] == "@passed" and call[1] is not None for call in player.capture.calls)
    if counts:
        gl.glBeginQuery(GL.SAMPLES_PASSED, *tally)
    for place, call in enumerate(player.capture.calls):
        name = call[0]
        if name in NOTES:
            if name == "@site":
                where = f" near {os.path.basename(call[1])}:{call[2]}" if call[1] else ""
            elif name == "@adopt":
                for adopted in call[1]:
                    player.bounds.run([adopted])
                gl.glFinish()
            elif name == "@passed" and counts:
                gl.glEndQuery(GL.SAMPLES_PASSED)
                if call[1] is not None:
                    passed = type(call[1])(queries.results(gl, tally)[0])  # from ES, a bool
                    outputs[place, "the samples passed"] = passed, call[1]
                gl.glBeginQuery(GL.SAMPLES_PASSED, *tally)
            elif name == "@mapped":
                mapping = buffers.mapping(gl, binder.cell("buffer", call[1]).value)
                found = digest(mapping.memory() if mapping else b"")
                outputs[place, f"what glMapBufferRange read{where}"] = found, call[2]
            elif name == "@check" or (name == "@probe" and probing):
                for check in [call] if name == "@check" else call[1]:
                    title, found = _object(player, check)
                    outputs[place, title] = found, check[3]
            if step - 1 not in outline.immediate:
                gl.errors()
            continue
        function, args = op = player.ops[step]
        if first:
            targets.saw(name)
            if step in work:
                targets.describe(work[step], args)
                gl.errors()
        reads = step in work and args and isinstance(args[-1], ct.Array)
        if reads:
            ct.memset(args[-1], 0, len(args[-1]))
        if first:
            player.bounds.run_one(call, op)
        else:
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
    if counts:
        gl.glEndQuery(GL.SAMPLES_PASSED)
    return outputs


def first_difference(player: Player) -> Path | None:
    """The range after which the replay's outputs first differ, if the capture can tell."""
    calls = player.capture.calls
    outputs = verify(player, first=False, probing=True)
    places = [place for (place, _), (found, wanted) in outputs.items() if found != wanted and place]
    if not places:
        return None
    place = min(places)
    if calls[place][0] == "@passed":  # which tells of one range only if a probe ended it
        following = next((call[0] for call in calls[place + 1 :] if call[0] != "@store"), "")
        place = place if following == "@probe" else 0
    if not place or calls[place][0] == "@check":
        return None
    steps = sum(call[0] not in NOTES for call in calls[: place + 1])
    step = max((work.start for work in player.outline.work if work.start < steps), default=0)
    rows = ranges.layout(player.outline, "range")[0].rows
    holding = (row.path for row in rows if any(a <= step < b for a, b in row.spans))
    return max(holding, key=len, default=None) or None


def _object(player: Player, check: Call) -> tuple[str, bytes]:
    gl, (_, kind, recorded, _) = player.gl, check
    name, title = player.binder.cell(kind, recorded).value, "the window"
    if kind == "window" and recorded:
        title = f"window {recorded + 1}"
    if kind != "window":
        title = f"{kind} {recorded}"
        if not gl.exists(kind, name):
            return title, b""
        if label := gl.label(kind, name):
            title += f" {label.decode(errors='replace')!r}"
    windows = player.binder.windows
    with windows.holding(kind, recorded):
        found = context.contents(gl, (kind, name), windows.shape, fingerprint)
    return title, checksum(kind, found)
