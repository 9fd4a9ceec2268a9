"""`rangeprof counters`."""

from argparse import ArgumentParser, Namespace

from ..engine.planning import OVER_TIME
from ..model.counters import PRESETS
from ..report import listing
from ..session.listing import listed
from . import output

USAGE = "[PATTERN]"


def options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--api", help="only those of opengl, gles, vulkan, opencl or cuda")
    add("--chip", help="add an NVIDIA chip's own counters, such as AD102's")
    add("--format", choices=("table", "json"), default="table")
    add("pattern", nargs="?", metavar="PATTERN", help="text or a glob to look for")


def run(a: Namespace) -> int:
    entries, chip = listed(a.api, a.chip, a.pattern)
    notes = [f"Presets: {', '.join(PRESETS)}."] * (not a.pattern)
    if followed := [entry.counter.name for entry in entries if entry.counter.name in OVER_TIME]:
        notes.append(f"Only for `rangeprof live` and `monitor`: {', '.join(followed)}.")
    if chip and any(entry.counter.source == "hardware" for entry in entries):
        notes.append(
            f"Hardware counters need an NVIDIA GPU, and are given for the chip {chip}. Several "
            "share their passes, as `rangeprof profile --plan` shows."
        )
    if chip and not (a.chip or a.pattern):
        notes.append(f"A PATTERN or --chip {chip} brings in NVIDIA's own counters.")
    as_json = a.format == "json"
    output.emit(
        listing.as_json(entries, chip) if as_json else listing.as_table(entries, notes), None
    )
    return 0
