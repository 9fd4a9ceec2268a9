"""A regression check: count first, and then time the ranges for as long as they are in doubt."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from ..engine.planning import source_of
from ..gl import rpcap
from ..gl.replay import host
from ..model.choices import TIMEOUT_S, VIEWS
from ..model.counters import TIME
from ..model.errors import CannotMeasureError, InputError
from ..model.profile import Profile
from ..regression.budgets import Budgets, Given, load
from ..regression.evidence import Evidence, Pair
from ..regression.matching import Match
from ..regression.verdicts import REGRESSED, Comparison
from . import measure, request, sides
from .api import Quiet
from .children import require_platform
from .contender import Captured
from .duel import Duel
from .measure import Feedback, Measurement
from .options import Options
from .program import record
from .target import Program

T = TypeVar("T")

TIME_LIMIT_S = 16.0
_PATIENT_PAIRS = 12  # that are timed whatever the time limit, if a range is in doubt
_RECOUNTS, _MOST_RETAKES = 2, 4
_NO_SUCH_FRAME = "frame-not-reached", "no-work"


@dataclass(frozen=True)
class Terms:
    budgets: Budgets
    options: Options
    device: str | None = None
    time_limit: float = TIME_LIMIT_S

    def __post_init__(self) -> None:
        if not 0 <= self.time_limit <= 10**6:
            raise InputError(f"time limit must be 0 to 1,000,000 seconds, not {self.time_limit!r}")
        if not self.budgets.counters:
            raise InputError("every counter is off, which leaves nothing to check")


def budgets_for(given: Given, counters: str | Sequence[str] | None) -> Budgets:
    """From a table, a file or the project, and for these counters alone if any are named."""
    found = load(given)
    if counters is None:
        return found
    asked, required = request.measurement(counters, "range", None, None)
    return found.only(asked.counters, required)


def check(
    baseline: sides.Given,
    candidate: sides.Given,
    budgets: Given = None,
    *,
    counters: str | Sequence[str] | None = None,
    time_limit: float = TIME_LIMIT_S,
    frame: int | None = None,
    device: str | int | None = None,
    frame_end: str | None = None,
    wait: bool = False,
    timeout: float = TIMEOUT_S,
) -> Comparison:
    """Compare two versions of a frame, as `rangeprof check` does.

    A side is a target as for `profile`, a saved result or a Profile. `budgets` is a TOML file, or
    its table. A regression raises nothing: look at the result's `verdict` or `exit_code`.
    """
    options, choice = (
        Options(frame, frame_end, wait, timeout),
        None if device is None else str(device),
    )
    terms = Terms(budgets_for(budgets, counters), options, choice, time_limit)
    return compare(baseline, candidate, terms, Quiet())


def compare(
    baseline: sides.Given, candidate: sides.Given, terms: Terms, feedback: Feedback
) -> Comparison:
    given = [sides.parse(baseline), sides.parse(candidate)]
    with TemporaryDirectory(prefix="rangeprof-") as folder:
        run = _Check(terms, feedback, Path(folder))
        runnable = [side for side in given if not isinstance(side, Profile)]
        result = run.interleaved(runnable) if len(runnable) == 2 else run.against_saved(given)
    for described, side in zip(result.sides, (baseline, candidate), strict=True):
        described["name"] = sides.name_of(side)
    numbers = [side["frame"].get("number") for side in result.sides]
    if numbers[0] != numbers[1] and None not in numbers:
        result.notes.append("The sides are different frames: {} and {}.".format(*numbers))
    return result


class _Check:
    def __init__(self, terms: Terms, feedback: Feedback, folder: Path) -> None:
        self._terms, self._feedback = terms, feedback
        self._paths = (folder / f"{number}.rpcap" for number in count())
        self._deadline = time.monotonic() + terms.time_limit

    def _at_frame(self, run: Callable[[Options], T], frame: int | None) -> T:
        """The frame that the user asked for, or this one if the program has it, or a steady one."""
        options = self._terms.options
        try:
            return run(replace(options, frame=options.frame or frame))
        except CannotMeasureError as error:
            if options.frame or not frame or error.reason.code not in _NO_SUCH_FRAME:
                raise
        return run(options)

    def _capture(self, program: Program, frame: int | None, *, quietly: bool = False) -> Captured:
        path, say = next(self._paths), (lambda message: None) if quietly else self._feedback.say
        recorded = self._at_frame(partial(record, program, path, say=say), frame)
        return Captured(path, recorded.frame["number"], recorded.environment)

    def _saved(self, path: Path) -> Captured:
        number, wanted = rpcap.read(path).frame.get("number", 0), self._terms.options.frame
        if wanted not in (None, number):
            raise InputError(f"{path} holds frame {number}, not {wanted}")
        return Captured(path, number)

    def _captures(self, given: Sequence[Program | Path]) -> list[Captured]:
        """Of one frame number, as far as the sides allow: a scene moves from frame to frame."""
        saved = {side: self._saved(side) for side in given if isinstance(side, Path)}
        number = next((each.number for each in saved.values()), None)
        found = [saved[s] if isinstance(s, Path) else self._capture(s, number) for s in given]
        for at, side in enumerate(given):
            other = found[1 - at].number
            if isinstance(side, Program) and not saved and found[at].number < other:
                found[at] = self._capture(side, other, quietly=True)
        return found

    def against_saved(self, given: Sequence[sides.Side]) -> Comparison:
        terms, saved = self._terms, next(side for side in given if isinstance(side, Profile))
        view = next((row.kind for row in saved.ranges if row.kind in VIEWS), "range")
        held = [name for name in terms.budgets.counters if name in saved.counters]
        asked = Measurement(
            [*dict.fromkeys([*held, *terms.budgets.named])] or [TIME], view, device=terms.device
        )
        profiles = []
        for side in given:
            if not isinstance(side, Profile):
                run = partial(measure.profile, side, asked=asked, feedback=self._feedback)
                side = self._at_frame(
                    run, saved.frame.get("number") if isinstance(side, Program) else None
                )
            profiles.append(side)
        return Evidence(profiles, terms.budgets, paired=False).comparison({})

    def interleaved(self, given: Sequence[Program | Path]) -> Comparison:
        require_platform()
        terms, captures = self._terms, self._captures(given)
        with closing(Duel(captures, terms.device, terms.options.timeout)) as duel:
            duel.open(for_timing=TIME in terms.budgets.counters)
            evidence = Evidence(duel.count(terms.budgets.counters), terms.budgets, paired=True)
            self._recount(duel, evidence)
            self._retake(duel, evidence, given, captures)
            self._time(evidence, duel.time)
            regressed = evidence.regressed()
            result = evidence.comparison(duel.causes(regressed) if regressed else {})
            result.pictures = duel.pictures() if regressed else []
            result.cpu_time = bool(result.pairs) and evidence.software and host.counts_cpu_time()
            return result

    def _recount(self, duel: Duel, evidence: Evidence) -> None:
        """A GPU's races can change what it shades. Hardware counters come with their repeats."""
        suspects = [n for n in evidence.counters_with(REGRESSED) if source_of(n) == "statistics"]
        for _ in range(_RECOUNTS if suspects else 0):
            for side, profile in enumerate(duel.count(suspects)):
                evidence.add_counts(side, profile)

    def _retake(
        self,
        duel: Duel,
        evidence: Evidence,
        given: Sequence[Program | Path],
        captures: Sequence[Captured],
    ) -> None:
        """A program that follows the clock or chance draws another frame in each run."""
        counters = [n for n in self._terms.budgets.counters if source_of(n) != "hardware"]
        for _ in range(_MOST_RETAKES if evidence.counters_with(REGRESSED) else 0):
            for side, program in enumerate(given):
                if isinstance(program, Program):
                    take = self._capture(program, captures[side].number, quietly=True)
                    evidence.add_counts(side, duel.count_other(take, counters))
                    take.path.unlink()
            if not evidence.counts_vary:
                break

    def _time(self, evidence: Evidence, pairs: Callable[[list[Match]], Iterable[Pair]]) -> None:
        self._feedback.begin(0)
        while timed := evidence.in_doubt():
            if evidence.pairs >= _PATIENT_PAIRS and time.monotonic() > self._deadline:
                break
            for pair in pairs(timed):
                evidence.add_pair(pair)
                self._feedback.tick()
