"""`rangeprof profile`."""

from argparse import ArgumentParser, Namespace
from contextlib import closing
from dataclasses import replace

from ..model.choices import VIEWS
from ..model.counters import PRESETS
from ..model.errors import CannotMeasureError, InputError
from ..session import measure, request, target
from . import arguments, output
from .console import Console
from .replay import judge

USAGE = f"{arguments.PROGRAM} | FILE.rpcap"


def options(command: ArgumentParser) -> None:
    command.add_argument(
        "--counters",
        action="append",
        metavar="A,B",
        help=f"names from `rangeprof counters`, or the presets {', '.join(PRESETS)}",
    )
    command.add_argument("--by", choices=VIEWS, default="range", help="what gets a row")
    command.add_argument("--repeat", type=int, metavar="N", help="samples of each varying counter")
    arguments.device(command)
    output.options(command)
    arguments.frame(command)
    arguments.target(command, "a program and its arguments, or a capture")


def run(a: Namespace) -> int:
    if (a.output or "").endswith(".rpcap"):
        raise InputError(f"{a.output} is a name for a capture, which `rangeprof capture` writes")
    asked, required = request.measurement(a.counters, a.by, a.repeat, a.device)
    choice = arguments.frame_choice(a)
    chosen = target.parse(arguments.words(a))
    output.check(a.output, arguments.words(a)[0])
    with closing(Console()) as console:
        choice = replace(choice, output_to_stderr=a.output in (None, "/dev/stdout"))
        measured = measure.profile(chosen, choice, asked, console)
    output.show(measured, a)
    judged = judge(measured.replay)
    if why := measured.shortfall(required):
        raise CannotMeasureError(why)
    return judged
