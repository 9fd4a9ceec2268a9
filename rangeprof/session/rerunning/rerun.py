"""Program replay: a Vulkan, OpenCL or CUDA program is run once for each pass that it takes."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ...engine.commands import Frame
from ...engine.framing import TRIGGERED, WAIT
from ...engine.interfaces import Collected
from ...engine.recorder import MOST_COMMANDS
from ...engine.rows import Rows
from ...engine.steps import Wanted
from ...model.apis import APIS
from ...model.counters import TIME, Counter
from ...model.errors import CannotMeasureError, InputError, Interrupted, cannot
from ...model.reasons import Reason, reason
from ..launching.launch import launched
from ..launching.options import Options
from ..launching.target import Program
from ..replaying.worker import Worker
from .hardware import Hardware
from .run import Run

if TYPE_CHECKING:
    from ...engine.merging import Merge
    from ...model.profile import Profile
    from ..measure import Feedback, Measurement

RERUN = "vulkan", "opencl", "cuda"
_PATCHED_SLOWDOWN = 20  # about the most that was seen
_SHORT_S = 0.1  # no watchdog minds this, so it is not worth a process to ask
_KINDS = {"range": "marked", "draw": "draw", "shader": "shader", "line": "line"}


def also_uses(api: str) -> str:
    return f"The program also uses {APIS[api]}; --api {api} profiles that."


def _names(devices: list[dict[str, Any]]) -> list[str]:
    """Like devices are numbered in the order of their first use."""
    names = [" on ".join(filter(None, [d["renderer"], d.get("platform")])) for d in devices]
    return [
        f"{name} #{names[: index + 1].count(name)}" if names.count(name) > 1 else name
        for index, name in enumerate(names)
    ]


class Rerun:
    """The API, and with it the plan, is known only once the first run gives its first command."""

    def __init__(
        self,
        program: Program,
        options: Options,
        asked: Measurement,
        feedback: Feedback,
        worker: Worker | None,
    ) -> None:
        self._program, self._options, self._asked = program, options, asked
        self._feedback, self._hardware = feedback, Hardware(worker, options.timeout)
        self._wanted = Wanted(asked.counters, asked.named, asked.repeat)
        self._step, self._steps = self._wanted.first, [self._wanted.first]
        self._api = asked.api
        self._offered: dict[str, Counter | Reason] = {}
        self._own: tuple[str, ...] = ()  # the API's counters
        self._passes = 0
        self._gpu: dict[str, Any] | None = None  # the device whose counters are read
        self._described: list[dict[str, Any]] = []
        self._frame: Frame | None = None  # the first run's
        self._sampling = False  # in the present run
        self._faults: list[Reason] = []

    def close(self) -> None:
        self._hardware.close()

    def new_run(self) -> Run:
        frame, end = self._options.frame, self._options.frame_end
        waits = end == "readback" if end else False if self._program.calls("frame") else None
        if not frame and self._program.calls("trigger"):
            frame = TRIGGERED
        chosen = bool(frame)  # by the user, so no other frame stands in for it
        if self._frame:
            frame, waits = self._frame.number, self._frame.ended_by == WAIT
        free = not self._frame or (self._step.sampled is None and not self._step.patched)
        settings = {
            "api": self._api,
            "patched": self._wanted.patched if self._step.patched else [],
            "frame": frame,
            "waits": waits,
            "timed": free and not chosen,
            "by": self._asked.by,
            "device": self._asked.device,
        }
        return Run(self, self._options, settings)

    def run(self) -> Run:
        run, to_stderr = self.new_run(), self._options.output_to_stderr
        with closing(run), launched(self._program, run.agents, to_stderr) as running:
            run.follow(running)
        return run

    # What a run asks of its host

    def loaded(self) -> None:
        if self._step.sampled is not None and (self._frame is None or self._gpu):
            self._hardware("warm", tuple(self._wanted.hardware))

    def samples(self, device: dict[str, Any], folder: str) -> bool:
        if self._frame is None:
            self._api = device["api"]
            self._meet(device)
        if self._step.sampled is None or device != self._gpu or self._sampling:
            return False
        self._hardware.fault, self._sampling = None, True
        self._hardware("begin", self._step.sampled, folder)
        return not self._hardware.fault

    def tend(self) -> bool:
        self._hardware("tend")
        return not self._hardware.fault

    def settled(self) -> None:
        if self._hardware.used:
            self._hardware("release")  # while the program ends

    def _meet(self, device: dict[str, Any]) -> None:
        """The counters are read from the first device that has any."""
        self._own = import_module(f"...{device['api']}", __package__).COUNTERS
        names, offer = [] if self._gpu else self._wanted.hardware, None
        if self._wanted.hardware:
            offer = self._hardware("offer", device, names, self._wanted.one_pass)
        self._described.append(device | (offer.described if offer else {}))
        if offer and offer.passes:
            self._gpu, self._offered, self._passes = device, offer.counters, offer.passes
        elif names and not self._offered:
            self._offered = offer.counters if offer else dict.fromkeys(names, self._fault())
        earlier, self._steps = self._steps, self._wanted.steps(self._own, self._passes)
        if len(self._steps) != len(earlier):
            self._feedback.say(f"This takes {len(self._steps)} runs of the program.")
        if len(self._described) == 1 and self._steps[-1].patched:
            self._feedback.say(
                "Patched kernels run many times slower, so on a GPU that drives a display its "
                "watchdog may reset a long one."
            )

    # The runs

    def _rows(self, run: Run, say: Callable[[str], None]) -> list[Rows]:
        names, kind = _names(run.devices), _KINDS[self._asked.by]
        return [Rows(frame, names, kind) for frame in run.frames(say)]

    def _keep(self, merge: Merge, number: int, frames: list[Rows]) -> None:
        """Without frames, the run is only ended."""
        slots = frames and merge.slots(merge.add(number, frames, patched=self._step.patched))
        if self._sampling:
            self._sampling, failed = False, self._hardware.fault
            self._hardware("keep", self._step.repeat, [] if failed else slots)
            if why := failed or self._hardware.fault:
                self._faults.append(why)

    def finish(self, first: Run) -> Profile:
        """Make the other runs. Raises `Interrupted`, with those that are finished, on Ctrl-C."""
        from ...engine.merging import Merge

        if self._options.trigger:
            raise InputError("--trigger needs OpenGL; use --frame or rangeprof.trigger()")
        frames = self._rows(first, self._feedback.say)
        self._frame, merge, steps = frames[0].frame, Merge(frames[0]), self._steps
        self._step = steps[0]
        self._keep(merge, 1, frames)
        self._feedback.begin(len(steps))
        self._feedback.tick()
        finished, interrupted = 1, first.interrupted
        try:
            for number, self._step in enumerate([] if interrupted else steps[1:], 2):
                finished += self._again(merge, number, len(steps))
                self._feedback.tick()
        except KeyboardInterrupt:
            interrupted = True
        if interrupted:
            self._faults.append(reason("interrupted"))
        result = self._assembled(merge, frames[0], finished, first.state.get("others", []))
        if interrupted:
            raise Interrupted(result)
        return result

    def _again(self, merge: Merge, number: int, runs: int) -> bool:
        if self._step.patched:
            self._before_patching(merge)
        run = self.run()
        try:
            if run.interrupted:
                raise KeyboardInterrupt
            frames = self._rows(run, lambda message: None)
        except CannotMeasureError as error:
            why = reason("run-failed", f"{number} of {runs}: {error.reason.cause}")
            self._faults.append(why)
            self._feedback.say(str(why))
            frames = []
        self._keep(merge, number, frames)
        return bool(frames)

    def _before_patching(self, merge: Merge) -> None:
        """Name the kernel that would come near a watchdog, if one would."""
        self.settled()
        if merge.timed and not self._step.repeat:
            name, seconds = merge.timed[0].rows.longest()
            slowed = seconds * _PATCHED_SLOWDOWN
            if slowed > _SHORT_S and (
                warning := self._hardware("watchdog", self._described[0], name, slowed)
            ):
                self._feedback.say(warning)

    def _fault(self) -> Reason:
        return next(iter(self._faults), self._hardware.fault) or reason("unsampled-work")

    def _assembled(self, merge: Merge, first: Rows, runs: int, others: list[str]) -> Profile:
        from ...engine.assembly import assemble

        plan = self._wanted.plan(self._own, self._offered)
        sampled: Collected | None = self._hardware("collect") if self._passes else None
        fault = self._fault()
        outcomes: list[Collected | Reason] = []
        for (name,) in (job.counters for job in plan.jobs):
            if plan.counters[name].source != "hardware":
                outcomes.append(merge.collect(plan.counters[name]) or fault)
            else:
                outcomes.append(sampled if sampled and name in sampled.samples else fault)
        used = [self._described[index] for index in first.devices]
        device = used[0] | ({"devices": used} if len(used) > 1 else {})
        frame = {"number": first.frame.number, "ended_by": first.frame.ended_by}
        replay = {
            "matches_original": not merge.differences,
            "differences": merge.differences,
            "repeatable": not merge.differences,
            "captured_on": None,
            "runs": runs,
            "faults": [why.as_json() for why in self._faults],
        }
        notes = list(map(also_uses, others))
        if first.frame.ended_by == "limit":
            notes.append(
                f"These are the program's first {MOST_COMMANDS:,} commands; rangeprof.frame() "
                "would cut it into frames."
            )
        frame["program"] = self._program.title
        result = assemble(plan, merge.ranges, outcomes, device, frame, replay, notes)
        result.replay["passes"] = runs
        if TIME in result.counters:
            result.timeline = merge.timed[0].rows.timeline()
            if merge.timed[0].rows.frame.serialised:
                result.notes.append("For the hardware counters, commands ran one at a time.")
        return result


def profile(
    program: Program,
    options: Options,
    asked: Measurement,
    feedback: Feedback,
    worker: Worker | None = None,
) -> Profile:
    """Of the API that `asked` names. `worker` is one that has nothing else to do meanwhile."""
    if program.native:
        raise cannot("native-api", APIS[str(asked.api)])
    with closing(Rerun(program, options, asked, feedback, worker)) as rerun:
        return rerun.finish(rerun.run())
