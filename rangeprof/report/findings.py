"""What to change in a frame, with the most useful change first."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ..model import evidence as tried
from ..model.evidence import Evidence
from ..model.explanation import Detail, Finding
from .causes import FEWER_LAYERS, saving
from .text import percent, quantity

_LAYERS = 2.0
_MANY_TRIANGLES = 200
_MANY_CALLS = 10
_WORTHWHILE = 0.05  # of the frame; a cost to the CPU ranks just below a saving of this size


def _finding(
    frame: Evidence, detail: Detail, kind: str, events: Sequence[int], fact: str, advice: str
) -> Finding:
    """About some of a range's events, whose time is the most that a fix could save."""
    most = round(frame.share(events, detail.path))
    sentence = f"{fact}; a fix could save at most {saving(most, frame.time(()))}."
    return Finding(kind, detail.path, sentence, advice, most, frame.site(events))


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _overdraw(frame: Evidence, detail: Detail, draws: list[int]) -> Iterator[Finding]:
    layers, timings = detail.overdraw, detail.verdict.experiments if detail.verdict else {}
    if (
        not layers
        or layers.mean < _LAYERS
        or not {tried.UNCHANGED, tried.SCISSOR} <= timings.keys()
    ):
        return
    share = 1 - timings[tried.SCISSOR].time_ns / timings[tried.UNCHANGED].time_ns
    most = round(max(share, 0) * frame.time(detail.path))
    sentence = (
        f"Overdraw: each pixel that it covers is written {layers.mean:.1f} times, and at most "
        f"{layers.most:,}; a fix could save at most {saving(most, frame.time(()))}."
    )
    advice = "Draw from front to back with the depth test on, and cull back faces."
    advice = FEWER_LAYERS if frame.blended(draws) > 0.5 else advice
    yield Finding("overdraw", detail.path, sentence, advice, most, frame.site(draws))


def _small_triangles(frame: Evidence, detail: Detail, draws: list[int]) -> Iterator[Finding]:
    """Half of a mesh may face away and be culled, so its front half has to be small enough."""
    sizes = {e: size for e in draws if frame.facts[e].triangles and (size := frame.primitives(e))}
    small = {event: (n, pixels) for event, (n, pixels) in sizes.items() if 0 < pixels < n / 2}
    triangles, pixels = (sum(size[i] for size in small.values()) for i in (0, 1))
    if triangles >= _MANY_TRIANGLES:
        fact = (
            f"Triangles smaller than a pixel: {quantity(triangles, 'count')} triangles in "
            f"{_count(len(small), 'draw')} cover {pixels / triangles:.2g} pixels each"
        )
        advice = "Use coarser meshes for what is small or far away."
        yield _finding(frame, detail, "small triangles", list(small), fact, advice)


def _no_samples(frame: Evidence, detail: Detail, draws: list[int]) -> Iterator[Finding]:
    passed = frame.explanation.events.values.get("samples_passed")
    if unseen := [e for e in draws if passed and passed[e] == 0 and not frame.facts[e].stores]:
        hidden = sum(bool(frame.facts[event].pixels) for event in unseen)
        ways = (
            ("failed the depth or stencil test", hidden),
            ("covered no pixel", len(unseen) - hidden),
        )
        fact = f"Draws that pass no samples: of its {_count(len(draws), 'draw')}, "
        fact += " and ".join(f"{count:,} {way}" for way, count in ways if count)
        advice = "Cull them before drawing."
        yield _finding(frame, detail, "no samples", unseen, fact, advice)


def _stalls(frame: Evidence, detail: Detail, events: list[int]) -> Iterator[Finding]:
    if stalls := [event for event in events if frame.facts[event].stalls]:
        listed = frame.explanation.events
        calls = ", ".join(dict.fromkeys(listed.names[listed.call[event]] for event in stalls))
        sentence = (
            f"Readbacks that stall: in {_count(len(stalls), 'call')} of {calls} the CPU waits for "
            "the GPU, which then has nothing to do."
        )
        advice = "Read into a buffer object, and map that a frame or two later."
        yield Finding("stall", detail.path, sentence, advice, None, frame.site(stalls))


def _redundant(frame: Evidence) -> Iterator[Finding]:
    """One for the frame, placed in the range that has most."""
    calls = sum((Counter(each.calls) for each in frame.redundant), Counter[str]())
    if calls.total() >= _MANY_CALLS:
        worst = max(frame.redundant, key=lambda each: sum(each.calls.values()))
        share = sum(worst.calls.values()) / calls.total()
        commonest = ", ".join(f"{count:,} {name}" for name, count in calls.most_common(3))
        sentence = (
            f"Redundant state changes: {calls.total():,} of the frame's calls set what was set "
            f"already ({commonest}), {percent(100 * share)} of them here; they cost CPU time."
        )
        advice = "Set state once for the draws that share it."
        yield Finding("redundant state", worst.path, sentence, advice, None, worst.site)


def _from_verdict(frame: Evidence, detail: Detail) -> Iterator[Finding]:
    """Not for a parent whose children's verdicts say it more exactly."""
    verdict, depth = detail.verdict, len(detail.path)
    if verdict and verdict.advice:
        judged = frame.explanation.verdicts()
        children = [path for path in judged if len(path) == depth + 1 and path[:-1] == detail.path]
        if sum(map(frame.time, children)) < frame.time(detail.path) / 2:
            said = verdict.sentence, verdict.advice, verdict.saves_at_most_ns
            yield Finding(verdict.cause, detail.path, *said, frame.site(frame.events(detail.path)))


def findings(frame: Evidence) -> list[Finding]:
    found = list(_redundant(frame))
    for detail in frame.explanation.ranges:
        found += _from_verdict(frame, detail)
        own = frame.own_events[detail.path]
        draws = [event for event in own if frame.role(event) == "draw"]
        found += _stalls(frame, detail, own)
        for rule in (_overdraw, _small_triangles, _no_samples) if draws else ():
            found += rule(frame, detail, draws)

    def worth(finding: Finding) -> float:
        if finding.saves_at_most_ns is None:
            return _WORTHWHILE * frame.time(()) / (1 if finding.kind == "stall" else 4)
        return finding.saves_at_most_ns

    # A range's second finding would mostly save the same time as its first.
    repeats: Counter[tuple[str, ...]] = Counter()
    ranks: list[tuple[float, int, Finding]] = []
    for finding in sorted(found, key=worth, reverse=True):
        ranks.append((-worth(finding) / 4 ** repeats[finding.path], len(ranks), finding))
        repeats[finding.path] += finding.saves_at_most_ns is not None
    return [finding for *_, finding in sorted(ranks)]
