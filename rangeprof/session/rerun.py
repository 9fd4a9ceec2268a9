"""Program replay: a Vulkan, OpenCL or CUDA program is run once for each pass that it takes."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from ..engine import planning
from ..engine.commands import Frame
from ..engine.framing import TRIGGERED, WAIT
from ..engine.interfaces import Collected, Source
from ..engine.recorder import MOST_COMMANDS
from ..engine.rows import UTILISATION, Rows
from ..model.apis import APIS
from ..model.counters import PORTABLE, PRESETS, TIME, Counter
from ..model.errors import CannotMeasureError, InputError, Interrupted, cannot
from ..model.reasons import Reason, reason
from .hardware import Hardware
from .launch import launched
from .options import Options
from .run import Run
from .target import Program
from .worker import Worker

if TYPE_CHECKING:
    from ..engine.merging import Merge
    from ..model.profile import Profile
    from .measure import Feedback, Measurement

RERUN = "vulkan", "opencl", "cuda"
# Most wanted first: the default set is those of them that fit into one run on the GPU at hand.
_DEFAULT_HARDWARE = (
    "instructions dram_read_bytes dram_write_bytes shader_threads l2_bytes sm_util_pct "
    "l2_util_pct dram_util_pct"
).split()
_PATCHED_SLOWDOWN = 20  # about the most that was seen
_KINDS = {"range": "marked", "draw": "draw", "shader": "shader", "line": "line"}


class _Step(NamedTuple):
    """What one run collects."""

    index: int | None = None  # type: ignore[assignment]  # of the sampler's pass
    patched: bool = False
    repeat: int = 0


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
        self._default = asked.counters == PRESETS["default"]
        by_source = {name: planning.source_of(name) for name in asked.counters}
        named = [name for name, source in by_source.items() if source == "hardware"]
        self._sampled = _DEFAULT_HARDWARE if self._default else named
        self._patched = [name for name, source in by_source.items() if source == "patched"]
        self._step = _Step(0 if named else None, patched=self._patched == asked.counters)
        self._api = asked.api
        self._offered: dict[str, Counter | Reason] = {}
        self._passes, self._announced = 0, 1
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
        free = not self._frame or (self._step.index is None and not self._step.patched)
        settings = {
            "api": self._api,
            "patched": self._patched if self._step.patched else [],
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
        if self._step.index is not None and (self._frame is None or self._gpu):
            self._hardware("warm")

    def samples(self, device: dict[str, Any]) -> bool:
        if self._frame is None:
            self._api = device["api"]
            self._meet(device)
        if self._step.index is None or device != self._gpu or self._sampling:
            return False
        self._hardware.fault, self._sampling = None, True
        self._hardware("begin", self._step.index)
        return not self._hardware.fault

    def window(self, event: str, slot: int | None) -> bool:
        if self._sampling and not self._hardware.fault:
            self._hardware("window", event, slot)
        return self._sampling and not self._hardware.fault

    def settled(self) -> None:
        if self._hardware.used:
            self._hardware("release")  # while the program ends

    def _meet(self, device: dict[str, Any]) -> None:
        """The counters are read from the first device that has any."""
        wanted = [] if self._gpu else self._sampled
        offer = self._hardware("offer", device, wanted, self._default) if self._sampled else None
        self._described.append(device | (offer.described if offer else {}))
        if offer and offer.passes:
            self._gpu, self._offered, self._passes = device, offer.counters, offer.passes
        elif wanted and not self._offered:
            self._offered = offer.counters if offer else dict.fromkeys(wanted, self._fault())
        if (runs := len(self._steps())) != self._announced:
            self._announced = runs
            self._feedback.say(f"This takes {runs} runs of the program.")

    def _steps(self) -> list[_Step]:
        patches = bool(self._patched) and self._api == "cuda"
        steps = [_Step(index) for index in range(self._passes)]
        if steps:  # which run one command at a time
            free = UTILISATION in self._asked.counters
        else:
            free = not patches or self._patched != self._asked.counters
        steps += [_Step()] * free + [_Step(patched=True)] * patches
        return [step._replace(repeat=n) for n in range(self._asked.repeat or 1) for step in steps]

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
        from ..engine.merging import Merge

        if self._options.trigger:
            raise InputError("--trigger needs OpenGL; use --frame or rangeprof.trigger()")
        frames = self._rows(first, self._feedback.say)
        self._frame, merge, steps = frames[0].frame, Merge(frames[0]), self._steps()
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
            self._faults.append(
                why := reason("run-failed", f"{number} of {runs}: {error.reason.cause}")
            )
            self._feedback.say(str(why))
            frames = []
        self._keep(merge, number, frames)
        return bool(frames)

    def _before_patching(self, merge: Merge) -> None:
        self.settled()
        if merge.timed and not self._step.repeat:
            name, seconds = merge.timed[0].rows.longest()
            slowed = seconds * _PATCHED_SLOWDOWN
            if slowed > 0.1 and (
                said := self._hardware("watchdog", self._described[0], name, slowed)
            ):
                self._feedback.say(said)

    def _fault(self) -> Reason:
        return next(iter(self._faults), self._hardware.fault) or reason("not-sampled")

    def _plan(self) -> planning.Plan:
        from ..engine.merging import Listed

        own = import_module(f"..{self._api}", __package__).COUNTERS
        counters = self._offered | {name: PORTABLE[name] for name in own}
        if self._api == "cuda":
            described = "Counted by patching the kernel"
            counters = {
                n: Counter(n, "count", n, described, "patched") for n in self._patched
            } | counters
        names = self._asked.counters
        if self._default:
            usual = *names, "transfer_bytes", UTILISATION
            names = [*(name for name in own if name in usual), *self._sampled]
        sources: dict[str, Source] = dict.fromkeys(
            map(planning.source_of, [TIME, *names]), Listed(counters)
        )
        return planning.plan(names, sources, self._asked.repeat)

    def _assembled(self, merge: Merge, first: Rows, runs: int, others: list[str]) -> Profile:
        from ..engine.assembly import assemble

        plan = self._plan()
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
