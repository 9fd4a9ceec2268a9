"""`rangeprof counters`."""

from argparse import ArgumentParser, Namespace

from ..report import listing
from ..session.listing import listed
from . import output

USAGE = "[PATTERN]"


def options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--api", default="opengl", help="only opengl so far")
    add("--chip", help="add an NVIDIA chip's own counters, such as AD102's")
    add("--format", choices=("table", "json"), default="table")
    add("pattern", nargs="?", metavar="PATTERN", help="text or a glob to look for")


def run(a: Namespace) -> int:
    entries = listed(a.api, a.chip, a.pattern)
    output.emit((listing.as_json if a.format == "json" else listing.as_table)(entries), None)
    return 0
