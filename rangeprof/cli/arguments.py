"""The options that several commands share."""

from argparse import REMAINDER, ArgumentParser, Namespace

from ..model.choices import FRAME_ENDS, TIMEOUT_S
from ..session.launching.options import Options

PROGRAM = "script.py [ARGS] | -m module [ARGS] | -- program [ARGS] | FILE.trace"


def timeout(command: ArgumentParser) -> None:
    command.add_argument(
        "--timeout",
        type=float,
        default=TIMEOUT_S,
        metavar="S",
        help="give up after this long without a new frame or pass (default: %(default)g)",
    )


def device(command: ArgumentParser) -> None:
    command.add_argument(
        "--device",
        help="replay on this GPU: its number or part of its name (default: the original)",
    )


def frame(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--frame", type=int, metavar="N", help="counted from 1 (default: the first steady one)")
    add(
        "--frame-end", choices=FRAME_ENDS, help="what ends a frame (default: what the program does)"
    )
    add("--trigger", action="store_true", help="choose the frame by a key or SIGUSR1 as it runs")
    add("--wait", action="store_true", help="let the program finish, however long it takes")
    timeout(command)


def frame_choice(arguments: Namespace) -> Options:
    a = arguments
    return Options(a.frame, a.frame_end, a.wait, a.timeout, a.trigger)


def target(command: ArgumentParser, what: str) -> None:
    add = command.add_argument
    add("-m", dest="module", nargs=REMAINDER, help="run a module, with its arguments")
    add("target", nargs=REMAINDER, metavar="TARGET", help=f"{what}; options go before it")


def words(arguments: Namespace) -> list[str]:
    """The target as it was typed."""
    return [*([] if arguments.module is None else ["-m", *arguments.module]), *arguments.target]
