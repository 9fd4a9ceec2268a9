"""`rangeprof live`."""

from argparse import ArgumentParser, Namespace
from contextlib import closing

from ..model.choices import FRAME_ENDS, VIEWS
from ..model.errors import CannotMeasureError, InputError
from ..session.following.live import Settings, live
from ..session.following.sampling import expanded
from ..session.launching import target
from . import arguments, output
from .console import say
from .panel import Panel

USAGE = arguments.PROGRAM


def options(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "--frames",
        type=int,
        metavar="N",
        help="stop after N frames (default: at its end or Ctrl-C)",
    )
    add("--duration", type=float, metavar="S", help="stop S seconds after the first draw")
    add("--skip", type=int, default=0, metavar="N", help="leave out the first N frames")
    add("--by", choices=VIEWS, default="range", help="what gets a row")
    add("--counters", action="append", metavar="A,B", help="to sample as well, such as gpu_idle")
    output.options(command)
    add(
        "--frame-end", choices=FRAME_ENDS, help="what ends a frame (default: what the program does)"
    )
    add("--wait", action="store_true", help="let the program finish after --frames")
    arguments.timeout(command)
    arguments.target(command, "a program and its arguments")


def run(a: Namespace) -> int:
    shared = a.output in (None, "/dev/stdout")
    chosen = a.frames, a.skip, a.duration, a.by, a.frame_end, a.counters or [], a.wait, a.timeout
    settings, words = Settings(*chosen, output_to_stderr=shared), arguments.words(a)
    program = target.parse(words)
    if not isinstance(program, target.Program):
        raise InputError(f"{program} is one captured frame; `rangeprof profile` measures it")
    output.check(a.output, words[0])
    output.chosen_format(a)
    with closing(Panel()) as panel:
        measured = live(program, settings, panel, say)
    output.deliver(measured, a)
    if a.counters and (why := measured.shortfall(expanded(a.counters))):
        raise CannotMeasureError(why)
    return 0
