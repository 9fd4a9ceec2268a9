"""The ranges that are open: debug groups for each context, `rangeprof.range` for each thread."""

import ctypes as ct
from collections import defaultdict
from itertools import count, takewhile
from operator import eq
from threading import get_ident

from ..table import enums as GL
from ..table.commands import Call
from .scope import Scope

Stack = list[tuple[int, str]]  # each range with the order in which it was opened
Entry = tuple[int, str, str]  # and with its source, "group" or "range"
RESUMED = 2  # for `earlier` in a push: it goes on with one that another context interrupted


class OpenRanges:
    def __init__(self) -> None:
        self.by_thread: dict[int, Stack] = defaultdict(list)
        self._order = count()
        self._frame_began = 0
        self._logged: list[Entry] = []  # those that are open at the log's end
        self._pushed: set[int] = set()  # those that have been, in this frame

    def note(self, stack: Stack, name: str | None) -> None:
        """A name opens a range, and None closes one."""
        if name is not None:
            stack.append((next(self._order), name))
        elif stack:
            stack.pop()

    def new_frame(self) -> None:
        self._frame_began = next(self._order)
        self._pushed.clear()

    def _entries(self, scope: Scope) -> list[Entry]:
        both = [(*entry, "group") for entry in scope.groups]
        return sorted(both + [(*entry, "range") for entry in self.by_thread[get_ident()]])

    def logged(self, scope: Scope) -> None:
        """The log has followed this context and thread up to now."""
        self._logged = self._entries(scope)

    def pushes(self, scope: Scope) -> list[Call]:
        """The calls that open them all."""
        entries = self._entries(scope)
        return [push(source, name, at < self._frame_began) for at, name, source in entries]

    def catch_up(self, scope: Scope) -> list[Call]:
        """The calls that lead from the log's ranges to those that are open here."""
        groups, was = scope.groups, self._logged
        depth = scope.gl.integer(GL.DEBUG_GROUP_STACK_DEPTH) - 1
        if 0 <= depth < len(groups):
            del groups[: len(groups) - depth]
        groups[:0] = [(-1, "(unnamed group)")] * (depth - len(groups))  # opened out of sight
        self.logged(scope)
        same = len(list(takewhile(bool, map(eq, was, self._logged))))
        calls: list[Call] = [("@pop", source) for _, _, source in reversed(was[same:])]
        for at, name, source in self._logged[same:]:
            calls.append(push(source, name, RESUMED * (at < 0 or at in self._pushed)))
        self._pushed.update(at for at, _, _ in was)
        return calls


def push(source: str, name: str, earlier: int = False) -> Call:
    return "@push", source, name.encode(errors="replace").decode(), earlier


def group_name(args: Call) -> str:
    length, text = args[-2:]
    terminated = length < 0 or (length == 0 and len(args) == 2)  # glPushGroupMarkerEXT's way
    return ct.string_at(text, -1 if terminated else length).decode(errors="replace") if text else ""
