"""The rows of a frame, from its labels. Most frames repeat one of a few shapes."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ...engine.distributions import Ints
from ...engine.history import History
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


def _marker(step: int, label: Object | int) -> Marker | None:
    if isinstance(label, str):
        return Marker(step, "range", label.encode(errors="replace").decode())
    if isinstance(label, bytes):
        return Marker(step, "group", label.decode(errors="replace"))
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


def _outline(stack: Stack, labels: Labels, doing: bytes) -> Outline:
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
        layout, notes = ranges.layout(_outline(stack, labels, doing), self._view)
        for note in notes:
            self._history.note(note)
        shape = self._known[stack, labels, doing] = Shape(
            [row.path for row in layout.rows],
            np.array(
                [(self._history.row(r.path, r.kind), r.count, len(r.spans)) for r in layout.rows]
            ),
            np.array([span for row in layout.rows for span in row.spans]),
            advanced(stack, labels),
        )
        return shape
