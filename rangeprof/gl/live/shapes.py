"""The rows of a frame, from its labels. Most frames repeat one of a few shapes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...engine.distributions import Ints
from ...engine.history import History
from ...model.timeline import Path
from ..replay import ranges
from ..replay.outline import Marker, Outline, Work
from ..table import roles
from .marks import POP_GROUP, Described, Label

IDLE, TRANSFERRING, PRODUCING = range(3)  # what an interval does
Stack = tuple[tuple[str, str], ...]  # the source and name of each open range
_MOST_CACHED = 200_000  # marks, in all shapes


class Shape(NamedTuple):
    paths: list[Path]
    rows: Ints  # a line for each path: its number in the History, its occurrences and its spans
    spans: Ints  # the first and last mark of each, row by row
    left_open: Stack


def _marker(step: int, label: Label) -> Marker | None:
    if label is None or isinstance(label, str):
        return Marker(step, "range", label)
    if isinstance(label, bytes):
        return Marker(step, "group", label.decode())
    return Marker(step, "group", None) if label == POP_GROUP else None


def opens_range(label: Label) -> bool:
    return isinstance(label, str | bytes)


def advanced(stack: Stack, labels: Iterable[Label]) -> Stack:
    """The ranges that are open after these labels."""
    found = list(stack)
    for marker in filter(None, (_marker(0, label) for label in labels)):
        if marker.name is not None:
            found.append((marker.source, marker.name))
        elif own := [at for at, (source, _) in enumerate(found) if source == marker.source]:
            del found[own[-1]]
    return tuple(found)


def _outline(stack: Stack, labels: Sequence[Label], doing: bytes) -> Outline:
    """Each interval is a step."""
    outline = Outline(len(labels), markers=[Marker(0, *each, True) for each in stack])
    current: list[Work] = []
    for step, (label, does) in enumerate(zip(labels, doing, strict=True)):
        if marker := _marker(step, label):
            outline.markers.append(marker._replace(name=marker.name and _text(marker.name)))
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


def _text(name: str) -> str:
    return name.encode(errors="replace").decode()


class Shapes:
    def __init__(self, history: History, view: str) -> None:
        self._history, self._view = history, view
        self._known: dict[tuple[Stack, tuple[Label, ...], bytes], Shape] = {}
        self._size = 0

    def of(self, stack: Stack, labels: tuple[Label, ...], doing: bytes) -> Shape:
        """`doing` has a byte for the interval after each label."""
        if shape := self._known.get((stack, labels, doing)):
            return shape
        self._size += len(labels) + 50
        if self._size > _MOST_CACHED:
            self._known, self._size = {}, len(labels)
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
