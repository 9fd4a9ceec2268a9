"""What a share group's objects were made from, which OpenGL cannot be asked for later."""

from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from ..table.commands import Call

UNLINKED = 0x7FFFFFFF  # stands for a program that has never been linked
_serials = count(1)


class Link(NamedTuple):
    """One successful link. A capture knows programs by these, so no replayed frame compiles."""

    serial: int
    stages: list[dict[str, Any]]
    title: str


@dataclass(eq=False)
class Shared:
    shaders: dict[int, dict[str, Any]] = field(default_factory=dict)  # as last compiled
    programs: dict[int, Link] = field(default_factory=dict)
    lists: dict[int, tuple[list[Call], str]] = field(default_factory=dict)  # calls, and any fault
    views: dict[int, int] = field(default_factory=dict)  # the texture that each is a view of

    def linked(self, program: int, stages: list[dict[str, Any]], title: str) -> None:
        self.programs[program] = Link(next(_serials), stages, title)

    def serial(self, program: int) -> int:
        link = self.programs.get(program)
        return link.serial if link else UNLINKED if program else 0


class UnfaithfulError(Exception):
    """Something cannot be recorded so that it replays the same. The text names the call."""
