"""Each command's time and peak memory, at one size and at ten times that: `scale.py [WHAT ...]`.

The peak is that of the largest process. Nothing should grow more than tenfold.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tabulate import tabulate
from timing import RANGEPROF

PROGRAM = Path(__file__).with_name("large.py")
SIZES = {  # draws, ranges, MiB of textures and frames
    "draws": [(10_000, 10, 4, 4), (100_000, 10, 4, 4)],
    "ranges": [(1_000, 1_000, 4, 4), (10_000, 10_000, 4, 4)],
    "textures": [(100, 10, 204, 4), (100, 10, 2048, 4)],
    "frames": [(10, 10, 4, 2_000), (10, 10, 4, 20_000)],
}


def cost(*words: object) -> str:
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    process = subprocess.Popen(list(map(str, words)), stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    failure = f", exit {process.returncode}" * bool(process.returncode)
    return f"{time.perf_counter() - start:.1f} s, {usage.ru_maxrss / 1024:,.0f} MiB{failure}"


def costs(size: tuple[int, ...], folder: Path) -> dict[str, str]:
    program, capture, result = (PROGRAM, *size), folder / "a.rpcap", folder / "a.json"
    commands = {
        "capture": ("--frame", size[-1], "-o", capture, *program),
        "replay": (capture,),
        "profile": ("-o", result, capture),
        "report": ("-o", folder / "a.html", result),
        "check": (capture, capture),
        "live": program,
    }
    found = {name: cost(*RANGEPROF, name, *words) for name, words in commands.items()}
    return {"the program": cost(sys.executable, *program), **found}


def main(chosen: list[str]) -> None:
    rows = []
    for what in chosen or SIZES:
        for size in SIZES[what]:
            with TemporaryDirectory() as folder:
                amount = f"{size[list(SIZES).index(what)]:,} {what.replace('tex', 'MiB of tex')}"
                rows.append({"size": amount, **costs(size, Path(folder))})
    print(tabulate(rows, "keys"))


if __name__ == "__main__":
    main(sys.argv[1:])
