"""`rangeprof capture`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..report import summary
from ..session import measure
from ..session.launching import target
from . import arguments, output
from .console import say

USAGE = f"-o FILE.rpcap {arguments.PROGRAM}"


def options(command: ArgumentParser) -> None:
    command.add_argument("-o", "--output", metavar="FILE.rpcap", required=True, help="the capture")
    arguments.frame(command)
    arguments.target(command, "a program and its arguments")


def run(a: Namespace) -> int:
    choice = arguments.frame_choice(a)
    chosen = target.parse(arguments.words(a))
    output.check(a.output, arguments.words(a)[0])
    frame = measure.capture(chosen, Path(a.output), choice, say)
    say(f"Saved {summary.frame_line(frame)}, to {a.output}.")
    return 0
