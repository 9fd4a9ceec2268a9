"""What the two kinds of child process have in common."""

import platform
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from ..model.errors import cannot

ROOT = str(Path(__file__).parents[2])  # from which a child imports this very rangeprof


def require_platform() -> None:
    if (sys.platform, platform.machine(), platform.libc_ver()[0]) != ("linux", "x86_64", "glibc"):
        raise cannot("unsupported-platform", platform.platform())


def ending(status: int) -> str:
    if status < 0:
        return f"was killed by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}" if status else "ended"


def stop(process: "subprocess.Popen[bytes]", *steps: tuple[int, float]) -> None:
    """Send each signal and wait so many seconds, until the process has gone; then kill it."""
    try:
        for number, seconds in steps:
            process.send_signal(number)
            with suppress(subprocess.TimeoutExpired):
                process.wait(seconds)
    finally:
        process.kill()
        process.wait()
