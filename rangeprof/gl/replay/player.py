"""Rebuilding a capture's objects, and bringing them back to the start of the frame."""

from ...model.errors import cannot
from ..api import Api
from ..rpcap import Capture, Resource
from ..snapshot import legacy, state, vertices
from ..snapshot.shared import Shared
from ..table import enums as GL
from ..table import names
from ..table.commands import Call
from ..table.names import Key
from .binder import Binder, execute
from .bounds import Bounds
from .outline import NOTES, outline
from .windows import Windows


class Player:
    def __init__(self, gl: Api, capture: Capture, compatibility: bool) -> None:
        self.gl, self.capture, self._compatibility = gl, capture, compatibility
        self.binder = binder = Binder(gl, Windows(capture.window), self._clear)
        self.bounds = Bounds(gl, binder, compatibility)
        self.outline = outline(capture.calls, capture.state, capture.resources)
        fresh = [
            *(legacy.describe(gl) if compatibility else []),
            *state.describe(gl, Shared(), compatibility),
        ]
        self._fresh = list(map(binder.bind, fresh))
        # Display lists are compiled over this, before the captured default vertex array is built.
        no_arrays = vertices.describe(gl, 0, compatibility)[0].build
        for resource in capture.resources:
            self._run_checked([*resource.build, *resource.contents])
        execute(self._fresh)
        self._run_checked(capture.state)

        binder.hold_data()
        made = {
            (kind, name)
            for call in capture.calls
            if (kind := names.MAKERS.get(call[0]) or names.DELETERS.get(call[0]))
            for name in names.unpack(call[-1])
        }
        rebuilt = _with_dependants(
            {*made, *capture.rebuilt, ("vertex_array", 0)}, capture.resources
        )
        self._refilled = refilled = rebuilt | set(capture.refilled)
        self._stale = [key for key in rebuilt if key[0] in names.CLASSES]
        self._restore = list(map(binder.bind, no_arrays)) + [
            binder.bind(call)
            for r in capture.resources
            for call in [*r.build * (r.key in rebuilt), *r.contents * (r.key in refilled)]
        ]
        self._state = list(map(binder.bind, capture.state))
        self.calls = [call for call in capture.calls if call[0] not in NOTES]  # one for each step
        self.ops = list(map(binder.bind, self.calls))
        binder.paced = any(call[0] == "@store" for call in capture.calls)

    def refill(self, keys: set[Key]) -> None:
        """From now on reset these too, for replays that leave them otherwise than the frame."""
        more = [r for r in self.capture.resources if r.key in keys and r.key not in self._refilled]
        self._restore += [self.binder.bind(call) for r in more for call in r.contents]
        self._refilled |= keys

    def _run_checked(self, calls: list[Call]) -> None:
        self.bounds.run(calls)
        # Other errors are expected: a snapshot sets state whether or not this context has it.
        # Mesa gives this one for an empty bitmap in a display list, too.
        if GL.OUT_OF_MEMORY in self.gl.errors() and calls[0][0] != "glNewList":
            raise cannot("replay-failed", "ran out of GPU memory for the frame's resources")

    def reset(self) -> None:
        gl = self.gl
        gl.glMemoryBarrier(GL.ALL_BARRIER_BITS)
        gl.glFinish()
        self.binder.windows.use(0)
        self._clear()
        for key in self._stale:
            self.binder.delete(*key)
        execute(self._restore)
        execute(self._fresh)
        execute(self._state)
        gl.glFinish()
        gl.errors()

    def _clear(self) -> None:
        self._unwind()
        execute(self._fresh)

    def _unwind(self) -> None:
        """Close whatever the frame left open. Where nothing is, these calls only set an error."""
        gl = self.gl
        gl.glEndConditionalRender()
        if not self._compatibility:
            return

        def pop(function: str, depth: int, floor: int) -> None:
            for _ in range(gl.integer(depth) - floor):
                getattr(gl, function)()

        gl.glRenderMode(GL.RENDER)
        pop("glPopAttrib", GL.ATTRIB_STACK_DEPTH, 0)
        pop("glPopClientAttrib", GL.CLIENT_ATTRIB_STACK_DEPTH, 0)
        stacks = [("MODELVIEW", 0), ("PROJECTION", 0)]
        for stack, unit in stacks + [
            ("TEXTURE", u) for u in range(gl.integer(GL.MAX_TEXTURE_COORDS))
        ]:
            gl.glActiveTexture(GL.TEXTURE0 + unit)
            gl.glMatrixMode(getattr(GL, stack))
            pop("glPopMatrix", getattr(GL, f"{stack}_STACK_DEPTH"), 1)


def _with_dependants(keys: set[Key], resources: list[Resource]) -> set[Key]:
    """Whatever holds an object that is made anew has to be made anew too. Programs never are."""
    for resource in resources:
        if resource.kind == "program":
            keys.discard(resource.key)
        elif resource.key not in keys and not keys.isdisjoint(names.all_references(resource.build)):
            keys.add(resource.key)
    return keys
