"""The errors that users are meant to see, with their exit codes."""

from __future__ import annotations

TYPE_CHECKING = False  # `import rangeprof` loads this module, and must stay quick
if TYPE_CHECKING:
    from .profile import Profile
    from .reasons import Reason


class RangeprofError(Exception):
    exit_code: int


class InputError(RangeprofError):
    """Bad usage, or a file that cannot be read."""

    exit_code = 2


class CannotMeasureError(RangeprofError):
    """The machine or the program rules the measurement out."""

    exit_code = 3

    def __init__(self, why: Reason) -> None:
        super().__init__(why)
        self.reason = why


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with the passes that were finished before it."""

    def __init__(self, profile: Profile) -> None:
        super().__init__()
        self.profile = profile


def cannot(code: str, detail: object = "") -> CannotMeasureError:
    from .reasons import reason

    return CannotMeasureError(reason(code, detail))


def located(error: BaseException) -> str:
    """An unforeseen exception in one line, with enough of its origin for a bug report."""
    from os.path import basename
    from traceback import extract_tb

    frames = extract_tb(error.__traceback__)[:-4:-1]
    return f"{error!r} at " + " < ".join(f"{basename(f.filename)}:{f.lineno}" for f in frames)
