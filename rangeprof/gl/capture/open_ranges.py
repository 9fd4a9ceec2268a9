"""The ranges that are open: debug groups for each context, `rangeprof.range` for each thread."""

import ctypes as ct
from collections import defaultdict
from itertools import count
from threading import get_ident

from ..table import enums as GL
from ..table.commands import Call
from .scope import Scope

Stack = list[tuple[int, str]]  # each range with the order in which it was opened


class OpenRanges:
    def __init__(self) -> None:
        self.by_thread: dict[int, Stack] = defaultdict(list)
        self._order = count()
        self._frame_began = 0

    def note(self, stack: Stack, name: str | None) -> None:
        """A name opens a range, and None closes one."""
        if name is not None:
            stack.append((next(self._order), name))
        elif stack:
            stack.pop()

    def new_frame(self) -> None:
        self._frame_began = next(self._order)

    def pushes(self, scope: Scope) -> list[Call]:
        """The calls that open them all. A group that the hook did not see open has no name."""
        groups = scope.groups
        depth = scope.gl.integer(GL.DEBUG_GROUP_STACK_DEPTH) - 1
        if 0 <= depth < len(groups):
            del groups[: len(groups) - depth]
        groups[:0] = [(-1, "(unnamed group)")] * (depth - len(groups))
        both = [(*entry, "group") for entry in groups]
        both += [(*entry, "range") for entry in self.by_thread[get_ident()]]
        return [push(source, name, at < self._frame_began) for at, name, source in sorted(both)]


def push(source: str, name: str, earlier: bool = False) -> Call:
    return "@push", source, name.encode(errors="replace").decode(), earlier


def group_name(args: Call) -> str:
    length, text = args[-2:]
    terminated = length < 0 or (length == 0 and len(args) == 2)  # glPushGroupMarkerEXT's way
    return ct.string_at(text, -1 if terminated else length).decode(errors="replace") if text else ""
