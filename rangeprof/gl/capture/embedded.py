"""Capturing what a function draws, inside the process that calls it."""

import ctypes as ct
from collections.abc import Callable

from ...model import markers
from ...model.errors import CannotMeasureError, cannot
from ...model.reasons import Reason
from ..identity import overrides
from ..rpcap import Capture
from ..snapshot.shared import UnfaithfulError
from ..table import enums as GL
from . import tracking
from .ends import SWAP
from .frames import TRIGGERED
from .recorder import Recorder
from .scope import Scope

_NAMES_SEARCHED = 4096  # past the last program that was found


class _Outlet:
    refusal: Reason | None = None

    def progress(self, **fields: int) -> None: ...
    def frame_ended(self, count: int) -> None: ...
    def settle(self, waited: bool) -> None: ...
    def swapped(self) -> None: ...

    def claim(self) -> bool:
        return True

    def deliver(self, outcome: Capture | Reason | None) -> None:
        self.refusal = outcome if isinstance(outcome, Reason) else None


class Embedded(Recorder):
    """Until `record` it follows only contexts, links and display lists. `remove` undoes it."""

    def __init__(self) -> None:
        self._heard = _Outlet()
        try:
            super().__init__(TRIGGERED, SWAP, 0, self._heard)
        except OSError as error:
            raise cannot("no-driver", error) from error
        self.frames.leading.count = 2  # past the frames in which a program sets itself up
        self.install()

    def _end(self, how: str) -> None:
        """A frame is all that the function does."""

    def trigger(self, later: int = 0) -> None:
        """As is the choice of it."""

    def record(self, function: Callable[[], object], title: str) -> Capture:
        """Raises CannotMeasureError, and whatever the function does."""
        rule, listener = self.frames.leading, markers.listener
        if self._windowing.adopt() and (scope := self._scope()):
            _adopt_programs(scope)
        try:
            markers.listener, self.frames.worked = self, False
            super().trigger()
            function()
            if self._heard.refusal:
                raise CannotMeasureError(self._heard.refusal)
            if not self.scopes:
                raise cannot("no-gl", "returned")
            if not rule.take or not (rule.take.work or rule.take.fault):
                raise cannot("no-work", f"{title} makes no draw, dispatch, clear or copy")
            self._seal_if_current(rule.take)
            frame = {"number": 1, "ended_by": "call", "program": title, "overrides": overrides()}
            try:
                return rule.take.capture(frame)
            except UnfaithfulError as error:
                raise cannot("unfaithful-frame", error) from None
        finally:
            markers.listener, rule.take, rule.wanted = listener, None, TRIGGERED
            self.frames.settled, self._heard.refusal = False, None
            self._recording.log.clear()
            self._rearm()


def _adopt_programs(scope: Scope) -> None:
    """Those that were linked before the hook came: by their shaders, or else as binaries."""
    gl, program, last = scope.gl, 0, 0
    with scope.quiet():
        while (program := program + 1) < last + _NAMES_SEARCHED:
            if not gl.glIsProgram(program):
                continue
            last = program
            if program in scope.shared.programs:
                continue
            if gl.one("glGetProgramiv", program, GL.ATTACHED_SHADERS):
                tracking.program(scope, "glLinkProgram", (program,), lambda: None)
            elif size := gl.one("glGetProgramiv", program, GL.PROGRAM_BINARY_LENGTH):
                binary, layout = ct.create_string_buffer(size), ct.c_uint32()
                gl.glGetProgramBinary(program, size, None, ct.byref(layout), binary)
                given = program, layout.value, ct.addressof(binary), size
                tracking.program(scope, "glProgramBinary", given, lambda: None)
