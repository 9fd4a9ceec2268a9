"""The parts of `peers.py` that time the replay itself."""

import re
import statistics
import sys
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from timing import ROOT, SMALL_DRAWS, Row, run, summary

import rangeprof
from rangeprof.model.counters import PORTABLE, PRESETS, TIME
from rangeprof.session.replaying.replay import Replay

_HEADLESS = {"WAFFLE_PLATFORM": "surfaceless_egl", "LD_PRELOAD": "libEGL.so.1"}
_DRAWS, _FRAMES = 2000, 200


def _opened(folder: Path, *words: object) -> Replay:
    capture = rangeprof.capture(list(map(str, words)), folder / "frame.rpcap")
    replay = Replay(lambda: None)
    replay.open(str(capture), "range", None, None)
    return replay


def replay_rate(folder: Path) -> Iterator[Row]:
    """Both sides make a frame's calls and its glFinish. eglretrace's set-up is taken off."""

    def retraced(frames: int) -> float:
        trace = folder / f"{frames}.trace"
        if not trace.exists():
            words = sys.executable, SMALL_DRAWS, _DRAWS, frames, "finish"
            run("apitrace", "trace", "-a", "egl", "-o", trace, *words)
        report = re.search(r"in ([\d.]+) secs", run("eglretrace", "-b", trace, **_HEADLESS))
        return float(report[1]) if report else sys.exit("eglretrace gave no time")

    replay = _opened(folder, SMALL_DRAWS, _DRAWS, 4, "finish")
    calls, pairs = len(replay.player.ops) * _FRAMES, []
    for _ in range(5):
        theirs = retraced(_FRAMES + 1) - retraced(1)
        replay.frame.restore()
        start = time.perf_counter()
        for _ in range(_FRAMES):
            replay.frame.run(lambda boundary: None)
        pairs.append((1e9 * theirs / calls, 1e9 * (time.perf_counter() - start) / calls))
    yield ["a replayed call", "eglretrace", *summary(pairs, "ns")]


def hardware_pass(folder: Path) -> Iterator[Row]:
    replay = _opened(folder, ROOT / "tests" / "programs" / "known.py", "many", 1000)
    counters = [name for name in PRESETS["overview"] if PORTABLE[name].source == "hardware"]
    pairs, ends = [], list[float]()
    replay.tick = lambda: ends.append(time.perf_counter())
    for job in replay.plan(counters, 3).jobs:
        ends[:] = [time.perf_counter()]
        replay.collect(job)
        # Each pass over the ranges has a brief one beside it, for the frame as a whole.
        lengths = sorted(end - start for start, end in pairwise(ends))
        pairs += [(0.5, length) for length in lengths[len(lengths) // 2 :]]
    yield ["a hardware pass over 1,000 ranges", "the goal", *summary(pairs, "s")]


def run_to_run(folder: Path) -> Iterator[Row]:
    """For each range of over 50 µs, its farthest run of five from their median."""
    capture = rangeprof.capture([ROOT / "demos" / "deferred.py", "--frames", "4"], folder / "a")
    runs = [rangeprof.profile(capture, counters=TIME).values(TIME).tolist() for _ in range(5)]
    rows = [(statistics.median(times), times) for times in zip(*runs, strict=True)]
    worst = [100 * max(abs(t / usual - 1) for t in times) for usual, times in rows if usual > 50e3]
    yield ["run to run, each range", "the goal", *summary([(1, each) for each in worst], "%")]
    yield ["run to run, the worst range", "the goal", *summary([(1, max(worst))], "%")]
