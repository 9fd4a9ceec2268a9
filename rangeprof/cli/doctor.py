"""`rangeprof doctor`."""

import json
from argparse import ArgumentParser, Namespace

from ..model.apis import APIS
from ..model.errors import CannotMeasureError
from ..report import doctor
from ..session.doctor import TIMEOUT_S, examine
from .console import say, write

USAGE = ""


def options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--api", help=f"only one of {', '.join(APIS)}, and exit 3 if it cannot be timed")
    add("--format", choices=("table", "json"), default="table", help="json suits a bug report")
    add(
        "--timeout",
        type=float,
        default=TIMEOUT_S,
        metavar="S",
        help="give up on a driver that hangs after this long (default: %(default)g)",
    )


def run(a: Namespace) -> int:
    found = examine(a.api, timeout=a.timeout)
    write(
        json.dumps(found.as_json(), indent=2) + "\n" if a.format == "json" else doctor.render(found)
    )
    for name, support in found.apis.items() if a.api is not None else ():
        for why in support.causes["timers"]:
            say(f"cannot time {APIS[name]}: {why}")
        if not support.has("timers"):
            return CannotMeasureError.exit_code
    return 0
