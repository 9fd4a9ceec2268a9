"""A regression check: count first, and then time the ranges for as long as they are in doubt."""

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from ...engine.planning import source_of
from ...gl import rpcap
from ...gl.replay import host
from ...model.choices import TIME_LIMIT_S, TIMEOUT_S, VIEWS
from ...model.counters import TIME
from ...model.errors import CannotMeasureError, InputError
from ...model.profile import Profile
from ...regression.budgets import Given
from ...regression.evidence import Evidence, Pair
from ...regression.matching import Match
from ...regression.verdicts import Comparison
from .. import measure
from ..api import Quiet
from ..children import require_platform
from ..launching.options import Options
from ..launching.program import record
from ..launching.target import Program
from ..measure import Feedback, Measurement
from ..replaying.reserve import Reserve
from ..rerunning.detect import first_run
from . import sides
from .contender import Captured
from .duel import Duel
from .rematch import SILENT, Rematch
from .terms import Terms, terms_of

T = TypeVar("T")

_PATIENT_PAIRS = 12  # that are timed whatever the time limit, if a range is in doubt
_RECOUNTS, _MOST_RETAKES = 2, 4
_NO_SUCH_FRAME = "frame-not-reached", "no-work"


def check(
    baseline: sides.Given,
    candidate: sides.Given,
    budgets: Given = None,
    *,
    counters: str | Sequence[str] | None = None,
    time_limit: float = TIME_LIMIT_S,
    frame: int | None = None,
    device: str | int | None = None,
    api: str | None = None,
    frame_end: str | None = None,
    wait: bool = False,
    timeout: float = TIMEOUT_S,
) -> Comparison:
    """Compare two versions of a frame, as `rangeprof check` does.

    A side is a target as for `profile`, a saved result or a Profile. `budgets` is a TOML file, or
    its table. A regression raises nothing: look at the result's `verdict` or `exit_code`.
    """
    options = Options(frame, frame_end, wait, timeout)
    terms = terms_of(budgets, counters, options, device, api, time_limit)
    return compare(baseline, candidate, terms, Quiet())


def compare(
    baseline: sides.Given,
    candidate: sides.Given,
    terms: Terms,
    feedback: Feedback,
    reserve: Reserve | None = None,
) -> Comparison:
    reserve = reserve or Reserve(terms.options.timeout)
    given = [sides.parse(baseline), sides.parse(candidate)]
    with TemporaryDirectory(prefix="rangeprof-") as folder, closing(reserve):
        run = _Check(terms, feedback, Path(folder), reserve)
        runnable = [side for side in given if not isinstance(side, Profile)]
        result = run.interleaved(runnable) if len(runnable) == 2 else run.against_saved(given)
    for described, side in zip(result.sides, (baseline, candidate), strict=True):
        described["name"] = sides.name_of(side)
    numbers = [side["frame"].get("number") for side in result.sides]
    if numbers[0] != numbers[1] and None not in numbers:
        result.notes.append("The sides are different frames: {} and {}.".format(*numbers))
    return result


class _Check:
    def __init__(self, terms: Terms, feedback: Feedback, folder: Path, reserve: Reserve) -> None:
        self._terms, self._feedback, self._reserve = terms, feedback, reserve
        self._paths = (folder / f"{number}.rpcap" for number in count())
        self._deadline = time.monotonic() + terms.time_limit

    def _at_frame(self, run: Callable[[Options], T], frame: int | None) -> T:
        """The frame that the user asked for, or this one if the program has it, or a steady one."""
        options = self._terms.options
        if frame and not options.frame:
            try:
                return run(replace(options, frame=frame, trigger=False))
            except CannotMeasureError as error:
                if error.reason.code not in _NO_SUCH_FRAME:
                    raise
        return run(options)

    def _run(self, program: Program, frame: int | None) -> Captured | Profile:
        """An OpenGL program gives a capture, and any other its counts."""
        path, terms = next(self._paths), self._terms
        asked = Measurement(terms.budgets.counters, device=terms.device, api=terms.api)
        found = self._at_frame(
            partial(first_run, program, path, asked=asked, feedback=self._feedback), frame
        )
        if isinstance(found, Profile):
            return found
        return Captured(path, found.frame["number"], found.environment)

    def _recapture(self, program: Program, frame: int) -> Captured:
        path = next(self._paths)
        recorded = self._at_frame(partial(record, program, path, say=SILENT.say), frame)
        return Captured(path, recorded.frame["number"], recorded.environment)

    def _saved(self, path: Path) -> Captured:
        number, wanted = rpcap.read(path).frame.get("number", 0), self._terms.options.frame
        if wanted not in (None, number):
            raise InputError(f"{path} holds frame {number}, not {wanted}")
        return Captured(path, number)

    def against_saved(self, given: Sequence[sides.Side]) -> Comparison:
        terms, saved = self._terms, next(side for side in given if isinstance(side, Profile))
        view = next((row.kind for row in saved.ranges if row.kind in VIEWS), "range")
        held = [name for name in terms.budgets.counters if name in saved.counters]
        asked = Measurement(
            [*dict.fromkeys([*held, *terms.budgets.named])] or [TIME],
            view,
            device=terms.device,
            api=terms.api,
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
        self._reserve.fill()  # they load while the programs run
        saved = {side: self._saved(side) for side in given if isinstance(side, Path)}
        number = next((each.number for each in saved.values()), None)
        found = [
            saved[side] if isinstance(side, Path) else self._run(side, number) for side in given
        ]
        programs = {at: side for at, side in enumerate(given) if isinstance(side, Program)}
        captures = [each for each in found if isinstance(each, Captured)]
        profiles = [each for each in found if isinstance(each, Profile)]
        if captures and profiles:
            raise InputError(f"one side uses OpenGL, and the other {profiles[0].device['api']}")
        if profiles:
            return self._rerun([*programs.values()], profiles)
        latest = max(each.number for each in captures)
        for at, program in programs.items():  # a scene moves from frame to frame
            if not saved and captures[at].number < latest:
                captures[at] = self._recapture(program, latest)
        return self._replay(programs, captures)

    def _rerun(self, programs: list[Program], profiles: list[Profile]) -> Comparison:
        terms = self._terms
        evidence = Evidence(profiles, terms.budgets, paired=True)
        rematch = Rematch(programs, profiles, terms.options, terms.device)
        self._retake(evidence, (0, 1), rematch.run)
        self._time(evidence, rematch.time)
        return evidence.comparison({})

    def _replay(self, programs: dict[int, Program], captures: list[Captured]) -> Comparison:
        terms = self._terms

        def retake(side: int, counters: list[str]) -> Profile:
            return duel.count_other(
                self._recapture(programs[side], captures[side].number), counters
            )

        with closing(Duel(captures, terms.device, self._reserve)) as duel:
            evidence = Evidence(duel.open(terms.budgets.counters), terms.budgets, paired=True)
            self._recount(duel, evidence)
            self._retake(evidence, programs, retake)
            self._time(evidence, duel.time)
            regressed = evidence.regressed()
            result = evidence.comparison(duel.causes(regressed) if regressed else {})
            result.pictures = duel.pictures() if regressed else []
        result.cpu_time = bool(result.pairs) and evidence.software and host.counts_cpu_time()
        return result

    def _recount(self, duel: Duel, evidence: Evidence) -> None:
        """A GPU's races can change what it shades. Hardware counters come with their repeats."""
        suspects = [n for n in evidence.suspects() if source_of(n) == "statistics"]
        for _ in range(_RECOUNTS if suspects else 0):
            for side, profile in enumerate(duel.count(suspects)):
                evidence.add_counts(side, profile)

    def _retake(
        self,
        evidence: Evidence,
        programs: Collection[int],
        run: Callable[[int, list[str]], Profile],
    ) -> None:
        """A program that follows the clock or chance does other work in each run."""
        suspects = evidence.suspects()
        quick = [name for name in evidence.counters if source_of(name) in ("calls", "statistics")]
        for _ in range(_MOST_RETAKES if suspects else 0):
            for side in programs:
                evidence.add_counts(side, run(side, [*dict.fromkeys([*quick, *suspects])]))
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
