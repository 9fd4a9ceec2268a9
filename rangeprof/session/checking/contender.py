"""One side of a check, replaying in a process of its own."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ...engine.assembly import assemble
from ...engine.interfaces import Collected
from ...engine.layout import Floats
from ...engine.planning import Plan
from ...model.errors import CannotMeasureError
from ...model.ingredients import Ingredients
from ...model.profile import Profile
from ...model.reasons import Reason
from .. import measure
from ..replaying.worker import Worker

if TYPE_CHECKING:
    from ..replaying.opened import Opened


class Captured(NamedTuple):
    path: Path
    number: int  # of the frame
    environment: dict[str, str] | None = None  # the driver's variables, if it has just been run


class Contender:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._planned: tuple[Sequence[str], Plan] | None = None

    def close(self) -> None:
        self._worker.close()

    def _call(self, function: str, *args: object) -> Any:
        return self._worker.call(f"{__package__}.contending:{function}", *args)

    def open(self, side: Captured, device: str | None, variables: dict[str, str]) -> None:
        """A saved capture gets the `variables` that the other side's program set for its driver."""
        if side.environment is None:
            self._call("set_variables", variables)
        self.opened: Opened = self._worker.call(
            "open", str(side.path), "range", device, side.environment
        )

    def plan(self, counters: Sequence[str]) -> Plan:
        if self._planned is None or self._planned[0] != counters:
            self._planned = counters, self._worker.call("plan", counters, None)
        return self._planned[1]

    def count(self, counters: Sequence[str]) -> Profile:
        """The time is only probed: if it can be had, it is left out."""
        opened, plan = self.opened, self.plan(counters)
        jobs = [job for job in plan.jobs if job.source != "timer"]
        outcomes: list[Collected | Reason] = []
        for job in jobs:
            try:
                outcomes.append(self._worker.call("collect", job))
            except CannotMeasureError as error:
                if not self._worker.alive:
                    raise
                outcomes.append(error.reason)
        counted = {name: plan.counters[name] for job in jobs for name in job.counters}
        plan = plan._replace(counters=counted, jobs=jobs)
        verdict = measure.verdict(opened)
        if not verdict["matches_original"]:
            verdict = measure.verdict(opened, self._worker.call("finish"))
        return assemble(plan, opened.ranges, outcomes, opened.device, opened.frame, verdict, [])

    def can_stop_early(self, rows: Sequence[int]) -> bool:
        """Whether replays that end after these rows leave nothing behind that changes the next."""
        return bool(self._call("outputs_after_stopping", rows) == self.opened.outputs)

    def focus(self, rows: Sequence[int], stop_early: bool) -> None:
        self._call("focus", rows, stop_early)

    def reset(self) -> None:
        """Before each sample. It is most of a sample's cost, and many can do it at once."""
        self._call("reset")

    def sample(self) -> Floats:
        """The time of each row that is in focus."""
        times: Floats = self._call("sample")
        return times

    def ingredients(self, rows: Sequence[int]) -> list[Ingredients]:
        return list(self._call("read_ingredients", rows))

    def picture(self) -> Any:
        """None if the frame has none."""
        with suppress(CannotMeasureError):
            return self._worker.call("picture")
        return None
