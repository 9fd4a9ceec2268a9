"""Where a result goes, and in which format."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from ..model.errors import InputError
from ..model.files import replacing
from .console import say

if TYPE_CHECKING:
    from ..model.profile import Profile

# Modules of `report` with `render(profile)`.
_REPORTS = {
    "table": "table",
    "csv": "spreadsheet",
    "markdown": "markdown",
    "html": "page",
    "perfetto": "perfetto",
}
FORMATS = "json", *_REPORTS
_ENDINGS = {"md": "markdown", "htm": "html", "pftrace": "perfetto", "perfetto-trace": "perfetto"}


def options(command: ArgumentParser, formats: Sequence[str] = FORMATS) -> None:
    command.add_argument("--format", choices=formats, help="default: by FILE's ending, else table")
    command.add_argument("-o", "--output", metavar="FILE", help="write here, not to stdout")


def chosen_format(arguments: Namespace, formats: Sequence[str] = FORMATS) -> str:
    """Call it before the run, which a refusal would waste."""
    ending = Path(arguments.output or "").suffix.lower()[1:]
    named = _ENDINGS.get(ending, ending)
    form: str = arguments.format or (named if named in formats else "table")
    if form in ("html", "perfetto") and arguments.output is None and sys.stdout.isatty():
        raise InputError(f"--format {form} is not for a terminal; give -o FILE")
    return form


def check(output: str | None, source: str) -> None:
    """Before the run, so that none is wasted and no input is overwritten."""
    if output is None:
        return
    path = Path(output)
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(
            f"cannot write {output}: {'it is a' if path.is_dir() else 'no such'} folder"
        )
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"cannot write {output}: no permission")
    if path.suffix == ".py" or (path.exists() and os.path.exists(source) and path.samefile(source)):
        raise InputError(f"writing to {output} would overwrite the input or a script")


def emit(content: str | bytes, output: str | None) -> None:
    data = content.encode() if isinstance(content, str) else content
    if output is None:
        sys.stdout.buffer.write(data)
        sys.stdout.flush()
    else:
        with replacing(output) as file:
            file.write(data)


def show(shown: Profile, arguments: Namespace) -> None:
    from ..model import result
    from ..report import summary, verdicts

    form = chosen_format(arguments)
    if form == "json":
        content = result.dumps(shown)
    else:
        reports = _REPORTS | {"csv": "live_csv"} if shown.replay.get("live") else _REPORTS
        content = import_module(f"...report.{reports[form]}", __name__).render(shown)
    emit(content + verdicts.render(shown) if form == "table" else content, arguments.output)
    for line in summary.footnotes(shown) if form == "csv" or arguments.output else ():
        say(line)


def deliver(measured: Profile, arguments: Namespace) -> None:
    """Show a result that exists nowhere else, so a full disk must not cost it."""
    from ..model import result

    try:
        show(measured, arguments)
    except OSError:
        if arguments.output:
            say(f"Cannot write {arguments.output}, so the result goes to stdout.")
            emit(result.dumps(measured), None)
        raise
