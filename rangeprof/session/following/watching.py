"""What `live` and `monitor` share: runs that go on until they are told to stop."""

import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Event

from ...model.errors import InputError

_MOST_SECONDS = 10**8


def check_seconds(what: str, value: float | None, least: float = 0.001) -> None:
    if value is not None and not least <= value <= _MOST_SECONDS:
        raise InputError(
            f"{what} must be from {least:g} to {_MOST_SECONDS:,} seconds, not {value!r}"
        )


@contextmanager
def stop_requests() -> Iterator[Event]:
    """Ctrl-C or SIGTERM ends the run with its result, so neither may break in at any line."""
    asked = Event()
    with ExitStack() as restore:
        for number in signal.SIGINT, signal.SIGTERM:
            restore.callback(signal.signal, number, signal.signal(number, lambda *_: asked.set()))
        yield asked


class Every:
    def __init__(self, seconds: float) -> None:
        self._period, self._next = seconds, time.monotonic()

    @property
    def left(self) -> float:
        return max(0.0, self._next - time.monotonic())

    def is_due(self) -> bool:
        """True once in each period."""
        if self.left:
            return False
        self._next = max(self._next + self._period, time.monotonic())
        return True
