"""rangeprof and its peers on the same work, in runs that alternate: `peers.py [PART ...]`.

Each row gives rangeprof's figure over the peer's, so less is better. A part whose peer or GPU is
missing is named and left out. RenderDoc needs a display, for which `xvfb-run -a` will do.
"""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import cuda_launches
import live
import on_gpu
from tabulate import tabulate
from timing import RANGEPROF, SMALL_DRAWS, Row, run, seconds, summary

from rangeprof.gl.replay.statistics import TARGETS
from rangeprof.nvidia import device

THIRTEEN = ",".join(["gpu_time_ns", *TARGETS])
SYSTEM_PYTHON = "/usr/bin/python3"


def _under_renderdoc(folder: Path, *words: object) -> str:
    file = str(folder / "frame")
    return run(sys.executable, *words, LD_PRELOAD="librenderdoc.so", RENDERDOC_FILE=file)


def renderdoc(folder: Path) -> Iterator[Row]:
    ours, theirs = folder / "frame.rpcap", folder / "frame_capture.rdc"
    for draws, rounds in (2000, 9), (20000, 3):
        words, pairs = (SMALL_DRAWS, draws, 12, "swap", 10), []
        for _ in range(rounds):
            theirs.unlink(missing_ok=True)
            first = _under_renderdoc(folder, *words)
            second = run(*RANGEPROF, "capture", "--frame", 10, "--wait", "-o", ours, *words)
            pairs.append((int(first) / 1e6, int(second) / 1e6))
        yield [f"the captured frame, {draws} draws", "RenderDoc", *summary(pairs, "ms")]
        sizes = [(theirs.stat().st_size / 1e3, ours.stat().st_size / 1e3)]
        yield [f"its file, {draws} draws", "RenderDoc", *summary(sizes, "kB")]
        fetch = SYSTEM_PYTHON, Path(__file__).with_name("with_renderdoc.py"), theirs
        table = *RANGEPROF, "profile", "--by", "draw", "--repeat", 1, "--counters", THIRTEEN, ours
        pairs = [(seconds(*fetch), seconds(*table)) for _ in range(rounds)]
        yield [f"saved frame to 13 counters, {draws} draws", "RenderDoc", *summary(pairs, "s")]


def apitrace(folder: Path) -> Iterator[Row]:
    trace, trimmed = folder / "program.trace", folder / "trimmed.trace"
    by_draw = "--by", "draw", "--counters", "gpu_time_ns", "--repeat", 1
    for draws, rounds in (200, 9), (2000, 3):
        words, pairs = (SMALL_DRAWS, draws, 300, "swap"), []
        for _ in range(rounds):
            tracing = seconds("apitrace", "trace", "-a", "egl", "-o", trace, sys.executable, *words)
            whole = seconds("eglretrace", "--pgpu", trace)
            # gltrim can take minutes, and is stopped once it cannot be the faster route.
            cut = seconds("timeout", whole, "gltrim", "-f", 300, "-o", trimmed, trace, prints=False)
            cut += seconds("eglretrace", "--pgpu", trimmed) if cut < whole else 0
            ours = seconds(*RANGEPROF, "profile", "--frame", 300, *by_draw, *words)
            pairs.append((tracing + min(whole, cut), ours))
        yield [f"start to frame 300's table, {draws} draws", "apitrace", *summary(pairs, "s")]


def waiting(folder: Path) -> Iterator[Row]:
    never = *RANGEPROF, "capture", "--frame", 10**8, "-o", folder / "none.rpcap"
    for draws in 200, 2000:
        for end in "finish", "frame":
            words = SMALL_DRAWS, draws, 200_000 // draws, end
            pairs = [
                (int(run(sys.executable, *words)) / 1e6, int(run(*never, *words)) / 1e6)
                for _ in range(9)
            ]
            yield [f"a frame while waiting, {draws} draws, {end}", "bare", *summary(pairs, "ms")]


def start(folder: Path) -> Iterator[Row]:
    timed = "import time; t = time.perf_counter(); import rangeprof; print(time.perf_counter() - t)"
    pairs = [(20.0, 1e3 * float(run(sys.executable, "-c", timed))) for _ in range(15)]
    yield ["import rangeprof", "the goal", *summary(pairs, "ms")]
    pairs = [(100.0, 1e3 * seconds(*RANGEPROF, "--help")) for _ in range(15)]
    yield ["rangeprof --help", "the goal", *summary(pairs, "ms")]


def _needs(*programs: str, display: bool = False, gpu: bool = False) -> list[str]:
    absent = [each for each in programs if not shutil.which(each)]
    absent += ["a display"] * (display and "DISPLAY" not in os.environ)
    return absent + ["an NVIDIA GPU"] * (gpu and not device.present())


def main(chosen: list[str]) -> None:
    parts: dict[str, tuple[Callable[[Path], Iterator[Row]], list[str]]] = {
        "renderdoc": (renderdoc, _needs("renderdoccmd", display=True)),
        "apitrace": (apitrace, _needs("apitrace", "gltrim", display=True)),
        "waiting": (waiting, []),
        "start": (start, []),
        "replay": (on_gpu.replay_rate, _needs("apitrace", "eglretrace")),
        "hardware": (on_gpu.hardware_pass, _needs(gpu=True)),
        "repeats": (on_gpu.run_to_run, _needs(gpu=True)),
        "live": (live.rows, _needs(gpu=True)),
        "cuda": (cuda_launches.rows, _needs("ncu", gpu=True)),
    }
    if unknown := set(chosen) - parts.keys():
        sys.exit(f"no such part: {', '.join(unknown)}. There are: {', '.join(parts)}")
    rows: list[Row] = []
    for name in chosen or parts:
        part, absent = parts[name]
        if absent:
            print(f"Left out: {name}, which needs {' and '.join(absent)}.", file=sys.stderr)
            continue
        with TemporaryDirectory() as folder:
            rows += part(Path(folder))
    print(tabulate(rows, ["work", "against", "theirs", "rangeprof", "ratio (quartiles)"]))


if __name__ == "__main__":
    main(sys.argv[1:])
