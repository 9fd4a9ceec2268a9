"""Carrying Ctrl-C and `sys.exit` out of a callback, where ctypes would swallow them."""

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, NoReturn


def install(on_interrupt: Callable[[], None]) -> None:
    previous = sys.unraisablehook

    def unraisable(event: Any) -> None:
        error = event.exc_value
        if isinstance(error, Exception) or "ctypes callback" not in (event.err_msg or ""):
            previous(event)
            return
        on_interrupt()

        # An exception from a trace function is raised in the frame that is being traced: here
        # the one that called OpenGL, as soon as it goes on.
        def resume(frame: FrameType, kind: str, argument: object) -> NoReturn:
            raise error.with_traceback(None)

        if caller := sys._getframe().f_back:
            caller.f_trace = resume
            caller.f_trace_opcodes = True
            sys.settrace(lambda *event: None)

    sys.unraisablehook = unraisable
