"""All that has been measured of two sides so far, what is still in doubt, and the outcome."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ..engine.layout import Floats
from ..engine.planning import source_of
from ..model.counters import PORTABLE, TIME
from ..model.profile import Profile, mismatch
from ..model.reasons import Reason, reason
from . import comparable, statistics
from .budgets import Budgets, RangePath, title
from .matching import Match, match
from .statistics import LEAST_PAIRS, Estimate
from .verdicts import IMPROVED, INCONCLUSIVE, REGRESSED, Cause, Comparison, Finding, Outcome, judge

# A change in time that is no regression whatever the budget: a share of the frame, or nanoseconds.
_NEGLIGIBLE, _LEAST_ON_GPU, _LEAST_IN_SOFTWARE = 0.001, 3_000, 50_000

Pair = dict[Match, Floats]  # from two processes that took turns: each range's sides × samples


class Evidence:
    def __init__(self, sides: Sequence[Profile], budgets: Budgets, *, paired: bool) -> None:
        """If `paired`, times will come through `add_pair`, and are not taken from the sides."""
        comparable.require_one_api(sides)
        self._sides, self._paired, self._required = sides, paired, budgets.named
        self.matches = match(*(side.ranges for side in sides))
        budgets.require_matches(path for each in self.matches for path in self._paths(each))
        self._budgets = {each: budgets.of(*self._paths(each)) for each in self.matches}
        self._unavailable = {
            name: why
            for name in budgets.counters
            if (why := comparable.obstacle(sides, name))
            and not (paired and name == TIME and why.code == "not-in-result")
        }
        self.counters = [name for name in budgets.counters if name not in self._unavailable]
        self._samples = [defaultdict[tuple[RangePath, str], list[float]](list) for _ in sides]
        self._pairs = defaultdict[Match, list[tuple[float, float]]](list)
        self._counted: dict[Match, dict[str, Finding]] = {}
        self.pairs, self.software = 0, bool(sides[0].device.get("software"))
        for side, profile in enumerate(sides):
            self.add_counts(side, profile, times=not paired)

    def _paths(self, rows: Match) -> list[RangePath]:
        both = zip(self._sides, rows, strict=True)
        return [side.ranges[row].path for side, row in both if row is not None]

    def add_counts(self, side: int, profile: Profile, *, times: bool = False) -> None:
        """From another replay or run of that side."""
        self._counted.clear()
        for name in profile.counters.keys() & self.counters:
            rows = profile.samples[name].tolist() if times or name != TIME else []
            for row, samples in zip(profile.ranges, rows, strict=False):
                self._samples[side][row.path, name] += [s for s in samples if s is not None]

    def add_pair(self, pair: Pair) -> None:
        self.pairs += 1
        for rows, (baseline, candidate) in pair.items():
            before = np.zeros_like(baseline) if rows.baseline is None else baseline
            self._pairs[rows].append(
                statistics.summarise(before, candidate, software=self.software)
            )

    def _both(self, rows: Match, name: str) -> list[list[float]]:
        """A new range did nothing in the baseline."""
        both = zip(self._sides, self._samples, rows, strict=True)
        return [[0] if r is None else found[side.ranges[r].path, name] for side, found, r in both]

    def _budgeted(self, rows: Match) -> Iterable[str]:
        """A new range can only be held to a limit. Its growth counts in its parents."""
        return (
            name
            for name, budget in self._budgets[rows].items()
            if name in self.counters
            and rows.candidate is not None
            and (rows.baseline is not None or budget.limit is not None)
        )

    def _judge(self, rows: Match, name: str, found: Estimate | None, least: float = 0) -> Finding:
        budget = self._budgets[rows][name]
        if rows.baseline is None:
            budget = budget._replace(share=None, growth=None)
        return judge(found, budget, least)

    def _counts(self, rows: Match) -> dict[str, Finding]:
        if rows not in self._counted:
            found = self._counted[rows] = {}
            for name in self._budgeted(rows):
                if name != TIME and all(both := self._both(rows, name)):
                    found[name] = self._judge(rows, name, statistics.counted(*both))
                elif name != TIME and name in self._required and not self._idle(rows, name):
                    found[name] = self._judge(rows, name, None)
        return self._counted[rows]

    def _idle(self, rows: Match, name: str) -> bool:
        """Whether the candidate has too little of it to measure, which no budget can mind."""
        why = self._sides[1].ranges[rows.candidate or 0].missing.get(name)
        return why is not None and why.code == "below-noise"

    def _why_missing(self, rows: Match, name: str) -> Reason | None:
        both = zip(self._sides, rows, strict=True)
        found = (side.ranges[row].missing.get(name) for side, row in both if row is not None)
        return next(filter(None, found), None)

    def _untimed(self, rows: Match) -> bool:
        """Whether the device can time it only as a part of its parent, which is then checked."""
        why = self._why_missing(rows, TIME)
        return why is not None and why.code == "inside-command"

    def _time(self, rows: Match) -> Finding | None:
        if TIME not in self._budgeted(rows) or self._untimed(rows):
            return None
        found, ranges = None, len(self.matches)
        if self._paired:
            frame = np.nanmax([0, *(pair[0] for pair in self._pairs[self.matches[0]][:1])])
            if self._pairs[rows]:
                found = statistics.paired(np.array(self._pairs[rows]), ranges)
        else:
            frame = self._sides[0].ranges[0].values[TIME]
            if all(both := self._both(rows, TIME)):
                drift = comparable.drift(self._sides)
                found = statistics.unpaired(np.array(both[0]), np.array(both[1]), ranges, drift)
        if found:  # where the work varies between runs, its time may as much
            doubt = found.baseline * self._unsteadiness(rows)
            found = found._replace(change=found.change.widened(doubt))
        least = _LEAST_IN_SOFTWARE if self.software else _LEAST_ON_GPU
        return self._judge(rows, TIME, found, max(least, _NEGLIGIBLE * float(frame)))

    def _unsteadiness(self, rows: Match) -> float:
        """The share by which its work varies. Hardware counters vary even if that does not."""
        counts = (f.estimate for n, f in self._counts(rows).items() if source_of(n) != "hardware")
        return max((e.change.margin / max(e.baseline, 1) for e in counts if e), default=0)

    def _outcome(self, rows: Match) -> Outcome:
        time = self._time(rows)
        findings = {**({TIME: time} if time else {}), **self._counts(rows)}
        sides = rows.baseline is not None, rows.candidate is not None
        return Outcome(self._paths(rows)[-1], sides, findings)

    def suspects(self) -> list[str]:
        """The counts that have moved past their budget, either way, in some range."""
        found = (item for rows in self.matches for item in self._counts(rows).items())
        return list(dict.fromkeys(n for n, f in found if f.verdict in (REGRESSED, IMPROVED)))

    @property
    def counts_vary(self) -> bool:
        return any(map(self._unsteadiness, self.matches))

    def in_doubt(self) -> list[Match]:
        """The ranges to time again. At first that is all of them, and the frame for its scale."""
        timed = [rows for rows in self.matches if TIME in self._budgeted(rows)]
        if self.pairs < LEAST_PAIRS:
            return list(dict.fromkeys([self.matches[0], *timed])) if timed else []
        doubtful = [
            rows
            for rows in timed
            if len(self._pairs[rows]) == self.pairs
            and all(f.verdict not in (REGRESSED, INCONCLUSIVE) for f in self._counts(rows).values())
            and (time := self._time(rows))
            and not time.settled
        ]
        return doubtful if self._matters(doubtful) else []

    def _matters(self, ranges: Sequence[Match]) -> list[Match]:
        """Leave out those that hold a regression, whose own verdict would add nothing."""
        failed = (self._paths(rows)[-1] for rows in self.regressed())
        parents = {path[:depth] for path in failed for depth in range(len(path))}
        return [rows for rows in ranges if self._paths(rows)[-1] not in parents]

    def regressed(self) -> list[Match]:
        both = (rows for rows in self.matches if None not in rows)
        return [rows for rows in both if self._outcome(rows).verdict == REGRESSED]

    def comparison(self, causes: Mapping[Match, list[Cause]]) -> Comparison:
        outcomes = []
        for rows in self.matches:
            outcomes.append(outcome := self._outcome(rows))
            if None not in rows and outcome.verdict == REGRESSED:
                outcome.causes = [*self._own_causes(rows), *causes.get(rows, [])]
        keys = "device", "frame", "replay"
        result = Comparison(
            [{key: getattr(side, key) for key in keys} for side in self._sides],
            {name: PORTABLE.get(name) or self._sides[1].counters[name] for name in self.counters},
            outcomes,
            {
                name: why
                for name, why in self._unavailable.items()
                if why.code not in ("not-in-result", "not-in-api")
                or name in (TIME, *self._required)
            },
            self._required,
            pairs=self.pairs,
        )
        result.doubts += self._doubts(outcomes)
        for name, side in zip(comparable.SIDES, self._sides, strict=True):
            if side.replay.get("matches_original") is False and (why := mismatch(side.replay)):
                why = why._replace(cause=f"in the {name}, {why.cause}")
                if why.code == "replay-differs":
                    result.doubts.append(why)
                else:
                    result.notes.append(str(why))
        return result

    def _own_causes(self, rows: Match) -> Iterable[Cause]:
        old, new = (side.ranges[row or 0] for side, row in zip(self._sides, rows, strict=True))
        if old.path != new.path:
            yield Cause("range", f"in the baseline it was {title(old.path)}")
        if old.count != new.count and new.kind != "outside":
            yield Cause("range", f"it runs {new.count} times, where it ran {old.count}")

    def _doubts(self, outcomes: list[Outcome]) -> Iterable[Reason]:
        if not any(outcome.findings for outcome in outcomes):
            yield reason("nothing-compared")
        noise = "too-noisy" if self._paired else "may-be-drift"
        unclear = defaultdict[str, list[str]](list)
        both = zip(self.matches, outcomes, strict=True)
        for rows in self._matters([rows for rows, each in both if each.verdict == INCONCLUSIVE]):
            unmeasured = (name for name, f in self._counts(rows).items() if not f.estimate)
            if why := next(filter(None, (self._why_missing(rows, n) for n in unmeasured)), None):
                yield why._replace(cause=f"in {title(self._paths(rows)[-1])}, {why.cause}")
                continue
            varies = self._unsteadiness(rows) > 0.01 or any(
                finding.verdict == INCONCLUSIVE for finding in self._counts(rows).values()
            )
            unclear["work-varies" if varies else noise].append(title(self._paths(rows)[-1]))
        for code, names in unclear.items():
            yield reason(code, names[0] + f" (and {len(names) - 1} more)" * (len(names) > 1))
