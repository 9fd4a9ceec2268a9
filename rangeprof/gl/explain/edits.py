"""A frame's steps with some of them changed. Each keeps its place, so that spans stay valid."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from typing import NamedTuple

from ...engine.layout import Layout, Row
from ..replay.binder import Op, execute
from ..replay.pace import Filler
from ..replay.workload import Frame
from ..table import roles
from ..table.commands import Call
from .survey import Survey, Use

Span = tuple[int, int]
NOTHING: Op = int, ()


def joined(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that meet made one."""
    found: list[Span] = []
    for start, end in sorted(spans):
        found.append((found.pop()[0] if found and found[-1][1] == start else start, end))
    return found


class Override(NamedTuple):
    enter: list[Op]
    leave: list[Op]


class Edit:
    """The steps outside the spans stay as they are, and what comes after the last is not drawn."""

    def __init__(self, survey: Survey, spans: Sequence[Span]) -> None:
        self.survey, self.spans = survey, spans
        end = spans[-1][1]
        # The rest still runs, as one step, to unmap and delete what the frame would have.
        self.ops = [*survey.player.ops[:end], (execute, (survey.without_work[end:],))]

    def before(self, step: int, ops: Iterable[Op]) -> None:
        self.ops[step] = execute, ([*ops, self.ops[step]],)

    def after(self, step: int, ops: Iterable[Op]) -> None:
        self.ops[step] = execute, ([self.ops[step], *ops],)

    def draws(self) -> Iterator[Use]:
        for span in self.spans:
            yield from (use for use in self.survey.within(span) if use.work.role == roles.DRAW)

    def replace(self, use: Use, op: Op) -> None:
        start, end = use.work.start, use.work.end
        self.ops[start:end] = [op, *[NOTHING] * (end - start - 1)]

    def override(
        self, wanted: Callable[[Use], Override | None], touches: Callable[[Call], bool]
    ) -> bool:
        """Give the draws other state, and say whether any got it.

        It lasts from one draw to the next, so that it costs nothing for each. The program's own
        state is put back for other work, and for any call that `touches` it.
        """
        survey, changed = self.survey, False
        for start, end in self.spans:
            uses = {use.work.start: use for use in survey.within((start, end))}
            active: Override | None = None
            for step in range(start, end):
                if use := uses.get(step):
                    following = wanted(use) if use.work.role == roles.DRAW else None
                else:
                    following = None if active and touches(survey.calls[step]) else active
                if following is not active:
                    self.before(step, following.enter if following else [])
                    self.before(step, active.leave if active else [])
                    active, changed = following, True
            if active:
                self.after(end - 1, active.leave)
        return changed

    def frame(self, filler: Filler | None, rows: Sequence[Row] = ()) -> Frame:
        """Its rows are the whole, and then those given or else one for the spans."""
        player = copy(self.survey.player)
        player.ops = self.ops
        whole = Row((), "frame", [(0, len(self.ops))])
        rows = [whole, *(rows or [Row(("changed",), "marked", list(self.spans))])]
        return Frame(player, Layout(rows, self.survey.starts), filler)
