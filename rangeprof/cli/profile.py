"""`rangeprof profile`. It starts the program before it loads numpy or a report."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from ..model.apis import APIS
from ..model.choices import VIEWS
from ..model.counters import PRESETS
from ..model.errors import CannotMeasureError, InputError, Interrupted, cannot
from ..session import measure, request
from ..session.launching import target
from . import arguments, output
from .console import Console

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
    command.add_argument("--api", help="opengl, vulkan, opencl or cuda (default: what it uses)")
    command.add_argument(
        "--explain",
        action=BooleanOptionalAction,
        help="find out by experiment why each range is slow (default: with --format html)",
    )
    command.add_argument("--plan", action="store_true", help="print the passes, and run none")
    command.add_argument("--chip", help="with --plan: plan for this NVIDIA chip, such as AD102")
    arguments.device(command)
    output.options(command)
    arguments.frame(command)
    arguments.target(command, "a program and its arguments, or a capture")


def _plan(a: Namespace, asked: measure.Measurement, required: list[str]) -> int:
    from ..model.profile import shortfall
    from ..report import listing

    words = arguments.words(a)
    chosen = target.parse(words) if words else None
    output.check(a.output, words[0] if words else "")
    if asked.api not in (None, "opengl"):
        raise cannot("unsupported-feature", f"--plan for {APIS[asked.api]}")
    capture = chosen if isinstance(chosen, Path) else None
    device, planned = measure.plan(capture, asked, a.chip, a.timeout)
    render = listing.plan_as_json if output.chosen_format(a) == "json" else listing.plan_as_table
    output.emit(render(device, a.chip and a.chip.upper(), planned), a.output)
    if why := shortfall(planned.unavailable, required):
        raise CannotMeasureError(why)
    return 0


def run(a: Namespace) -> int:
    if (a.output or "").endswith(".rpcap"):
        raise InputError(f"{a.output} is a name for a capture, which `rangeprof capture` writes")
    asked, required = request.measurement(
        a.counters, a.by, a.repeat, a.device, a.api, bool(a.explain)
    )
    if output.chosen_format(a) == "html" and a.explain is None:
        asked = asked._replace(explain=True)
    choice = arguments.frame_choice(a)
    if a.plan:
        return _plan(a, asked, required)
    if a.chip:
        raise InputError("--chip goes with --plan; --device picks the GPU to measure on")
    chosen = target.parse(arguments.words(a))
    output.check(a.output, arguments.words(a)[0])
    with closing(Console()) as console:
        choice = replace(choice, output_to_stderr=a.output in (None, "/dev/stdout"))
        try:
            measured = measure.profile(chosen, choice, asked, console)
        except Interrupted as interrupt:
            output.deliver(interrupt.profile, a)
            raise
    output.deliver(measured, a)
    from .replay import judge

    judged = judge(measured.replay)
    if why := measured.shortfall(required):
        raise CannotMeasureError(why)
    return judged
