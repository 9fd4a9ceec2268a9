"""The terminal: messages and progress go to stderr, and results to stdout."""

import sys
from typing import Any

from ..report.text import safe

_BAR_AFTER_S = 1


def say(message: str) -> None:
    print(f"rangeprof: {safe(message)}", file=sys.stderr)


def write(text: str) -> None:
    """To stdout, as UTF-8 whatever the locale."""
    sys.stdout.buffer.write(text.encode())
    sys.stdout.flush()


class Console:
    """The bar appears only on a terminal, and only once a run has taken a while."""

    say = staticmethod(say)

    def __init__(self) -> None:
        self._bar: Any = None

    def begin(self, passes: int) -> None:
        self.close()
        if sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(
                total=passes, desc="replaying", unit="pass", delay=_BAR_AFTER_S, leave=False
            )

    def tick(self) -> None:
        if self._bar is not None:
            self._bar.update()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
