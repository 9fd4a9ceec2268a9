"""From a range's experiments and counters to its verdict."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from ..model import evidence as tried
from ..model.evidence import Workload
from ..model.explanation import Cause, Timing, Verdict
from .text import percent, quantity

# A cause has to take this much of the range's time, and so much more than the next one.
_LEADS, _MARGIN = 0.5, 0.1
_MOSTLY = 0.55  # of a fragment shader's time, from which its fetches are the cause
_SATURATED = 60  # percent of a unit's peak
_SPECK = 16  # pixels, below which a primitive costs more to set up than to fill
_AMPLIFIED = 16  # times the primitives submitted, by tessellation or a geometry shader
_MANY_DRAWS = 4  # in each occurrence, below which their cost is that of timing them
_LONG_CALL_NS = 20_000  # below which a copy's time is its overhead, and not its bytes
# What is in brackets is said only of a range that has shaders.
_ADVICE: dict[Cause, str] = {
    "pixel shading": "[Make the fragment shader of {} cheaper, or ]shade fewer pixels.",
    "texturing": "[Fetch fewer texels in the fragment shader of {}, or ]use smaller or compressed "
    "textures, with mipmaps.",
    "memory bandwidth": "Move fewer bytes: use smaller formats and sizes, and fewer copies.",
    "geometry": "Draw fewer primitives, by culling or levels of detail[, or make the vertex shader "
    "of {} cheaper].",
    "blending": "Turn blending off for what is opaque, and blend fewer or smaller layers.",
    "draw submission": "Merge or instance the draws, and change state and targets less often.",
    "rasterisation": "Draw to a smaller target, or draw fewer primitives: cull what is hidden.",
    "colour output": "Write fewer colour targets, in smaller formats, or fewer pixels.",
    "compute shading": "[Make the compute shader of {} cheaper, or ]run fewer threads.",
    "transfers": "Move fewer bytes between the CPU and the GPU, or move them less often.",
}
_FEWER_FETCHES = "[Fetch fewer texels in the fragment shader of {}, or ]shade fewer pixels."
FEWER_LAYERS = "Blend fewer or smaller layers, or blend them at a lower resolution."


class _Part(NamedTuple):
    """One use of the range's time. Shares are of that time."""

    name: str
    share: float
    cause: Cause
    evidence: str
    most: float  # that a fix could save
    advice: str = ""  # where it is not that of the cause


def _of(share: float) -> str:
    return f"{100 * max(share, 0):.0f}%"


def _unit(work: Workload, counter: str) -> float | None:
    return work.counters.get(f"{counter}_util_pct")


def _busy(work: Workload, counter: str, name: str) -> str:
    level = _unit(work, counter)
    return "" if level is None else f", with {name} at {percent(level)} of its peak"


def _memory_bound(work: Workload) -> str:
    """The evidence, if there is any."""
    units = ("dram", "video memory"), ("l2", "the L2 cache")
    return next(
        (_busy(work, c, name) for c, name in units if (_unit(work, c) or 0) >= _SATURATED), ""
    )


def _fragment_shader(work: Workload, kept: Mapping[str, float], share: float, most: float) -> _Part:
    """A small texture can also send a shader down a shorter path. Doubled fetches cannot."""
    small, added = 1 - kept.get(tried.TINY, 1), kept.get(tried.DOUBLED)
    fetches = small if added is None else added - 1
    cores, filters = _unit(work, "sm"), _unit(work, "tex") or 0
    if cores is not None and cores < min(_SATURATED / 2, 2 * filters):  # a second wait may not show
        fetches = max(fetches, small)
    textured = fetches >= _MOSTLY * share
    if max(filters, cores or 0) >= _SATURATED:
        textured = filters > (cores or 0)
    if textured:
        evidence, advice = f"2×2 textures save {_of(small)} of its time", ""
        if added is not None and small < fetches / 3:  # it is their number that costs
            evidence = f"doubling its fetches adds {_of(added - 1)} to its time"
            advice = _FEWER_FETCHES
        elif added is not None:
            evidence += f" and doubling its fetches adds {_of(added - 1)}"
        if memory := _memory_bound(work):
            return _Part("texturing", share, "memory bandwidth", evidence + memory, most)
        evidence += _busy(work, "tex", "the busiest texture unit")
        return _Part("texturing", share, "texturing", evidence, most, advice)
    evidence = f"a trivial fragment shader saves {_of(share)} of its time"
    if tried.TINY in kept:
        evidence += f" and its fetches take about {_of(fetches)}"
    evidence += _busy(work, "sm", "the busiest shader core")
    return _Part("pixel shading", share, "pixel shading", evidence, most)


def _output(
    work: Workload, kept: Mapping[str, float], share: float, blend: float, most: float
) -> _Part:
    """`blend` is how much of this `share` goes without blending."""
    if blend > share / 3:
        evidence = f"turning blending off saves {_of(1 - kept[tried.OPAQUE])} of its time"
        return _Part("blending", share, "blending", evidence, most)
    if work.blended > 0.5:
        evidence = f"blending its layers takes {_of(share)} of its time, as writing them would"
        return _Part("blending", share, "blending", evidence, most, FEWER_LAYERS)
    evidence = f"writing its colour targets takes {_of(share)} of its time{_memory_bound(work)}"
    # Where counters show memory to be idle, the limit is the rate of the units that write.
    idle = "dram_util_pct" in work.counters and not _memory_bound(work)
    cause: Cause = "colour output" if idle else "memory bandwidth"
    return _Part("writing colour", share, cause, evidence, most, _ADVICE["colour output"])


def _pixels(work: Workload, kept: Mapping[str, float], geometry: _Part) -> list[_Part]:
    """The parts of what a 1×1 scissor saves, and the geometry, which they may add to."""
    floor = kept[tried.SCISSOR]
    most = 1 - min(kept.get(name, 1) for name in tried.PER_PIXEL)
    if tried.TRIVIAL not in kept:
        evidence = f"its pixels take {_of(1 - floor)} of its time, and its shader cannot be changed"
        return [_Part("pixels", 1 - floor, "unclear", evidence, most), geometry]
    plain = min(max(kept[tried.TRIVIAL], floor), 1)
    blend = min(1 - kept.get(tried.OPAQUE, 1), plain - floor)
    bare = min(max(kept.get(tried.UNWRITTEN, plain), floor), plain - max(blend, 0))
    parts = [
        _fragment_shader(work, kept, 1 - plain, most),
        _output(work, kept, plain - bare, blend, most),
    ]
    if work.pixels < _SPECK * work.primitives and bare - floor > geometry.share / 2:
        evidence = (
            f"its {quantity(work.primitives, 'count')} primitives cover "
            f"{work.pixels / work.primitives:.2g} pixels each, and take "
            f"{_of(geometry.share + bare - floor)} of its time before any shading"
        )
        return [*parts, geometry._replace(share=geometry.share + bare - floor, evidence=evidence)]
    evidence = f"finding and depth-testing its pixels takes {_of(bare - floor)} of its time"
    raster = _Part("rasterisation", bare - floor, "rasterisation", evidence, geometry.most)
    return [*parts, raster, geometry]


def _draws(work: Workload, kept: Mapping[str, float], other: float) -> list[_Part]:
    floor = min(kept[tried.SCISSOR], 1)
    few = min(kept.get(tried.FEW, floor), floor)
    evidence = (
        f"it keeps {_of(floor)} of its time with a 1×1 scissor, and {_of(few)} with only a few "
        "vertices a draw as well"
    )
    if work.primitives > _AMPLIFIED * work.submitted > 0:  # so a few vertices are still much work
        evidence = (
            f"its shaders make {quantity(work.primitives, 'count')} primitives out of "
            f"{quantity(work.submitted, 'count')}, and it keeps {_of(floor)} of its time with a "
            "1×1 scissor"
        )
        few = other
    geometry = _Part("geometry", floor - few, "geometry", evidence, 1 - other)
    draws, share = work.calls["draw"], max(few - other, 0)
    evidence = (
        f"its {draws:,} draws take {_of(share)} of its time with no pixels and only a few "
        "vertices each"
    )
    cause: Cause = "draw submission"
    if draws < _MANY_DRAWS * work.occurrences:
        cause, evidence = (
            "unclear",
            f"it is so short that starting it takes {_of(share)} of its time",
        )
    return [*_pixels(work, kept, geometry), _Part("starting draws", share, cause, evidence, share)]


def _others(work: Workload, left: float, whole_ns: float = 0) -> list[_Part]:
    """The share that is `left` without draws, divided by the times of the other events. They take
    no more of `whole_ns` than those times, since changes of state are left as well."""
    groups = {
        "clears and copies": ("clear", "blit", "copy"),
        "uploads and readbacks": ("upload", "readback"),
        "compute dispatches": ("dispatch",),
    }
    times = {name: sum(work.times[role] for role in roles) for name, roles in groups.items()}
    scale = left / (max(sum(times.values()), left * whole_ns) or 1)
    parts = []
    for name, roles in groups.items():
        if not times[name]:
            continue
        share = times[name] * scale
        long = times[name] >= _LONG_CALL_NS * sum(work.calls[role] for role in roles)
        evidence = f"{name} take {_of(share)} of its time"
        cause: Cause = "unclear"
        if memory := _memory_bound(work):
            cause, evidence = "memory bandwidth", evidence + memory
        elif "dispatch" not in roles:
            cause = ("memory bandwidth" if "copy" in roles else "transfers") if long else cause
        elif (_unit(work, "sm") or 0) >= _SATURATED:
            cause = "compute shading"
            evidence += _busy(work, "sm", "the busiest shader core")
        evidence += ", and no counter shows a unit near its peak" * (cause == "unclear")
        parts.append(_Part(name, share, cause, evidence, share))
    return parts


def _noise(timings: dict[str, Timing], kept: Mapping[str, float]) -> float:
    """Experiments on pixels cannot be out by more than the pixels cost."""
    pixels, whole = max(1 - kept[tried.SCISSOR], 0), timings[tried.UNCHANGED].time_ns
    within = tried.TRIVIAL, tried.TINY, tried.OPAQUE, tried.UNWRITTEN, tried.DOUBLED
    return max(min(t.noise_ns / whole, pixels if n in within else 1) for n, t in timings.items())


def _advice(part: _Part, program: str) -> str:
    text = re.sub(r"\[(.*)\]", r"\1" if program else "", part.advice or _ADVICE[part.cause])
    text = text.format(repr(program))
    return text[0].upper() + text[1:]


def saving(time_ns: float, frame_ns: float) -> str:
    return f"{quantity(time_ns, 'ns')}, {percent(min(100 * time_ns / frame_ns, 100))} of the frame"


def judge(work: Workload, timings: dict[str, Timing]) -> Verdict:
    def unclear(why: str) -> Verdict:
        return Verdict("unclear", f"Unclear: {why}.", experiments=timings)

    if not work.time_ns or not work.calls.total():
        return unclear("it gives the GPU nothing to do")
    noise, parts = 0.0, _others(work, 1)
    if work.calls["draw"]:
        whole = timings.get(tried.UNCHANGED, Timing(0, 0)).time_ns
        if not whole or not {tried.SCISSOR, tried.NO_DRAWS} <= timings.keys():
            return unclear("its experiments could not be timed")
        kept = {name: timing.time_ns / whole for name, timing in timings.items()}
        noise = _noise(timings, kept)
        parts = _others(work, min(kept[tried.NO_DRAWS], kept[tried.SCISSOR], 1), whole)
        parts += _draws(work, kept, sum(part.share for part in parts))
    parts.sort(key=lambda part: -part.share)
    if not parts:
        return unclear("its work could not be timed")
    first, lead = parts[0], parts[0].share - max((p.share for p in parts[1:]), default=0)
    split = ", ".join(f"{part.name} {_of(part.share)}" for part in parts[:3] if part.share >= 0.1)
    leads = first.share >= _LEADS and lead >= _MARGIN
    if noise > (lead / 2 if leads else _MARGIN):
        return unclear(f"its replays differ by {_of(noise)}, too much to rank the causes ({split})")
    if first.cause == "unclear":
        return unclear(first.evidence)
    saves = round(min(first.most + noise, 1) * work.time_ns)
    most = f"could save at most {saving(saves, work.frame_ns)}."
    advice = _advice(first, work.program)
    if not leads:
        sentence = f"Unclear: no one cause leads ({split}); a fix for the first {most}"
        return Verdict("unclear", sentence, advice, saves, timings)
    sentence = f"Bound by {first.cause}: {first.evidence}; a fix {most}"
    return Verdict(first.cause, sentence, advice, saves, timings)
