"""How often `rangeprof check` raises a false alarm, and how often it catches what is planted.

Every check is a run of the command on captures of the deferred demo. The two unchanged sides are
captured separately, and the check does not know that they are alike.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import rangeprof

DEMO = Path(__file__).parents[1] / "demos" / "deferred.py"
Result = dict[str, Any]


def of(result: Result, name: str) -> Result:
    return dict(next(row for row in result["ranges"] if row["path"] == [name]))


def slowdown(result: Result) -> float:
    found = of(result, "lighting")["counters"]["gpu_time_ns"]
    return float(100 * found["change"] / found["baseline"])


def blames(name: str, counter: str, cause: str) -> Callable[[Result], bool]:
    """The check must fail on that counter of that pass, and name the cause."""

    def caught(result: Result) -> bool:
        row = of(result, name)
        named = any(cause in each["text"] for each in row["causes"])
        return named and row["counters"][counter]["verdict"] == "regressed"

    return caught


class Bench:
    def __init__(self, folder: Path, size: str, budget: str | None) -> None:
        self._folder, self._size = folder, size
        (folder / "pyproject.toml").write_text(f'tool.rangeprof.time = "{budget}"' * bool(budget))
        self._baseline = self.capture()

    def capture(self, *switches: str) -> Path:
        path = self._folder / f"{len(list(self._folder.iterdir()))}.rpcap"
        return rangeprof.capture([DEMO, "--size", self._size, "--frames", "3", *switches], path)

    def check(self, candidate: Path) -> Result:
        command = sys.executable, "-m", "rangeprof", "check", "--format", "json"
        start = time.perf_counter()
        run = subprocess.run(
            [*command, self._baseline, candidate], capture_output=True, cwd=self._folder, text=True
        )
        seconds = time.perf_counter() - start
        if not run.stdout:
            sys.exit(run.stderr)
        return {**json.loads(run.stdout), "seconds": seconds}

    def series(
        self,
        title: str,
        count: int,
        switches: str = "",
        caught: Callable[[Result], bool] | None = None,
    ) -> None:
        if not count:
            return
        candidate, results = self.capture(*switches.split()), []
        for _ in range(count):
            results.append(result := self.check(candidate))
            rows = (r for r in result["ranges"] if r["verdict"] != "within budget")
            others = ", ".join(f"{'/'.join(r['path']) or 'frame'} {r['verdict']}" for r in rows)
            lighting = f"lighting {slowdown(result):+.1f}%"
            print(f"  {result['seconds']:.1f} s, {result['pairs']} pairs, {lighting}; {others}")
        seconds = [result["seconds"] for result in results]
        line = f"{title}: {dict(Counter(result['verdict'] for result in results))}"
        line += f"; caught {sum(map(caught, results))} of {count}" if caught else ""
        line += f"; lighting {statistics.mean(map(slowdown, results)):+.1f}%"
        print(f"{line}; median {statistics.median(seconds):.1f} s, most {max(seconds):.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--size", default="960x540")
    add("--budget", help="for time, such as 1%% (default: the check's own)")
    add("--load", action="store_true", help="keep another process spinning")
    add("--unchanged", type=int, default=100, metavar="N", help="checks of that kind")
    add("--slower", type=int, default=20, metavar="N", help="likewise")
    add("--planted", type=int, default=5, metavar="N", help="likewise, for the draw and the map")
    add("--turns", type=int, default=33, help="wasted in the lighting shader; sets its slowdown")
    a = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    with TemporaryDirectory() as folder, ExitStack() as stack:
        if a.load:
            load = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(load.kill)
        bench = Bench(Path(folder), a.size, a.budget)
        bench.series("unchanged", a.unchanged)
        shader = blames("lighting", "gpu_time_ns", "the fragment shader of lighting changed")
        bench.series("slower lighting", a.slower, f"--slow-lighting {a.turns}", shader)
        draw = blames("shadow", "draws", "1 glDrawElementsInstanced added")
        bench.series("one more draw", a.planted, "--extra-draw", draw)
        target = blames("shadow", "samples_passed", "1024×1024 DEPTH24 to 2048×2048")
        bench.series("doubled shadow map", a.planted, "--shadow-size 2048", target)


if __name__ == "__main__":
    main()
