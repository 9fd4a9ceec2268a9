"""Running a plan's jobs in replay processes, so that a fault costs only what it has to."""

from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ...engine.interfaces import Collected, Job
from ...engine.planning import Plan
from ...model.errors import CannotMeasureError
from ...model.reasons import Reason, reason
from .worker import Worker

if TYPE_CHECKING:
    from ...gl.replay.verify import Outputs
    from .opened import Opened

_SECOND_TRIES = 4  # in a whole run
_SUBJECTS = {"timer": "the times", "statistics": "the statistics", "hardware": "hardware counters"}


class Jobs:
    """A replay process, another like it after each that is lost, and what they have measured."""

    def __init__(self, timeout: float) -> None:
        self._timeout, self._worker = timeout, Worker(timeout)
        self._set_up: list[tuple[Any, ...]] = []
        self._second_tries = _SECOND_TRIES
        self._retried: set[Job] = set()
        self.outcomes: list[tuple[Job, Collected | Reason]] = []
        self.faults: list[Reason] = []
        self.notes: list[str] = []
        self.later: list[Outputs] = []  # of the checked replays after the first

    def open(self, *args: object) -> "Opened":
        self._set_up = [("open", *args)]
        opened: Opened = self._worker.call("open", *args)
        return opened

    def plan(self, *args: object) -> Plan:
        self._set_up.append(("plan", *args))
        plan: Plan = self._worker.call("plan", *args)
        return plan

    def worker(self) -> Worker:
        """One that is alive, and has the capture open."""
        if not self._worker.alive:
            self._worker = Worker(self._timeout)
            opened, _ = (self._worker.call(*call) for call in self._set_up)
            self.later.append(opened.outputs)
        return self._worker

    def run(self, plan: Plan, tick: Callable[[], object]) -> None:
        """Every counter of the plan has an outcome afterwards, even if this is interrupted."""
        waiting, why = deque(plan.jobs), reason("interrupted")
        try:
            while waiting:
                again = self._run(self.worker(), waiting[0], tick)
                waiting.popleft()
                waiting += again
        except CannotMeasureError as error:  # a new process cannot get as far as the first did
            why = error.reason
        except KeyboardInterrupt:
            self._worker.abandon()
            if waiting and (kept := self._worker.shelf.take()):
                self._keep(waiting[0], why, *kept)
            raise
        finally:
            done = {job for job, _ in self.outcomes}
            self.outcomes += [(job, why) for job in waiting if job not in done]

    def _run(self, worker: Worker, job: Job, tick: Callable[[], object]) -> list[Job]:
        """The jobs to try in its place, if it fails and they may not."""
        passes = 0

        def counted() -> None:
            nonlocal passes
            passes += 1
            tick()

        try:
            collected = worker.call("collect", job, tick=counted)
            worker.shelf.clear()
            self.outcomes.append((job, collected))
            return []
        except CannotMeasureError as error:
            why, kept = error.reason, worker.shelf.take()
        if why.code == "gpu-shared" or (worker.alive and not kept):
            self.outcomes.append((job, why))
            return []
        planned = max(job.passes * job.repeats, passes + 1)
        subject = _SUBJECTS.get(job.source, job.source)
        why = why._replace(cause=f"{why.cause}, in pass {passes + 1} of {planned} for {subject}")
        self.faults.append(why)
        if kept:
            self._keep(job, why, *kept)
        elif why.code == "replay-failed" and job not in self._retried and self._second_tries:
            # Not after a hang or a reset: those cost minutes, or the user's desktop.
            self._second_tries -= 1
            again: list[Job] = self.worker().call("halves", job)
            self._retried.update(again if len(again) == 1 else ())
            self.notes.append(f"A new process went on after {why.cause} [{why.code}].")
            return again
        else:
            self.outcomes.append((job, why))
        return []

    def _keep(self, job: Job, why: Reason, repeats: int, collected: Collected) -> None:
        self.outcomes.append((job, collected))
        self.notes.append(
            f"Only {repeats} of {job.repeats} repeats of {_SUBJECTS[job.source]} were taken: {why}"
        )

    def check_again(self) -> None:
        """Replay once more, to see that the passes have left the frame as it was."""
        try:
            if self._worker.alive:
                self.later.append(self._worker.call("finish"))
        except CannotMeasureError as error:
            self.faults.append(error.reason)
            self.notes.append(f"Only the check before the passes stands. After them, {error}")

    def close(self) -> None:
        self._worker.close()
