"""The commands and their options."""

from argparse import REMAINDER, ArgumentParser

from .. import __version__
from ..model.choices import FRAME_ENDS, TIMEOUT_S, VIEWS
from ..model.counters import PRESETS

FORMATS = "table", "json", "csv"
_EXITS = "exit codes: 0 done, 2 bad usage or input, 3 cannot measure, 4 inconclusive"


def _output(command: ArgumentParser) -> None:
    command.add_argument("--format", choices=FORMATS, help="default: by FILE's ending, else table")
    command.add_argument("-o", "--output", metavar="FILE", help="write here, not to stdout")


def _timeout(command: ArgumentParser) -> None:
    command.add_argument(
        "--timeout",
        type=float,
        default=TIMEOUT_S,
        metavar="S",
        help="give up after this long without a new frame or pass (default: %(default)g)",
    )


def _device(command: ArgumentParser) -> None:
    command.add_argument(
        "--device",
        help="replay on this GPU: its number or part of its name (default: the original)",
    )


def _target(command: ArgumentParser, what: str) -> None:
    add = command.add_argument
    add("--frame", type=int, metavar="N", help="counted from 1 (default: the first steady one)")
    add(
        "--frame-end", choices=FRAME_ENDS, help="what ends a frame (default: what the program does)"
    )
    add("--wait", action="store_true", help="let the program finish, however long it takes")
    _timeout(command)
    add("-m", dest="module", nargs=REMAINDER, help="run a module, with its arguments")
    add("target", nargs=REMAINDER, metavar="TARGET", help=f"{what}; options go before it")


def parser() -> ArgumentParser:
    top = ArgumentParser(
        prog="rangeprof",
        description="Times and hardware counters for each range of an OpenGL frame.",
        epilog=_EXITS,
    )
    top.add_argument("--version", action="version", version=f"rangeprof {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, usage: str) -> ArgumentParser:
        usage = f"rangeprof {name} [options] {usage}"
        return commands.add_parser(
            name, help=purpose, description=purpose, usage=usage, epilog=_EXITS
        )

    program = "script.py [ARGS] | -m module [ARGS]"
    profile = command("profile", "measure each range of one frame", f"{program} | FILE.rpcap")
    profile.add_argument(
        "--counters",
        action="append",
        metavar="A,B",
        help=f"names from `rangeprof counters`, or the presets {', '.join(PRESETS)}",
    )
    profile.add_argument("--by", choices=VIEWS, default="range", help="what gets a row")
    profile.add_argument("--repeat", type=int, metavar="N", help="samples of each varying counter")
    _device(profile)
    _output(profile)
    _target(profile, "a script and its arguments, or a capture")

    capture = command("capture", "save one frame to a file", f"-o FILE.rpcap {program}")
    capture.add_argument("-o", "--output", metavar="FILE.rpcap", required=True, help="the capture")
    _target(capture, "a script and its arguments")

    replay = command("replay", "check that a capture replays as the original ran", "FILE.rpcap")
    replay.add_argument("--image", metavar="FILE.png", help="save the last colour target drawn to")
    _device(replay)
    _timeout(replay)
    replay.add_argument("capture", metavar="FILE.rpcap")

    report = command("report", "show a saved result", "RESULT.json")
    _output(report)
    report.add_argument("result", metavar="RESULT.json")

    counters = command("counters", "list the counters that can be asked for", "[PATTERN]")
    counters.add_argument("--api", default="opengl", help="only opengl so far")
    counters.add_argument("--chip", help="add an NVIDIA chip's own counters, such as AD102's")
    counters.add_argument("--format", choices=FORMATS[:2], default="table")
    counters.add_argument(
        "pattern", nargs="?", metavar="PATTERN", help="text or a glob to look for"
    )
    return top
