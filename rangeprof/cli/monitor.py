"""`rangeprof monitor`."""

import shutil
from argparse import REMAINDER, ArgumentParser, Namespace
from contextlib import closing

from ..model.errors import CannotMeasureError, InputError, cannot
from ..model.profile import shortfall
from ..session.children import ending
from ..session.following.monitor import INTERVAL_S, Settings, monitor
from . import output
from .panel import Panel

USAGE = "[-- COMMAND]"


def options(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "--counters",
        action="append",
        metavar="A,B",
        help="such as gpu_idle, or hardware counters that fit one pass",
    )
    add(
        "--interval",
        type=float,
        default=INTERVAL_S,
        metavar="S",
        help="between samples (default: %(default)g)",
    )
    add("--duration", type=float, metavar="S", help="stop after S seconds")
    add("--device", help="an NVIDIA GPU's number or part of its name (default: the first)")
    output.options(command)
    add(
        "words",
        nargs=REMAINDER,
        metavar="COMMAND",
        help="sample while it runs (default: until Ctrl-C)",
    )


def run(a: Namespace) -> int:
    shared = a.output in (None, "/dev/stdout")
    settings = Settings(a.counters or [], a.interval, a.duration, a.device, shared)
    command = a.words[a.words[:1] == ["--"] :]
    if command and not shutil.which(command[0]):
        raise InputError(f"the command {command[0]} was not found, or is not executable")
    output.check(a.output, command[0] if command else "")
    output.chosen_format(a)
    with closing(Panel()) as panel:
        measured, status = monitor(command, settings, panel.show if panel.visible else None)
    output.deliver(measured, a)
    if status:
        raise cannot("command-failed", ending(status))
    assert measured.timeline
    names = [track.name for track in measured.timeline.tracks]
    why = shortfall(measured.unavailable, names)
    if why and (a.counters or all(name in measured.unavailable for name in names)):
        raise CannotMeasureError(why)
    return 0
