"""The program's Python code that may run inside a callback: its signal handlers and finalizers."""

import gc
import os
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from traceback import walk_tb
from types import FrameType
from typing import Any, NoReturn

OWN = os.path.dirname(os.path.dirname(os.path.dirname(__file__))) + os.sep
_STANDARD = sysconfig.get_path("stdlib") + os.sep


def is_standard(file: str) -> bool:
    return file.startswith((_STANDARD, "<frozen")) and f"-packages{os.sep}" not in file


def is_programs(error: BaseException) -> bool:
    """Whether it is Ctrl-C, `sys.exit` or else from a signal handler, and so no fault of ours."""
    files = (frame.f_code.co_filename for frame, _ in walk_tb(error.__traceback__))
    foreign = (not file.startswith((OWN, "<string")) and not is_standard(file) for file in files)
    return not isinstance(error, Exception) or any(foreign)


@contextmanager
def no_finalizers() -> Iterator[None]:
    """They delete OpenGL objects, which must not happen while we read or record them."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def install(on_interrupt: Callable[[], None]) -> None:
    """Carry the program's exceptions out of a callback, where ctypes would swallow them."""
    previous = sys.unraisablehook

    def unraisable(event: Any) -> None:
        error = event.exc_value
        ours = event.exc_traceback and event.exc_traceback.tb_frame.f_code.co_filename.startswith(
            OWN
        )
        if "ctypes callback" not in (event.err_msg or "") or (
            isinstance(error, Exception) and not (ours and is_programs(error))
        ):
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
