"""What each command does. Each returns its exit code."""

import os
import sys
from argparse import Namespace
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..model import result
from ..model.errors import CannotMeasureError, InputError
from ..model.files import replacing
from ..model.profile import Profile, mismatch
from ..report import summary
from ..session import measure, request, target
from .arguments import FORMATS
from .console import Console, say

_INCONCLUSIVE = 4


def _words(arguments: Namespace) -> list[str]:
    return [*([] if arguments.module is None else ["-m", *arguments.module]), *arguments.target]


def _check_output(output: str | None, source: str) -> None:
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


def _emit(text: str, output: str | None) -> None:
    if output is None:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.flush()
    else:
        with replacing(output) as file:
            file.write(text.encode())


def _show(shown: Profile, arguments: Namespace) -> None:
    ending = Path(arguments.output or "").suffix.lower()[1:]
    form = arguments.format or (ending if ending in FORMATS else "table")
    if form == "json":
        text = result.dumps(shown)
    elif form == "csv":
        from ..report import spreadsheet

        text = spreadsheet.render(shown)
    else:
        from ..report import table

        text = table.render(shown)
    _emit(text, arguments.output)
    for line in summary.footnotes(shown) if form == "csv" or arguments.output else ():
        say(line)


def _judge(replayed: dict[str, Any]) -> int:
    """Another driver may round otherwise, so a mismatch counts only on the original's device."""
    why = mismatch(replayed)
    if why is None or replayed["captured_on"]:
        return 0
    say(str(why))
    return CannotMeasureError.exit_code if replayed["repeatable"] else _INCONCLUSIVE


def profile(arguments: Namespace) -> int:
    a = arguments
    if (a.output or "").endswith(".rpcap"):
        raise InputError(f"{a.output} is a name for a capture, which `rangeprof capture` writes")
    asked, required = request.measurement(a.counters, a.by, a.repeat, a.device)
    options = request.options(a.frame, a.frame_end, a.wait, a.timeout)
    chosen = target.parse(_words(a))
    _check_output(a.output, _words(a)[0])
    with closing(Console()) as console:
        options = replace(options, output_to_stderr=a.output in (None, "/dev/stdout"))
        measured = measure.profile(chosen, options, asked, console)
    _show(measured, a)
    judged = _judge(measured.replay)
    if why := measured.shortfall(required):
        raise CannotMeasureError(why)
    return judged


def capture(arguments: Namespace) -> int:
    a = arguments
    options = request.options(a.frame, a.frame_end, a.wait, a.timeout)
    chosen = target.parse(_words(a))
    _check_output(a.output, _words(a)[0])
    frame = measure.capture(chosen, Path(a.output), options, say)
    say(f"Saved {summary.frame_line(frame)}, to {a.output}.")
    return 0


def replay(arguments: Namespace) -> int:
    a = arguments
    timeout = request.options(None, None, False, a.timeout).timeout
    _check_output(a.image, a.capture)
    opened, verdict, pixels = measure.replay(
        Path(a.capture), a.device, timeout, picture=bool(a.image)
    )
    if a.image:
        from PIL import Image

        with replacing(a.image) as file:
            Image.fromarray(pixels).save(file, "PNG")
    _emit("\n".join(summary.heading(opened.device, opened.frame, verdict)) + "\n", None)
    return _judge(verdict)


def report(arguments: Namespace) -> int:
    _check_output(arguments.output, arguments.result)
    _show(result.load(arguments.result), arguments)
    return 0


def counters(arguments: Namespace) -> int:
    from ..report import listing
    from ..session.listing import listed

    entries = listed(arguments.api, arguments.chip, arguments.pattern)
    _emit((listing.as_json if arguments.format == "json" else listing.as_table)(entries), None)
    return 0
