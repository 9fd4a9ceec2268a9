"""`rangeprof report`."""

from argparse import ArgumentParser, Namespace

from ..model import result
from . import output

USAGE = "RESULT.json"


def options(command: ArgumentParser) -> None:
    output.options(command)
    command.add_argument("result", metavar="RESULT.json")


def run(a: Namespace) -> int:
    output.check(a.output, a.result)
    output.show(result.load(a.result), a)
    return 0
