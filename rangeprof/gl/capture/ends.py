"""Which of a program's swaps, marks and readbacks end a frame.

A frame ends at a swap or `rangeprof.frame()`. A program with neither ends one at a glFinish or
readback after new work. Which kind a program is cannot be known ahead, so readbacks count until
the first swap or mark.
"""

from ..api import Api
from ..table import enums as GL
from ..table.commands import Call

SWAP, MARK, READBACK, EXIT = "swap", "frame()", "readback", "exit"
MAPS = "glMapBuffer", "glMapBufferRange", "glMapNamedBuffer", "glMapNamedBufferRange"
UNMAPS = "glUnmapBuffer", "glUnmapNamedBuffer"
# How long a program must go on without a swap to count as one that has none.
PATIENCE_S, PATIENCE_WITH_WINDOW_S, PATIENCE_FOR_MARKS_S = 2.0, 5.0, 60.0


class Ends:
    def __init__(self, only: str | None) -> None:
        """`only` is SWAP or READBACK, to use just that rule."""
        self._swaps = only != READBACK
        self.readbacks = only != SWAP  # whether they still count
        self._last = ""

    def __call__(self, how: str, worked: bool) -> bool:
        """`worked` says whether anything was drawn, dispatched or copied since the last end."""
        if not (self.readbacks and worked if how == READBACK else self._swaps):
            return False
        if not worked and self._last and how != self._last != READBACK:
            self._last = ""
            return False  # a swap and a mark that end the same frame
        self.readbacks, self._last = how == READBACK, how
        return True


def maps_to_read(name: str, args: Call) -> tuple[bool, bool]:
    """For one of MAPS: whether it is a readback, and whether it may stay mapped while drawing."""
    access = args[-1] if name.endswith("Range") else GL.MAP_READ_BIT * (args[-1] != GL.WRITE_ONLY)
    return bool(access & GL.MAP_READ_BIT), bool(access & GL.MAP_PERSISTENT_BIT)


def opens_window(gl: Api) -> bool:
    """At a context's first swap, after nothing but glClear: GLFW does that as it makes a window."""
    return not any(gl.many(4, "glGetFloatv", GL.COLOR_CLEAR_VALUE))
