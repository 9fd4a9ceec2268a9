"""`rangeprof replay`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from ..model.errors import CannotMeasureError
from ..model.files import replacing
from ..model.profile import mismatch
from ..report import summary
from ..session import measure
from ..session.launching.options import Options
from . import arguments, output
from .console import say

USAGE = "FILE.rpcap"
_INCONCLUSIVE = 4


def options(command: ArgumentParser) -> None:
    command.add_argument("--image", metavar="FILE.png", help="save the last colour target drawn to")
    arguments.device(command)
    arguments.timeout(command)
    command.add_argument("capture", metavar="FILE.rpcap")


def judge(replayed: dict[str, Any]) -> int:
    """Another driver may round otherwise, so a mismatch counts only on the original's device."""
    why = mismatch(replayed)
    if why is None or replayed["captured_on"]:
        return 0
    say(str(why))
    return CannotMeasureError.exit_code if replayed["repeatable"] else _INCONCLUSIVE


def run(a: Namespace) -> int:
    timeout = Options(timeout=a.timeout).timeout
    output.check(a.image, a.capture)
    opened, verdict, pixels = measure.replay(
        Path(a.capture), a.device, timeout, picture=bool(a.image)
    )
    if a.image:
        from PIL import Image

        with replacing(a.image) as file:
            Image.fromarray(pixels).save(file, "PNG")
    output.emit("\n".join(summary.heading(opened.device, opened.frame, verdict)) + "\n", None)
    return judge(verdict)
