"""`rangeprof.profile` and `rangeprof.capture`."""

import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

from ..model.choices import TIMEOUT_S
from ..model.errors import CannotMeasureError
from ..model.profile import Profile, mismatch
from . import measure, request
from .launching.options import Options
from .launching.target import Word, parse


class Quiet:
    def say(self, message: str) -> None:
        print(f"rangeprof: {message}", file=sys.stderr)

    def begin(self, passes: int) -> None:
        pass

    def tick(self) -> None:
        pass


def profile(
    target: Word | Sequence[Word],
    *,
    frame: int | None = None,
    counters: str | Sequence[str] | None = None,
    by: str = "range",
    repeat: int | None = None,
    device: str | int | None = None,
    api: str | None = None,
    explain: bool = False,
    frame_end: str | None = None,
    trigger: bool = False,
    wait: bool = False,
    timeout: float = TIMEOUT_S,
) -> Profile:
    """Profile one frame, as `rangeprof profile` does.

    `target` is a script or a capture, or the words of a command line: `["game.py", "--level", "2"]`
    or `["-m", "game"]`. It raises InputError or CannotMeasureError, the latter also if a counter
    that was named is unavailable. It warns if the replay's output differs from the original's.
    After Ctrl-C, the KeyboardInterrupt has what was finished as its `profile`, if anything was.
    """
    asked, required = request.measurement(counters, by, repeat, device, api, explain)
    options = Options(frame, frame_end, wait, timeout, trigger=trigger)
    result = measure.profile(parse(target), options, asked, Quiet())
    if why := result.shortfall(required):
        raise CannotMeasureError(why)
    if why := mismatch(result.replay):
        warnings.warn(str(why), RuntimeWarning, stacklevel=2)
    return result


def capture(
    target: Word | Sequence[Word],
    output: Word,
    *,
    frame: int | None = None,
    frame_end: str | None = None,
    trigger: bool = False,
    wait: bool = False,
    timeout: float = TIMEOUT_S,
) -> Path:
    """Save one frame of a program to `output`, as `rangeprof capture` does, and return the path."""
    options = Options(frame, frame_end, wait, timeout, trigger=trigger)
    measure.capture(parse(target), Path(output), options, Quiet().say)
    return Path(output)
