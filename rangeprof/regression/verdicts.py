"""From estimates and budgets to a verdict for each range, and for the whole check."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..model.counters import Counter
from ..model.reasons import Reason
from .budgets import Budget, RangePath
from .statistics import Estimate, Interval

REGRESSED, INCONCLUSIVE, IMPROVED, WITHIN = "regressed", "inconclusive", "improved", "within budget"
NEW, GONE, UNCHECKED = "new", "gone", "unchecked"
VERDICTS = REGRESSED, INCONCLUSIVE, IMPROVED, WITHIN, NEW, GONE, UNCHECKED  # the gravest first


class Finding(NamedTuple):
    """One counter of one range."""

    verdict: str
    budget: Budget
    estimate: Estimate | None  # None if a side has no value
    allowed: float | None = None  # the growth
    over_limit: bool = False
    settled: bool = True  # more samples would not change the verdict


def _beyond(excess: Interval, allowed: float, negligible: float = 0) -> str:
    """It is a regression only if it is over the budget, and is real beyond all doubt."""
    low, high = excess.bounds
    if low > allowed and excess.value > excess.corrected:
        return REGRESSED
    return WITHIN if excess.value <= allowed and high <= allowed + negligible else INCONCLUSIVE


def judge(estimate: Estimate | None, budget: Budget, negligible: float = 0) -> Finding:
    """So much growth is `negligible` whatever the budget, and so much doubt about it."""
    if estimate is None:
        return Finding(INCONCLUSIVE, budget, None)
    change, level = estimate.change, estimate.candidate
    at_limit = grown = WITHIN
    if budget.limit is not None:
        at_limit = _beyond(level._replace(value=level.value - budget.limit), 0)
    if (allowed := budget.allowance(estimate.baseline)) is not None:
        allowed = max(allowed, negligible)
        grown = _beyond(change, allowed, negligible)
    verdict = min(at_limit, grown, key=VERDICTS.index)
    settled = verdict != INCONCLUSIVE
    if verdict == WITHIN and allowed is not None and change.bounds[1] < -allowed:
        settled = _beyond(change._replace(value=-change.value), allowed) == REGRESSED
        verdict = IMPROVED if settled else WITHIN
    return Finding(verdict, budget, estimate, allowed, at_limit == REGRESSED, settled)


class Cause(NamedTuple):
    kind: str  # "range", "draws", "shader", "target", "texture" or "uniform"
    text: str
    diff: str = ""


@dataclass
class Outcome:
    """One range."""

    path: RangePath
    sides: tuple[bool, bool]  # whether the baseline has it, and whether the candidate does
    findings: dict[str, Finding] = field(default_factory=dict)  # by counter
    causes: list[Cause] = field(default_factory=list)

    @property
    def verdict(self) -> str:
        verdicts = [finding.verdict for finding in self.findings.values()]
        if not all(self.sides) and not {REGRESSED, INCONCLUSIVE} & {*verdicts}:
            return NEW if self.sides[1] else GONE
        return min(verdicts, key=VERDICTS.index, default=UNCHECKED)


@dataclass(eq=False)
class Comparison:
    """The result of a check."""

    sides: list[dict[str, Any]]  # the baseline's `name`, `device` and `frame`, and the candidate's
    counters: dict[str, Counter]  # those that were compared
    ranges: list[Outcome]
    unavailable: dict[str, Reason]  # the counters that were not
    required: list[str]  # counters that a budget names
    doubts: list[Reason] = field(default_factory=list)  # any of these rules a pass out
    notes: list[str] = field(default_factory=list)
    pairs: int = 0  # of processes that were timed; none if a side was a saved result
    pictures: list[NDArray[np.uint8]] = field(default_factory=list)  # both, beside a regression
    has_baseline: bool = True  # False if a frame was only held to limits
    cpu_time: bool = False  # whether the times are a software renderer's CPU time

    @property
    def image_change(self) -> float | None:
        """The share of the pixels that differ."""
        if not self.pictures:
            return None
        before, after = self.pictures
        return float((before != after).any(axis=2).mean()) if before.shape == after.shape else 1.0

    @property
    def missing(self) -> list[str]:
        return [counter for counter in self.required if counter in self.unavailable]

    @property
    def verdict(self) -> str:
        found = {outcome.verdict for outcome in self.ranges}
        if REGRESSED in found:
            return REGRESSED
        return INCONCLUSIVE if INCONCLUSIVE in found or self.doubts or self.missing else WITHIN

    @property
    def exit_code(self) -> int:
        return {REGRESSED: 1, INCONCLUSIVE: 3 if self.missing else 4, WITHIN: 0}[self.verdict]

    def __getitem__(self, path: str | RangePath) -> Outcome:
        """By path, as in a Profile."""
        by_path = {outcome.path: outcome for outcome in reversed(self.ranges)}
        return by_path[(path,) if isinstance(path, str) else path]

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.ranges)} ranges: {self.verdict}>"
