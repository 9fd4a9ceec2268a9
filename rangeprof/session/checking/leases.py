"""Taking turns on this host's GPUs, among all of a user's processes."""

import fcntl
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from tempfile import gettempdir
from typing import Any, NamedTuple

from ..replaying.worker import Worker

_POLL_S = 0.05


class Device(NamedTuple):
    number: int  # in EGL's list, as --device takes it
    renderer: str
    uuid: str | None


def devices(choice: str | None, timeout: float) -> list[Device]:
    """All, with software renderers last, or the one that is chosen. There is at least one."""
    with closing(Worker(timeout)) as worker:
        found: dict[int, dict[str, Any]] = worker.call(f"{__package__}.contending:devices", choice)
    order = sorted(found, key=lambda number: (found[number]["software"], number))
    return [Device(number, found[number]["renderer"], found[number]["uuid"]) for number in order]


@contextmanager
def lease(choices: Sequence[Device]) -> Iterator[Device]:
    """The first of these that is free, after a wait if need be. A process's end frees it."""
    with ExitStack() as stack:
        locks = []
        for device in choices:
            name = f"rangeprof-{os.getuid()}-{device.uuid or device.number}.lock"
            flags = os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW
            locks.append(os.open(os.path.join(gettempdir(), name), flags, 0o600))
            stack.callback(os.close, locks[-1])
        yield choices[_first_free(locks)]


def _first_free(locks: Sequence[int]) -> int:
    while True:
        for index, lock in enumerate(locks):
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return index
        time.sleep(_POLL_S)
