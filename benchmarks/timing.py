"""What the benchmarks share."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
SMALL_DRAWS = ROOT / "benchmarks" / "small_draws.py"
RANGEPROF = sys.executable, "-m", "rangeprof"
Row = list[str]  # the work, the peer, and a `summary`
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode


def run(*words: object, **environment: str) -> str:
    command = list(map(str, words))
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True
    ).stdout


def seconds(*words: object, prints: bool = True, **environment: str) -> float:
    start = time.perf_counter()
    if not run(*words, **environment) and prints:
        sys.exit(f"{words} printed nothing")
    return time.perf_counter() - start


def summary(pairs: list[tuple[float, float]], unit: str) -> list[str]:
    """Of pairs of the peer's figure and ours: the median of each, and of their ratios."""
    ratios = [ours / theirs for theirs, ours in pairs]
    sides = [f"{statistics.median(side):.3g} {unit}" for side in zip(*pairs, strict=True)]
    if len(ratios) < 2:
        return [*sides, f"{ratios[0]:.3f}"]
    low, middle, high = statistics.quantiles(ratios, n=4, method="inclusive")
    return [*sides, f"{middle:.3f} ({low:.3f} to {high:.3f})"]
