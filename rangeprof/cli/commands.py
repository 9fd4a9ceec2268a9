"""The commands. Each is a module with `USAGE`, `options(parser)` and `run(arguments)`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from importlib import import_module

from .. import __version__

COMMANDS = {
    "profile": "measure each range of one frame",
    "capture": "save one frame to a file",
    "replay": "check that a capture replays as the original ran",
    "live": "time each range while the program runs",
    "check": "look for regressions between two versions",
    "report": "show a saved result",
    "counters": "list the counters that can be asked for",
    "doctor": "say what this machine can profile, and why not",
    "monitor": "follow the GPU's counters over time",
}
_EXITS = "exit codes: 0 done, 1 regression, 2 bad usage or input, 3 cannot measure, 4 inconclusive"


def parse(words: Sequence[str]) -> Namespace:
    """Only the chosen command's module is loaded, which keeps --help quick."""
    top = ArgumentParser(
        prog="rangeprof",
        description="Times and hardware counters for each range of a GPU program.",
        epilog=_EXITS,
    )
    top.add_argument("--version", action="version", version=f"rangeprof {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose, epilog=_EXITS)
        if name in words[:1]:
            module = import_module(f"{__package__}.{name}")
            command.usage = f"rangeprof {name} [options] {module.USAGE}"
            command.set_defaults(run=module.run)
            module.options(command)
    return top.parse_args(words)
