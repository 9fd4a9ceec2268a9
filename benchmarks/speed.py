"""What rangeprof costs, as ratios of runs that alternate on one machine.

Frame time while the hook waits is set against the bare program. The time from a program's start
to the table of its frame 300 is set against apitrace, where that is installed.
"""

import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tabulate import tabulate

PROGRAM = str(Path(__file__).with_name("small_draws.py"))
RANGEPROF = sys.executable, "-m", "rangeprof"
ROUNDS = 9


def run(*words: object, **environment: str) -> str:
    command = list(map(str, words))
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True
    ).stdout


def seconds(*words: object, **environment: str) -> float:
    start = time.perf_counter()
    if not run(*words, **environment):
        sys.exit(f"{words} printed nothing")
    return time.perf_counter() - start


def summary(pairs: list[tuple[float, float]], unit: str) -> list[str]:
    ratios = [ours / theirs for theirs, ours in pairs]
    low, middle, high = statistics.quantiles(ratios, n=4)
    sides = [f"{statistics.median(side):.3g} {unit}" for side in zip(*pairs, strict=True)]
    return [*sides, f"{middle:.3f} ({low:.3f} to {high:.3f})"]


def waiting(folder: Path, draws: int, end: str) -> list[str]:
    words = PROGRAM, draws, 400_000 // draws, end
    never = "capture", "--frame", 10**8, "-o", folder / "none.rpcap"
    pairs = [
        (int(run(sys.executable, *words)) / 1e6, int(run(*RANGEPROF, *never, *words)) / 1e6)
        for _ in range(ROUNDS)
    ]
    return [f"waiting, {draws} draws, {end}", "bare", *summary(pairs, "ms")]


def to_the_table(folder: Path, draws: int) -> list[str]:
    words, trace = (PROGRAM, draws, 300, "finish"), folder / "program.trace"
    headless = {"WAFFLE_PLATFORM": "surfaceless_egl", "LD_PRELOAD": "libEGL.so.1"}
    pairs = []
    for _ in range(3):
        theirs = seconds("apitrace", "trace", "-a", "egl", "-o", trace, sys.executable, *words)
        theirs += seconds("eglretrace", "--pgpu", trace, **headless)
        ours = seconds(
            *RANGEPROF,
            "profile",
            "--frame",
            300,
            "--by",
            "draw",
            "--counters",
            "gpu_time_ns",
            "--repeat",
            1,
            *words,
        )
        pairs.append((theirs, ours))
    return [f"start to table, {draws} draws", "apitrace", *summary(pairs, "s")]


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        rows = [waiting(folder, draws, end) for draws in (200, 2000) for end in ("finish", "frame")]
        if shutil.which("apitrace"):
            rows += [to_the_table(folder, draws) for draws in (200, 2000)]
    print(tabulate(rows, ["work", "against", "theirs", "rangeprof", "ratio (quartiles)"]))


if __name__ == "__main__":
    main()
