"""What `live.py` times: `live_programs.py deferred`, `latest` or `ranges [session]`."""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from timeit import timeit
from typing import Any

import moderngl
from small_draws import FRAGMENT, VERTEX

import rangeprof

RANGES, FRAMES, ROUNDS = 500, 20, 5
# Stamps are read every 50 ms, in whichever frame ends then. So each way runs for longer than that
# before it is timed, and for several times as long while it is.
SETTLE_S, TIMED_S = 0.06, 0.25


def deferred(ctx: moderngl.Context) -> None:
    """For each line of input it draws some frames, and prints their mean time."""
    sys.path.insert(0, str(Path(__file__).parents[1] / "demos"))
    size = 960, 540
    screen = ctx.framebuffer(ctx.texture(size, 4))
    renderer = import_module("deferred").DeferredRenderer(ctx, size, 1024, 12)
    for _ in sys.stdin:
        start = time.perf_counter()
        for frame in range(FRAMES):
            renderer.render(frame, screen)
            ctx.finish()
        print((time.perf_counter() - start) / FRAMES * 1e3, flush=True)


def _small_draw(ctx: moderngl.Context) -> Callable[[], None]:
    ctx.framebuffer(ctx.texture((64, 64), 4)).use()
    triangle = ctx.vertex_array(ctx.program(vertex_shader=VERTEX, fragment_shader=FRAGMENT), [])
    triangle.vertices = 3
    return triangle.render


def latest(ctx: moderngl.Context) -> None:
    """It prints the µs of a frame that reads its own times: by queries, and from a session."""
    draw, query, names = _small_draw(ctx), ctx.query(time=True), "abcdefghij"

    def queried() -> None:
        for _ in names:
            with query:
                draw()
            assert query.elapsed >= 0

    def ranged() -> None:
        for name in names:
            with rangeprof.range(name):
                draw()
        rangeprof.frame()
        if frame := session.latest:
            assert all(frame[name].gpu_time_ns >= 0 for name in names)

    theirs = timeit(queried, number=1000)
    with rangeprof.Session() as session:
        print(json.dumps([1e3 * theirs, 1e3 * timeit(ranged, number=1000)]))


def ranges(ctx: moderngl.Context) -> None:
    """It prints what each way of timing a draw adds, in µs, with all its reading and sending."""
    draw, query = _small_draw(ctx), ctx.query(time=True)

    def bare() -> None:
        for _ in range(RANGES):
            draw()

    def queried() -> None:
        for _ in range(RANGES // 10):
            with query:
                draw()
            assert query.elapsed >= 0

    def ranged() -> None:
        for _ in range(RANGES):
            with rangeprof.range("draw"):
                draw()

    def apart() -> None:
        """Ranges with work between them share no stamps."""
        for _ in range(RANGES // 2):
            with rangeprof.range("draw"):
                draw()
            draw()

    def mean(frame: Callable[[], None], duration: float) -> float:
        """Of the CPU alone: the GPU catches up between frames."""
        times, end = [], time.perf_counter() + duration
        while (start := time.perf_counter()) < end:
            with rangeprof.range("all"):
                frame()
            rangeprof.frame()
            times.append(time.perf_counter() - start)
            ctx.finish()
        return statistics.fmean(times)

    def seconds(frame: Callable[[], None]) -> float:
        mean(frame, SETTLE_S)
        return mean(frame, TIMED_S)

    added: dict[str, list[float]] = {"query": [], "range": [], "apart": []}
    for _ in range(ROUNDS):
        base = seconds(bare)
        added["query"].append((10 * seconds(queried) - base) / RANGES)
        added["range"].append((seconds(ranged) - base) / RANGES)
        added["apart"].append((seconds(apart) - base) / (RANGES // 2))
    print(json.dumps({name: 1e6 * statistics.median(each) for name, each in added.items()}))


def main(name: str, session: str = "") -> None:
    egl: dict[str, Any] = {"backend": "egl", "libgl": "libGL.so.1", "libegl": "libEGL.so.1"}
    ctx = moderngl.create_context(standalone=True, **egl)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # cores differ by more than 2%
    if session:
        rangeprof.Session()
    {"deferred": deferred, "latest": latest, "ranges": ranges}[name](ctx)


if __name__ == "__main__":
    main(*sys.argv[1:])
