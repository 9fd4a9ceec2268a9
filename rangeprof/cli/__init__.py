"""The command line, and the one place where errors become messages and exit codes."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence

from ..model.errors import CannotMeasureError, InputError, RangeprofError, located
from .commands import parse
from .console import say


def main(argv: Sequence[str] | None = None) -> int:
    atexit.register(gc.freeze)  # the last collections would take 20 ms, and free nothing of use
    for number in signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM):
        if signal.getsignal(number) is not signal.SIG_IGN:  # as it is under nohup
            signal.signal(number, lambda number, _: sys.exit(128 + number))  # and clean up
    try:
        arguments = parse(sys.argv[1:] if argv is None else argv)
        return int(arguments.run(arguments))
    except RangeprofError as error:
        say(str(error))
        return error.exit_code
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + getattr(signal, "SIGPIPE", 13)
    except OSError as error:
        say(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return InputError.exit_code
    except KeyboardInterrupt:
        say("interrupted")
        return 128 + signal.SIGINT
    except Exception as error:  # Python's own exit code for this, 1, would mean a regression
        say(f"internal error, please report it: {located(error)}")
        return CannotMeasureError.exit_code
