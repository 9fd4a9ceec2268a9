"""The sentences and cells that every format of a check shares. All are safe for a terminal."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ...model.counters import TIME
from ...model.reasons import Reason
from ...regression.budgets import RangePath, title
from ...regression.statistics import Estimate
from ...regression.verdicts import (
    GONE,
    IMPROVED,
    INCONCLUSIVE,
    NEW,
    REGRESSED,
    WITHIN,
    Cause,
    Comparison,
    Outcome,
)
from .. import summary
from ..text import percent, quantity, safe


class Detail(NamedTuple):
    """What there is to say of one range."""

    outcome: Outcome
    headline: str
    lines: list[Cause]  # the counters that moved, and then the causes


def name(path: RangePath) -> str:
    return safe(title(path))


def _amount(value: float, unit: str) -> str:
    return f"{value:,.0f}" if unit == "count" else quantity(max(value, 0), unit)


def _signed(change: float, baseline: float, unit: str) -> str:
    if not math.isfinite(change):
        return "?"
    if baseline and unit != "count":
        return f"{round(100 * change / baseline, 1) + 0.0:+.1f}%"
    return "+-"[change < 0] + _amount(abs(change), unit)


def _interval(found: Estimate, unit: str) -> str:
    return " to ".join(_signed(end, found.baseline, unit) for end in found.change.bounds)


def _movement(comparison: Comparison, outcome: Outcome, counter: str) -> str:
    finding = outcome.findings[counter]
    label, found = "time" if counter == TIME else counter, finding.estimate
    if found is None:
        return f"{label} has no value on one side"
    unit, budget = comparison.counters[counter].unit, finding.budget
    extent = [_signed(found.change.value, found.baseline, unit)]
    if unit == "count" and found.baseline:
        extent.append(percent(abs(100 * found.change.value / found.baseline)))
    if found.change.margin:
        extent.append(_interval(found, unit))
    values = " to ".join(_amount(v, unit) for v in (found.baseline, found.candidate.value))
    text = f"{label} went from {values} ({'; '.join(extent)})"
    if not (outcome.sides[0] and comparison.has_baseline):
        text = f"{label} is {_amount(found.candidate.value, unit)}"
    if finding.over_limit and budget.limit is not None:
        again = "; so was the baseline, and a budget for growth starts with +"
        text += f", over its limit of {_amount(budget.limit, unit)}"
        return text + again * (found.baseline > budget.limit and comparison.has_baseline)
    relation = {REGRESSED: "over", INCONCLUSIVE: "perhaps over"}.get(finding.verdict)
    return f"{text}, {relation} its budget of {budget.text}" if relation else text


def _movements(comparison: Comparison, outcome: Outcome) -> Iterator[Cause]:
    for counter, finding in outcome.findings.items():
        change = finding.estimate.change if finding.estimate else None
        if finding.verdict != WITHIN or (change and abs(change.value) > change.margin):
            yield Cause("counter", safe(_movement(comparison, outcome, counter)))


def _shown(cause: Cause) -> Cause:
    diff = "\n".join(safe(line.expandtabs(4)) for line in cause.diff.splitlines())
    return Cause(cause.kind, safe(cause.text), diff)


def _within(comparison: Comparison, verdict: str) -> dict[RangePath, list[Outcome]]:
    """For each range, those inside it that have this verdict."""
    inner = defaultdict(list)
    for outcome in comparison.ranges:
        for depth in range(len(outcome.path)) if outcome.verdict == verdict else ():
            inner[outcome.path[:depth]].append(outcome)
    return inner


def _listed(outcomes: list[Outcome]) -> str:
    names = [name(outcome.path) for outcome in outcomes]
    return ", ".join(names[:5]) + f" and {len(names) - 5} more" * (len(names) > 5)


def details(comparison: Comparison) -> Iterator[Detail]:
    """The gravest first, and among those the innermost. A cause is given once, where it arises."""
    for verdict in REGRESSED, INCONCLUSIVE, IMPROVED:
        inner = _within(comparison, verdict)
        chosen = [outcome for outcome in comparison.ranges if outcome.verdict == verdict]
        for outcome in sorted(chosen, key=lambda each: len(inner.get(each.path, ()))):
            held = inner.get(outcome.path, [])
            told = {cause for each in held for cause in each.causes}
            causes = [_shown(cause) for cause in outcome.causes if cause not in told]
            headline = f"{name(outcome.path)}: {verdict}" + f" (it holds {_listed(held)})" * bool(
                held
            )
            yield Detail(outcome, headline, [*_movements(comparison, outcome), *causes])


def heading(comparison: Comparison) -> list[str]:
    lines = []
    devices = [summary.device_line(side["device"]) for side in comparison.sides]
    for role, side, device in zip(
        ("baseline", "candidate"), comparison.sides, devices, strict=True
    ):
        where = f", on {device}" * (devices[0] != devices[1])
        number, program = side["frame"].get("number"), side["frame"].get("program")
        frame = f", frame {number}" * bool(number) + f" of {program}" * (program != side["name"])
        if comparison.has_baseline or role == "candidate":
            lines.append(safe(f"{role}: {side['name']}{frame}{where}"))
    if comparison.pairs:
        clock = "; times are CPU time, of all threads" * comparison.cpu_time
        lines.append(f"timed in turns by {comparison.pairs} pairs of processes{clock}")
    return [*devices[:1] * (devices[0] == devices[1]), *lines]


def cells(comparison: Comparison) -> list[list[str]]:
    """A header, and a row for each range. The first and last columns hold words."""
    timed = TIME in comparison.counters
    rows = [["range", *["baseline", "candidate", "change", "95% interval", "budget"] * timed]]
    rows[0].append("verdict")
    for outcome in comparison.ranges:
        times = [""] * 5 * timed
        if (finding := outcome.findings.get(TIME)) and (found := finding.estimate):
            times = [_amount(value, "ns") for value in (found.baseline, found.candidate.value)]
            times += [_signed(found.change.value, found.baseline, "ns"), _interval(found, "ns")]
            times.append(safe(finding.budget.text))
        verdict = outcome.verdict
        reasons = [c for c, f in outcome.findings.items() if f.verdict == verdict != WITHIN]
        named = ["time" if counter == TIME else counter for counter in reasons]
        why = ", ".join(named[:2]) + ", …" * (len(named) > 2)
        rows.append([name(outcome.path), *times, safe(verdict + f": {why}" * bool(why))])
    return rows if comparison.has_baseline or not timed else [[r[0], r[2], *r[5:]] for r in rows]


def image(comparison: Comparison) -> list[str]:
    if (share := comparison.image_change) is None:
        return []
    change = f"changed, in {percent(100 * share)} of its pixels" if share else "did not change"
    return [f"The image {change}."]


def footnotes(comparison: Comparison) -> list[str]:
    absent = defaultdict[Reason, list[str]](list)
    for counter, why in comparison.unavailable.items():
        absent[why].append(counter)
    lines = [f"Not compared: {', '.join(counters)}: {why}" for why, counters in absent.items()]
    lines += [f"In doubt: {why}" for why in comparison.doubts]
    return [safe(line) for line in (*image(comparison), *lines, *comparison.notes)]


def conclusion(comparison: Comparison) -> str:
    """One line, which names the innermost ranges of each verdict that matters."""
    parts = []
    for verdict in REGRESSED, INCONCLUSIVE, IMPROVED, NEW, GONE:
        inner = _within(comparison, verdict) | _within(comparison, REGRESSED)
        if found := [o for o in comparison.ranges if o.verdict == verdict and o.path not in inner]:
            parts.append(f"{verdict.capitalize()}: {_listed(found)}.")
    if comparison.missing:
        parts.append(safe(f"Budgets could not be checked for {', '.join(comparison.missing)}."))
    word = {REGRESSED: "FAILED.", INCONCLUSIVE: "NOT PASSED.", WITHIN: "PASSED."}[
        comparison.verdict
    ]
    if comparison.verdict == WITHIN:
        word = word if TIME in comparison.counters else "PASSED, on counts alone."
    return " ".join([word, *parts])
