"""The line of the user's Python code that a call came from."""

import os
import sys
import sysconfig
from functools import cache
from types import FrameType

_OWN = os.path.dirname(os.path.dirname(os.path.dirname(__file__))) + os.sep
_STANDARD = sysconfig.get_path("stdlib") + os.sep
_BINDINGS = "moderngl", "OpenGL", "zengl", os.path.join("pyglet", "gl")

Site = tuple[str, int, str]  # file, line, function


@cache
def _rank(file: str) -> int:
    """2 for the user's code, 1 for an installed library, and 0 for plumbing."""
    _, installed, inside = file.partition(f"-packages{os.sep}")
    if file.startswith((_OWN, "<frozen")):
        return 0
    if installed:
        return int(not inside.startswith(tuple(name + os.sep for name in _BINDINGS)))
    return 0 if file.startswith(_STANDARD) else 2


def caller() -> Site:
    best, rank = None, 0
    frame: FrameType | None = sys._getframe(1)
    while frame and rank < 2:
        if (found := _rank(frame.f_code.co_filename)) > rank:
            best, rank = frame, found
        frame = frame.f_back
    if best is None:
        return "", 0, ""
    file = os.fsencode(best.f_code.co_filename).decode(errors="replace")
    return file, best.f_lineno, best.f_code.co_name
