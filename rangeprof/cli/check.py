"""`rangeprof check`."""

from argparse import ArgumentParser, Namespace
from contextlib import closing
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from ..model.choices import TIME_LIMIT_S
from ..model.errors import InputError
from ..session.launching.options import Options
from ..session.replaying.reserve import Reserve
from . import arguments
from .console import Console, say

USAGE = "BASELINE CANDIDATE"
_REPORTS = {
    "table": "table",
    "json": "document",
    "markdown": "markdown",
    "junit": "junit",
    "html": "page",
}
_ENDINGS = {".json": "json", ".md": "markdown", ".xml": "junit", ".html": "html"}
_SIDE = 'a capture, a saved result, a script, or in quotes a command such as "game.py --level 2"'


def options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--budgets", metavar="FILE.toml", help="default: [tool.rangeprof] in pyproject.toml")
    add("--counters", action="append", metavar="A,B", help="compare only these")
    add(
        "--time-limit",
        type=float,
        default=TIME_LIMIT_S,
        metavar="S",
        help="after this long, call what is still in doubt inconclusive (default: %(default)g)",
    )
    add("--format", choices=_REPORTS, help="default: by FILE's ending, else table")
    add("-o", "--output", action="append", metavar="FILE", help="write here; it can be repeated")
    add("--api", help="opengl, vulkan, opencl or cuda (default: what the programs use)")
    arguments.device(command)
    arguments.frame(command)
    add("baseline", metavar="BASELINE", help=_SIDE)
    add("candidate", metavar="CANDIDATE", help="likewise")


def run(a: Namespace) -> int:
    choice = replace(arguments.frame_choice(a), output_to_stderr=True)
    with closing(Reserve(choice.timeout)) as reserve:
        if not any(side.lower().endswith(".json") for side in (a.baseline, a.candidate)):
            reserve.fill()
        return _run(a, choice, reserve)


def _run(a: Namespace, choice: Options, reserve: Reserve) -> int:
    # Loading these takes as long as the reserve does to start, so the two overlap.
    from ..report.check import wording
    from ..session.checking import check, sides
    from ..session.checking.terms import terms_of
    from . import output

    if a.format and len(a.output or ()) > 1:
        raise InputError("with several -o, leave --format out: the endings choose it")
    for file in a.output or ():
        for source in sides.file_of(a.baseline), sides.file_of(a.candidate), a.budgets or "":
            output.check(file, source)
    terms = terms_of(a.budgets, a.counters, choice, a.device, a.api, a.time_limit)
    with closing(Console()) as console:
        result = check.compare(a.baseline, a.candidate, terms, console, reserve)
    for file in a.output or [None]:
        form = a.format or _ENDINGS.get(Path(file or "").suffix.lower(), "table")
        report = import_module(f"...report.check.{_REPORTS[form]}", __name__)
        output.emit(report.render(result), file)
    if a.output or a.format not in (None, "table"):
        for line in *wording.footnotes(result), wording.conclusion(result):
            say(line)
    return result.exit_code
