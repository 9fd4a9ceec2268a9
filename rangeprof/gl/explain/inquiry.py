"""Everything that `--explain` asks of an open frame."""

import os
import time
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ...engine.interfaces import Job
from ...engine.layout import Floats, Row
from ...model.counters import TIME
from ...model.evidence import Fact, Redundant
from ...model.explanation import Detail, Events, Explanation, Overdraw, Path, Program, Timing
from ...model.profile import plain, quantile
from ...model.reasons import Reason
from ..replay import ranges
from ..replay.ingredients import STAGES
from ..replay.outline import Work
from ..replay.statistics import Statistics
from ..replay.workload import Frame
from ..table import enums as GL
from ..table import roles
from ..table.commands import command
from . import overdraw, rounds, touches, waste
from .edits import Edit, Override, Span
from .experiments import Experiments
from .survey import Survey
from .watch import Watch

_STATISTICS = "vertices", "primitives", "clipper_out", "fs_invocations", "samples_passed"
_NO_TRIANGLES = GL.POINTS, GL.LINES, GL.LINE_LOOP, GL.LINE_STRIP
_MOST_TIMINGS, _TIMING_S = 5, 1.0
_SIDE, _MANY_SHOTS, _MOST_SHOTS, _SHOTS_WITHIN = 800, 80, 1200, 24


def _site(work: Work) -> str:
    file, line, functions = work.site
    return f"{os.path.basename(file)}:{line} {functions[-1]}" if file else ""


class Inquiry:
    def __init__(
        self,
        frame: Frame,
        compatibility: bool,
        faults: dict[str, Reason],
        tick: Callable[[], object],
    ) -> None:
        self._frame, self._faults, self._tick = frame, faults, tick
        self._survey = Survey(frame.player, compatibility)
        self._experiments = Experiments(self._survey, frame.filler)
        self._rows = {row.path: row for row in frame.layout.rows if row.kind != "draw"}
        by_draw = ranges.layout(frame.player.outline, "draw")[0].rows
        self._pieces = sorted((r for r in by_draw if r.kind == "draw"), key=lambda r: r.spans)
        self._values: dict[str, list[float | None]] = {}

    def look(self) -> tuple[Explanation, list[Fact], list[Redundant]]:
        """The frame as it is. Verdicts and findings are left to the caller."""
        survey, whole = self._survey, [(0, len(self._survey.calls))]
        frame = Edit(survey, whole).frame(self._frame.filler, self._pieces)
        times = self._times(frame)
        counts = self._counts(frame, [name for name in _STATISTICS if name not in self._faults])
        self._values = {TIME: times, **counts}
        shots = self._shots(times)
        survey.run(shots, _SIDE if len(shots) <= _MANY_SHOTS else _SIDE // 3)
        self._tick()
        details = list(map(self._detail, self._rows.values()))
        events, programs = self._events()
        pictures = survey.album.pictures
        found = Explanation([], details, events, survey.shots, programs, survey.resources, pictures)
        return found, self._facts(), self._redundant()

    def examine(self, path: Path) -> tuple[dict[str, Timing], Overdraw | None, list[bytes]]:
        """Its experiments and its overdraw, and the pictures that this adds."""
        survey, spans = self._survey, self._rows[path].spans
        before, passed = len(survey.album.pictures), self._values.get("samples_passed")
        layers = overdraw.measure(survey, spans, passed, _SIDE) if passed else None
        draws = any(use.work.role == roles.DRAW for s in spans for use in survey.within(s))
        timings = rounds.measure(partial(self._trial, spans)) if draws else {}
        return timings, layers, survey.album.pictures[before:]

    def _trial(self, spans: Sequence[Span], name: str) -> rounds.Trial | None:
        watches = self._experiments.watches(name, spans)

        def trial() -> float:
            self._tick()
            return float(sum(watch.sample()[0] for watch in watches))

        return trial if watches else None

    def _times(self, frame: Frame) -> list[float | None]:
        timer, columns = Watch(frame), list[Floats]()
        deadline = time.monotonic() + _TIMING_S
        while len(columns) < (_MOST_TIMINGS if time.monotonic() < deadline else 1):
            columns.append(timer.sample())
            self._tick()
        medians = quantile(np.ma.masked_invalid(np.column_stack(columns)), 0.5)
        return list(map(plain, medians.tolist()))

    def _counts(self, frame: Frame, names: Sequence[str]) -> dict[str, list[float | None]]:
        if not names:
            return {}
        job = Job("statistics", tuple(names), 1, 1)
        found = Statistics(frame, self._faults).collect(job, self._tick).samples
        return {name: list(map(plain, found[name][1:, 0].tolist())) for name in names}

    def _shots(self, times: list[float | None]) -> dict[int, bool]:
        """After each range, and at even steps of time for the scrubber to show between them."""
        work = self._frame.player.outline.work
        shown = [i for i, w in enumerate(work) if w.target[1] or w.role == roles.DISPATCH]
        if not shown:
            return {}
        elapsed = np.cumsum([times[i] or 0 for i in shown])
        moments = np.linspace(0, elapsed[-1], _SHOTS_WITHIN, endpoint=False)
        shots = {shown[at]: False for at in np.searchsorted(elapsed, moments)}
        spans = (self._survey.events(s) for row in self._rows.values() for s in row.spans)
        held = ([bisect_left(shown, edge) for edge in span] for span in spans)
        lasts = sorted({shown[end - 1] for start, end in held if start < end})
        return shots | dict.fromkeys(lasts[:: -(len(lasts) // _MOST_SHOTS + 1)], True)

    def _detail(self, row: Row) -> Detail:
        spans = sorted(map(self._survey.events, row.spans))
        uses = (use for span in spans for use in self._survey.uses[slice(*span)])
        return Detail(row.path, spans, list(dict.fromkeys(r for u in uses for r in u.resources)))

    def _program(self, name: str, serials: tuple[int, ...]) -> Program:
        stages = [
            (
                STAGES.get(stage["stage"], "binary"),
                bytes(stage.get("source", b"")).decode(errors="replace"),
            )
            for serial in serials
            for stage in self._survey.recipes.get(serial, {}).get("stages", ())
        ]
        return Program(name, stages)

    def _events(self) -> tuple[Events, list[Program]]:
        names: dict[str, int] = {}
        programs: dict[tuple[str, tuple[int, ...]], int] = {}
        events = Events([], [], [], [], [], self._values)
        for use in self._survey.uses:
            work = use.work
            texts = (events.call, work.call), (events.role, work.role), (events.site, _site(work))
            for column, text in texts:
                column.append(names.setdefault(text, len(names)))
            key = work.program[1], use.programs
            events.program.append(programs.setdefault(key, len(programs)) if key[0] else None)
        events.names = list(names)
        return events, [self._program(*key) for key in programs]

    def _covered(self) -> Sequence[float | None]:
        """Samples of each event, in a replay without depth and stencil tests."""
        survey, bind = self._survey, self._frame.player.binder.bind
        if "samples_passed" not in self._values:
            return [None] * len(survey.uses)
        overrides = {
            tests: Override(
                *([bind((verb, t)) for t in tests] for verb in ("glDisable", "glEnable"))
            )
            for tests in {use.raster.tests for use in survey.uses if use.raster.tests}
        }
        edit = Edit(survey, [(0, len(survey.calls))])
        if not edit.override(lambda use: overrides.get(use.raster.tests), touches.tests):
            return self._values["samples_passed"]
        return self._counts(edit.frame(None, self._pieces), ["samples_passed"])["samples_passed"]

    def _facts(self) -> list[Fact]:
        survey, facts = self._survey, []
        stalling = set(waste.stalls(survey))
        for event, (use, covered) in enumerate(zip(survey.uses, self._covered(), strict=True)):
            call, draws = survey.calls[use.work.start], use.work.role == roles.DRAW
            moded = draws and "mode" in command(call[0]).index
            triangles = draws and not (moded and call[1] in _NO_TRIANGLES)
            pixels = None if covered is None else covered / use.raster.samples
            facts.append(
                Fact(triangles, pixels, bool(use.raster.blending), use.stores, event in stalling)
            )
        return facts

    def _redundant(self) -> list[Redundant]:
        """Each call counts for the innermost range that it is in."""
        survey, paths = self._survey, sorted(self._rows, key=len)
        owners = np.zeros(len(survey.calls), int)
        for index, path in enumerate(paths):
            for start, end in self._rows[path].spans:
                owners[start:end] = index
        steps = defaultdict(list)
        for step in waste.redundant(survey.calls):
            steps[paths[owners[step]]].append(step)
        found = []
        for path, own in steps.items():
            following = Counter(np.searchsorted(survey.starts, own).clip(max=len(survey.uses) - 1))
            sites: Counter[str] = Counter()
            for event, count in following.items():
                sites[_site(survey.uses[event].work)] += count
            calls = Counter(survey.calls[step][0] for step in own)
            found.append(Redundant(path, dict(calls.most_common()), sites.most_common(1)[0][0]))
        return found
