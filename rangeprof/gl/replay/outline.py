"""What a frame does, read from its calls alone: its steps, its work and its markers."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ..capture.sites import Site
from ..rpcap import Resource, unpacked
from ..table import enums as GL
from ..table import roles
from ..table.commands import Call
from ..table.pixels import TYPE_SIZES

# Calls that tell of the frame and do not run in a measured pass. Every other call is a step.
NOTES = frozenset(["@push", "@pop", "@site", "@check", "@passed", "@mapped", "@adopt", "@probe"])
# Stretches in which nothing of the profiler's can be drawn or dispatched.
_OPENS = {"glBegin", "glNewList", "glBeginTransformFeedback", "@condition"}
_CLOSES = {"glEnd", "glEndList", "glEndTransformFeedback", "glEndConditionalRender"}
_LIST_NESTING = 64


@dataclass
class Work:
    start: int  # steps, half-open
    end: int
    role: str
    call: str
    site: Site
    counts: Counter[str]  # by role; a display list may hold many
    target: tuple[object, str] = (None, "")  # what it draws to: an identity, and a name
    program: tuple[object, str] = (None, "")


class Marker(NamedTuple):
    step: int
    source: str
    name: str | None  # None closes
    earlier: int = False  # it was opened in an earlier frame, or is RESUMED


@dataclass
class Outline:
    steps: int = 0
    work: list[Work] = field(default_factory=list)
    markers: list[Marker] = field(default_factory=list)
    sealed: set[int] = field(default_factory=set)  # steps that cannot have our own work before them
    immediate: set[int] = field(default_factory=set)  # steps after a glBegin and before its glEnd


class _Lists:
    def __init__(self, resources: Iterable[Resource]) -> None:
        self.bodies = {r.name: list(r.build) for r in resources if r.kind == "display_list"}
        self.base = 0
        self._counted: dict[int, Counter[str]] = {}

    def start_from(self, state: Iterable[Call]) -> None:
        self.base = next((call[1] for call in state if call[0] == "glListBase"), 0)

    def define(self, name: int, body: list[Call]) -> None:
        self.bodies[name] = body
        self._counted.clear()

    def counts(self, call: Call, depth: int = 0) -> Counter[str]:
        """The work in a call, by role."""
        if call[0] == "glCallList":
            called = [call[1]]
        elif call[0] == "glCallLists":
            data, size = unpacked(call[3] or b""), TYPE_SIZES[call[2]]
            called = [
                self.base
                + int.from_bytes(data[i : i + size], "big" if call[2] >= GL._2_BYTES else "little")
                for i in range(0, len(data), size)
            ]
        else:
            role = _role(call)
            return Counter([role] if role in roles.WORK else [])
        total: Counter[str] = Counter()
        for name in called if depth < _LIST_NESTING else ():
            if name not in self._counted:
                self._counted[name] = found = Counter[str]()
                for inner in self.bodies.get(name, ()):
                    if _role(inner) in roles.WORK:
                        found += self.counts(inner, depth + 1)
            total += self._counted[name]
        return total


def _role(call: Call) -> str:
    if call[0] == "@map":
        return roles.READBACK if call[4] & GL.MAP_READ_BIT else roles.STATE
    if call[0][0] == "@":
        return roles.UPLOAD if call[0] == "@fill" else roles.STATE
    return roles.role(call[0])


def outline(calls: Iterable[Call], state: Iterable[Call], resources: Iterable[Resource]) -> Outline:
    result, lists = Outline(), _Lists(resources)
    lists.start_from(state)
    site: Site = "", 0, ()
    depth = 0
    begun: Work | None = None
    body: list[Call] | None = None  # of the list that is being compiled
    opening: Call = ()
    read_only: set[int] = set()  # mapped buffers whose unmapping sends the GPU nothing
    held: list[Marker] = []  # until the glEnd or glEndList

    for call in calls:
        name, step = call[0], result.steps
        if name in NOTES:
            if name == "@site":
                site = call[1:]
            elif name in ("@push", "@pop"):
                marker = Marker(step, call[1], *call[2:] or [None])
                (held if begun or body is not None else result.markers).append(marker)
            continue
        result.steps += 1
        if depth:
            result.sealed.add(step)
        if body is not None and name != "glEndList" and roles.compiles_into_lists(name):
            body.append(call)
            if opening[2] == GL.COMPILE:
                continue
        depth = max(0, depth + (name in _OPENS) - (name in _CLOSES))
        if begun and name != "glEnd":
            result.immediate.add(step)
        elif begun:
            begun.end, begun = step + 1, None
        elif name == "glNewList":
            body, opening = [], call
        elif name == "glEndList" and body is not None:
            lists.define(opening[1], body)
            body = None
        elif name == "@switch":
            lists.start_from(call[2])
        elif name == "glListBase":
            lists.base = call[1]
        elif name == "glUnmapNamedBuffer" and call[1] in read_only:
            read_only.remove(call[1])
        elif _role(call) in roles.WORK and (counts := lists.counts(call)):
            if name == "@map" and not call[4] & GL.MAP_WRITE_BIT:
                read_only.add(call[1])
            role = roles.DRAW if counts[roles.DRAW] else next(iter(counts))
            title = {"@map": "glMapBufferRange", "@fill": "glGetQueryObject"}.get(name) or name
            result.work.append(Work(step, step + 1, role, title, site, counts))
            if name == "glBegin":
                begun = result.work[-1]
                result.immediate.add(step)
        if held and not begun and body is None:
            result.markers += [marker._replace(step=step + 1) for marker in held]
            held.clear()
    return result
