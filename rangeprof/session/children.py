"""What the kinds of child process have in common."""

import os
import platform
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import cache
from importlib import import_module
from pathlib import Path

from ..model.errors import cannot

ROOT = str(Path(__file__).parents[2])  # from which a child imports this very rangeprof
_START = (
    "import sys; sys.path[:] = [sys.argv[1], *filter(None, sys.path)]; "
    "from pkgutil import resolve_name; resolve_name(sys.argv[2])(*sys.argv[3:])"
)
_SET_PARENT_DEATH_SIGNAL = 1
_KILLED_S = 5.0  # a process that is stuck in a driver outlasts even SIGKILL


def require_platform() -> None:
    if (sys.platform, platform.machine(), platform.libc_ver()[0]) != ("linux", "x86_64", "glibc"):
        raise cannot("unsupported-platform", platform.platform())


def python(
    function: str, *args: object, pass_fds: Sequence[int] = (), **variables: str
) -> "subprocess.Popen[bytes]":
    """Call our own "module:function" with the arguments as text, out of the reach of Ctrl-C."""
    return subprocess.Popen(
        [sys.executable, "-c", _START, ROOT, function, *map(str, args)],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"} | variables,
        pass_fds=pass_fds,
        stdin=subprocess.DEVNULL,
        stdout=2,
        start_new_session=True,
    )


def die_with_parent() -> None:
    """In a child, which might otherwise hang on with the GPU after its parent has been killed."""
    import ctypes

    ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)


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
        with suppress(subprocess.TimeoutExpired):
            process.wait(_KILLED_S)


@cache
def load_meanwhile() -> None:
    """What a result takes, while a child starts. With numpy, that takes about as long."""
    for module in "engine.assembly", "engine.merging", "model.result", "report.table":
        import_module(f"..{module}", __package__)


def end_descendants(pid: int, later: ExitStack, number: int = signal.SIGTERM) -> None:
    """Note the processes that this one has running, and have them signalled `later`."""

    def end(handle: int) -> None:
        with suppress(ProcessLookupError):
            signal.pidfd_send_signal(handle, number)
        os.close(handle)

    with suppress(OSError):  # any of them may end meanwhile
        for listing in Path("/proc", str(pid), "task").glob("*/children"):
            for child in map(int, listing.read_text().split()):
                later.callback(end, os.pidfd_open(child))
                end_descendants(child, later, number)
