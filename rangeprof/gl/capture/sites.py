"""The line of the user's Python code that a call came from."""

import os
import sys
from functools import cache
from types import FrameType

from ..hook.interrupts import OWN, is_standard

_BINDINGS = "moderngl.", "OpenGL.", "zengl.", "pyglet.gl."

Site = tuple[str, int, tuple[str, ...]]  # file, line, and the functions that led there
_MOST_FUNCTIONS = 32
_ranks: dict[str, int] = {}


def _rank(file: str, module: str) -> int:
    """2 for the user's code, 1 for an installed library, and 0 for plumbing."""
    if file.startswith((OWN, "<generated")) or f"{module}.".startswith(_BINDINGS):
        return 0
    return 0 if is_standard(file) else 1 if f"-packages{os.sep}" in file else 2


@cache
def _shortened(file: str) -> str:
    """With one folder, to tell like-named files apart without giving the whole path away."""
    return os.fsencode(os.sep.join(file.split(os.sep)[-2:])).decode(errors="replace")


def caller() -> Site:
    """In the user's code, or where there is none on the stack, in a library's."""
    best: list[FrameType] = []
    rank = 1
    frame: FrameType | None = sys._getframe(1)
    while frame:
        file = frame.f_code.co_filename
        if (found := _ranks.get(file)) is None:
            found = _ranks[file] = _rank(file, str(frame.f_globals.get("__name__")))
        if found > rank:
            best, rank = [], found
        if found == rank:
            best.append(frame)
        frame = frame.f_back
    if not best:
        return "", 0, ()
    functions = [each.f_code.co_name for each in best[:_MOST_FUNCTIONS]]
    return _shortened(best[0].f_code.co_filename), best[0].f_lineno, tuple(reversed(functions))
