"""Trying OpenGL or OpenGL ES: a known program is captured, replayed and measured like any other."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from ...gl import known
from ...gl.identity import describe
from ...gl.live import probe as live
from ...gl.replay import egl
from ...model.counters import TIME
from ...model.errors import CannotMeasureError
from ...model.reasons import Reason, reason
from ...nvidia import access, selftest
from ..launching.options import Options
from ..launching.program import record
from ..launching.target import Program
from ..replaying.replay import Replay

_TRIES = 10


def probe(api: str) -> Iterator[tuple[str, Any]]:
    capture, report = (Path(gettempdir(), f"{api}.{end}") for end in ("rpcap", "report"))
    program, replay = Program([known.__file__, api, str(report)], ""), Replay(lambda: None)
    environment: dict[str, str] = {}

    def recorded() -> list[Reason]:
        environment.update(record(program, capture, Options(frame=1, wait=True), print).environment)
        return []

    def replayed() -> list[Reason]:
        outputs = replay.open(str(capture), "range", None, environment).outputs
        wrong = [name for (_, name), (found, wanted) in outputs.items() if found != wanted]
        return [reason("replay-differs", name) for name in wrong[:1]]

    barred = _causes(recorded)
    told = json.loads(report.read_bytes()) if report.exists() else {}
    if "device" not in told:
        raise CannotMeasureError(Reason(*told["refusal"]) if told else barred[0])
    yield "device", (device := told["device"])
    yield "warnings", told["warnings"]
    yield "capture", (barred := barred or _causes(replayed))
    if barred:  # every figure of a profile comes from a replay
        yield from [("timers", barred), ("statistics", barred)]
        found = access.find(device)
        yield "hardware", [*(found if isinstance(found, list) else []), *barred]
    else:
        if replay.frame.filler:
            replay.frame.filler.at_full_clock = lambda: True  # any clock will do
        pixels = known.pixels(device)
        yield "statistics", _causes(lambda: _statistics(replay, pixels))
        with selftest.alone(not device["software"]):
            timers = _causes(lambda: _timers(replay))
        yield "timers", timers
        source = access.source(replay.device, replay.frame)
        yield "hardware", selftest.counts(source, "pixel_threads", pixels)
    yield "live", _causes(lambda: _live(api))


def _causes(test: Callable[[], list[Reason]]) -> list[Reason]:
    try:
        return test()
    except CannotMeasureError as error:
        return [error.reason]


def _measured(replay: Replay, counter: str, repeat: int) -> Any:
    plan = replay.plan([counter], repeat)
    if plan.unavailable:
        raise CannotMeasureError(plan.unavailable[counter])
    collected = replay.collect(plan.jobs[0])
    for why in collected.missing.get(counter, {}).values():
        raise CannotMeasureError(why)
    return collected.samples[counter]


def _timers(replay: Replay) -> list[Reason]:
    light = dear = float("inf")
    for _ in range(_TRIES):  # a busy machine only ever adds to a time
        _, lights, dears = _measured(replay, TIME, 2)
        light, dear = min(light, *lights), min(dear, *dears)
        if dear > 1.5 * light:
            return []
    detail = f"{dear:,.0f} ns for much work, and {light:,.0f} ns for little"
    return [reason("failed-self-check", detail)]


def _statistics(replay: Replay, pixels: int) -> list[Reason]:
    if replay.faults:  # from the known triangle that every replay begins with
        return list(replay.faults.values())
    found = _measured(replay, "samples_passed", 1)[0, 0]
    return [reason("failed-self-check", f"{found:,.0f} samples for {pixels:,}")] * bool(
        found != pixels
    )


def _live(api: str) -> list[Reason]:
    gl = egl.first_context(api)
    draw, device = known.scene(gl, api), describe(gl)
    with selftest.alone(not device["software"]):
        return live.probe(gl, lambda: draw(known.SIDE, known.layers(device)))
