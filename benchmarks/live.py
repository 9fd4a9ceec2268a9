"""What live timing costs: a range against moderngl's query, and the demo against itself bare."""

import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE, Popen

from timing import RANGEPROF, Row, run, summary

PROGRAM = str(Path(__file__).with_name("live_programs.py"))
LIVE = *RANGEPROF, "live", "-o", "/dev/null"
STARTS, TURNS = 5, 12


def per_range() -> list[list[str]]:
    rows = []
    ways = {
        "live": (*LIVE, PROGRAM, "ranges"),
        "session": (sys.executable, PROGRAM, "ranges", "on"),
    }
    for way, words in ways.items():
        costs = [json.loads(run(*words)) for _ in range(STARTS)]
        for kind, title in ("range", "one after another"), ("apart", "with work between"):
            pairs = [(each["query"], each[kind]) for each in costs]
            rows.append([f"{way}: a range, {title}", "ctx.query", *summary(pairs, "µs")])
    return rows


def latest() -> list[str]:
    pairs = [tuple(json.loads(run(sys.executable, PROGRAM, "latest"))) for _ in range(STARTS)]
    return ["session: a frame of 10 ranges, with `latest`", "ctx.query", *summary(pairs, "µs")]


def _turn(process: "Popen[bytes]") -> float:
    assert process.stdin and process.stdout
    process.stdin.write(b"\n")
    return float(process.stdout.readline())


def demo() -> list[str]:
    """Both run at once and take turns, so that they meet the same machine."""
    pairs = []
    for _ in range(3 * STARTS):  # a process can be 1% faster than its like for all its life
        with ExitStack() as running:
            bare, live = (
                running.enter_context(
                    Popen([*head, PROGRAM, "deferred"], bufsize=0, stdin=PIPE, stdout=PIPE)
                )
                for head in ([sys.executable], LIVE)
            )
            pairs += [(_turn(bare), _turn(live)) for _ in range(TURNS + 2)][2:]
    return ["live: a frame of the deferred demo", "bare", *summary(pairs, "ms")]


def rows(folder: Path) -> Iterator[Row]:
    yield from per_range()
    yield latest()
    yield demo()
