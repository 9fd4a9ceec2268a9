"""The rows of each view, from a frame's outline."""

import os
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, takewhile

from ...engine.layout import Layout, Row
from ...model.errors import InputError
from ..capture.open_ranges import RESUMED
from ..table import roles
from .outline import Outline, Work

OUTSIDE = "(outside ranges)"
MOST_DEPTH = 256
Path = tuple[str, ...]
Span = tuple[int, int]


class _Rows:
    def __init__(self, steps: int) -> None:
        self.rows: dict[Path, Row] = {(): Row((), "frame", [(0, steps)])}

    def add(self, path: Path, kind: str, span: Span) -> None:
        row = self.rows.setdefault(path, Row(path, kind, count=0))
        if kind in ("shader", "line") and row.spans and row.spans[-1][1] == span[0]:
            span = row.spans.pop()[0], span[1]  # a boundary less to measure at
        row.spans.append(span)
        row.count += 1

    def in_tree_order(self) -> list[Row]:
        """Parents before children, and siblings in the order in which they first ran."""
        rank = {
            path: (row.kind == "outside", min(row.spans), index)
            for index, (path, row) in enumerate(self.rows.items())
        }
        order = sorted(rank, key=lambda path: [rank[path[: n + 1]] for n in range(len(path))])
        return [self.rows[path] for path in order]


class _Distinct:
    """Numbers the different things that would go by one name, in the order of their first use."""

    def __init__(self) -> None:
        self._names: dict[tuple[object, str], str] = {}
        self._uses: Counter[str] = Counter()

    def __call__(self, identity: object, name: str) -> str:
        if (identity, name) not in self._names:
            self._uses[name] += 1
            self._names[identity, name] = name + f" #{self._uses[name]}" * (self._uses[name] > 1)
        return self._names[identity, name]


def _marked(outline: Outline, notes: list[str]) -> tuple[list[tuple[Path, Span]], Counter[Path]]:
    """The spans of ranges, and how many of each path's only go on with another."""
    starts = [work.start for work in outline.work]
    found: list[tuple[Path, Span]] = []
    stack: list[tuple[str, str, int, int]] = []  # source, name, start, whether it goes on with one
    resumed: Counter[Path] = Counter()
    interrupted: Counter[Path] = Counter()
    begun_earlier: list[Path] = []

    def path() -> Path:
        return tuple(entry[1] for entry in stack)

    def close(step: int) -> tuple[str, str]:
        closed, (source, name, start, resumes) = path(), stack.pop()
        holds_ranges = found and found[-1][0][:-1] == closed and found[-1][1][0] >= start
        if not resumes or holds_ranges or bisect_left(starts, start) < bisect_left(starts, step):
            found.append((closed, (start, step)))
            (interrupted if resumes == RESUMED else resumed)[closed] += bool(resumes)
        return source, name

    for step, source, name, earlier in outline.markers:
        if name is not None:
            stack.append((source, name, step, earlier))
            if len(stack) > MOST_DEPTH:
                raise InputError(f"ranges nest more than {MOST_DEPTH} deep; is one never closed?")
            begun_earlier += [path()] * (earlier == 1)
        elif any(entry[0] == source for entry in stack):
            # Debug groups and rangeprof.range may overlap. The inner one is then split in two.
            inner = []
            while stack[-1][0] != source:
                inner.append(close(step))
            close(step)
            stack += [(*entry, step, True) for entry in reversed(inner)]
        else:
            notes.append("The frame closes a range that is not open.")
    # One that is opened anew and left open is the frame before's over again, and needs no remark.
    reopened = {path()[: depth + 1] for depth, entry in enumerate(stack) if not entry[3]}
    notes += [
        f"The range {p[-1]!r} began in an earlier frame."
        for p in begun_earlier
        if p not in reopened
    ]
    while stack:
        close(outline.steps)
    return found, Counter({p: resumed[p] for p in reopened}) + interrupted


def _gaps(outline: Outline, ranges: Iterable[tuple[Path, Span]]) -> Iterator[Span]:
    """The stretches with work in them between the top-level ranges."""
    starts, edge = [work.start for work in outline.work], 0
    tops = sorted(span for path, span in ranges if len(path) == 1)
    for start, end in [*tops, (outline.steps, outline.steps)]:
        if bisect_left(starts, edge) < bisect_left(starts, start):
            yield edge, start
        edge = end


def _subject(work: Work) -> tuple[object, str]:
    if work.role in (roles.DRAW, roles.CLEAR):
        return work.target
    if work.role == roles.BLIT:
        return work.target[0], f"blit to {work.target[1]}"
    if work.role == roles.DISPATCH:
        return work.program[0], f"dispatch {work.program[1]}"
    return None, work.role


def _inferred(outline: Outline) -> Iterator[tuple[Path, Span]]:
    """A range for each run of work on one target or compute program. Uploads join what follows."""
    distinct, edge = _Distinct(), 0
    rest = [work for work in outline.work if work.role != roles.UPLOAD]
    # A pass goes by the function at which its call stack parts from those of the frame's others.
    stacks = {work.site[2] for work in rest if work.role in (roles.DRAW, roles.DISPATCH)}
    depths = zip(*stacks, strict=False)
    shared = len(list(takewhile(lambda functions: len(set(functions)) == 1, depths)))
    for (identity, subject), run in groupby(rest, _subject):
        works = list(run)
        stack = next((w for w in works if w.role == roles.DRAW), works[0]).site[2]
        function = next((each for each in stack[shared:] if not each.startswith("<")), None)
        name = f"{function}: {subject}" if function else subject
        yield (distinct(identity, name),), (edge, works[-1].end)
        edge = works[-1].end
    if outline.work and outline.work[-1].end > edge:
        yield (roles.UPLOAD,), (edge, outline.work[-1].end)


def _pieces(outline: Outline, edges: list[int]) -> Iterator[tuple[Work, Span]]:
    """Each piece of work, with the state changes that lead up to it."""
    previous = 0
    for work in outline.work:
        yield work, (max(previous, edges[bisect_right(edges, work.start) - 1]), work.end)
        previous = work.end


def layout(outline: Outline, view: str) -> tuple[Layout, list[str]]:
    rows, notes, distinct = _Rows(outline.steps), list[str](), _Distinct()
    if view in ("range", "draw"):
        ranges, halves = _marked(outline, notes)
        for path, span in ranges:
            rows.add(path, "marked", span)
        for path, count in halves.items():
            rows.rows[path].count = max(1, rows.rows[path].count - count)
        for span in _gaps(outline, ranges) if ranges else ():
            rows.add((OUTSIDE,), "outside", span)
        for path, span in () if ranges else _inferred(outline):
            rows.add(path, "inferred", span)
    edges = sorted({edge for row in rows.rows.values() for span in row.spans for edge in span})
    owners = _owners(rows, edges) if view == "draw" else {}
    for number, (work, span) in enumerate(_pieces(outline, edges) if view != "range" else (), 1):
        file, line, stack = work.site
        if view == "draw":
            parent = owners[edges[bisect_right(edges, work.start) - 1]]
            path = *parent, f"{number} {work.call}"
        elif view == "shader":
            path = (distinct(*work.program) if work.program[1] else f"({work.role})",)
        else:
            place = f"{os.path.basename(file)}:{line} {stack[-1]}" if file else "(no Python line)"
            path = (distinct(file, place),)
        rows.add(path, view, span)
    work_steps = [work.start for work in outline.work]
    return Layout(rows.in_tree_order(), work_steps), list(dict.fromkeys(notes))


def _owners(rows: _Rows, edges: list[int]) -> dict[int, Path]:
    """The innermost range that runs from each edge on."""
    owners: dict[int, Path] = {}
    for path in sorted(rows.rows, key=len):
        for start, end in rows.rows[path].spans:
            owners.update(
                dict.fromkeys(edges[bisect_left(edges, start) : bisect_left(edges, end)], path)
            )
    return owners
