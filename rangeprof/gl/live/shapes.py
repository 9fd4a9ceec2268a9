"""The rows of a frame, from its labels. Most frames repeat one of a few shapes."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ...engine.distributions import Ints
from ...engine.history import History
from ...engine.layout import Row
from ...model.timeline import Path
from ..replay import ranges
from ..replay.outline import Marker, Outline, Work
from ..table import roles
from .marks import POP_GROUP, POP_RANGE, Described, Object
from .stretch import Labels

IDLE, TRANSFERRING, PRODUCING = range(3)  # what an interval does
Stack = tuple[tuple[str, str], ...]  # the source and name of each open range
_CLOSES = {POP_RANGE: "range", POP_GROUP: "group"}
_MOST_CACHED = 200_000  # marks, in all shapes


class Shape(NamedTuple):
    paths: list[Path]
    rows: Ints  # a line for each path: its number in the History, its occurrences and its spans
    spans: Ints  # the first and last mark of each, row by row
    left_open: Stack


def _text(name: str | bytes) -> str:
    data = name.encode(errors="replace") if isinstance(name, str) else name
    return data.decode(errors="replace")


def _marker(step: int, label: Object | int) -> Marker | None:
    if isinstance(label, str | bytes):
        return Marker(step, "range" if isinstance(label, str) else "group", _text(label))
    closed = _CLOSES.get(label) if isinstance(label, int) else None
    return Marker(step, closed, None) if closed else None


def set_up(labels: Labels, doing: bytes) -> int:
    """How many of a thread's first marks come before any range, draw, dispatch, clear or copy."""
    steps = enumerate(zip(labels.each(), doing, strict=True))
    starts = (
        at for at, (label, does) in steps if does == PRODUCING or isinstance(label, str | bytes)
    )
    return next(starts, 0)


def advanced(stack: Stack, labels: Labels) -> Stack:
    """The ranges that are open after these labels."""
    found = list(stack)
    for marker in filter(None, (_marker(0, label) for label in labels.each())):
        if marker.name is not None:
            found.append((marker.source, marker.name))
        elif own := [at for at, (source, _) in enumerate(found) if source == marker.source]:
            del found[own[-1]]
    return tuple(found)


def outline(stack: Stack, labels: Labels, doing: bytes) -> Outline:
    """Each interval is a step."""
    outline = Outline(len(doing), markers=[Marker(0, *each, True) for each in stack])
    current: list[Work] = []
    for step, (label, does) in enumerate(zip(labels.each(), doing, strict=True)):
        if marker := _marker(step, label):
            outline.markers.append(marker)
            current = []
        elif isinstance(label, tuple):
            role, call, site, target, program, stacks = Described(*label)
            places = site, *(("", 0, each) for each in stacks)
            current = [
                Work(step, step + 1, role, call, p, Counter(), target, program) for p in places
            ]
            outline.work += current
        if does and not current:
            role = roles.DRAW if does == PRODUCING else roles.UPLOAD
            current = [Work(step, step, role, role, ("", 0, ()), Counter(), (None, ranges.OUTSIDE))]
            outline.work += current
        for work in current if does else ():
            work.end = step + 1
    return outline


def well_nested(labels: Labels, doing: bytes) -> list[Row] | None:
    """The rows of a frame whose ranges all open and close in order, or else None.

    They are those of `ranges.layout`, several times sooner: a program that culls can have a new
    shape in every frame.
    """
    row = Row((), "frame", [(0, len(doing))])
    children: dict[Path, dict[str, Row]] = {(): {}}
    stack: list[tuple[Row, int, int]] = []  # the parent, the first mark, and what closes it
    gaps, edge = [], 0
    for step, label in enumerate(labels.each()):
        if isinstance(label, (str, bytes)):
            name, known = _text(label), children[row.path]
            if name not in known:
                known[name] = Row((*row.path, name), "marked", [], 0)
                children[known[name].path] = {}
            gaps += [] if stack else [(edge, step)]
            stack.append((row, step, POP_RANGE if isinstance(label, str) else POP_GROUP))
            row = known[name]
        elif label in (POP_RANGE, POP_GROUP):
            if not 0 < len(stack) <= ranges.MOST_DEPTH or stack[-1][2] != label:
                return None
            row.spans.append((stack[-1][1], step))
            row.count += 1
            row, edge = stack.pop()[0], step
    if stack or not gaps or ranges.OUTSIDE in children[()]:
        return None
    rows, waiting = [], [row]
    while waiting:
        rows.append(waiting.pop())
        waiting += reversed(children[rows[-1].path].values())
    gaps = [(a, b) for a, b in (*gaps, (edge, len(doing))) if any(doing[a:b])]
    return rows + [Row((ranges.OUTSIDE,), "outside", gaps, len(gaps))] * bool(gaps)


class Shapes:
    def __init__(self, history: History, view: str) -> None:
        self._history, self._view = history, view
        self._known: dict[tuple[Stack, Labels, bytes], Shape] = {}
        self._size = 0

    def of(self, stack: Stack, labels: Labels, doing: bytes) -> Shape:
        """`doing` has a byte for the interval after each label."""
        if shape := self._known.get((stack, labels, doing)):
            return shape
        self._size += len(doing) + 50
        if self._size > _MOST_CACHED:
            self._known, self._size = {}, len(doing)
        left_open: Stack = ()
        if not (rows := self._view == "range" and not stack and well_nested(labels, doing)):
            layout, notes = ranges.layout(outline(stack, labels, doing), self._view)
            rows, left_open = list(layout.rows), advanced(stack, labels)
            for note in notes:
                self._history.note(note)
        number = self._history.row
        about = [each for r in rows for each in (number(r.path, r.kind), r.count, len(r.spans))]
        edges = [edge for row in rows for span in row.spans for edge in span]
        arrays = np.array(about).reshape(-1, 3), np.array(edges).reshape(-1, 2)
        shape = self._known[stack, labels, doing] = Shape(
            [r.path for r in rows], *arrays, left_open
        )
        return shape
