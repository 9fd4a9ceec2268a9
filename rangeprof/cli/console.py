"""Messages and progress, on stderr."""

import sys

from ..report.text import safe


def say(message: str) -> None:
    print(f"rangeprof: {safe(message)}", file=sys.stderr)


class Console:
    """The bar appears only on a terminal, and only once a run has taken a second."""

    say = staticmethod(say)

    def __init__(self) -> None:
        self.tick = self.close = lambda: None

    def begin(self, passes: int) -> None:
        if sys.stderr.isatty():
            from tqdm import tqdm

            bar = tqdm(total=passes, desc="replaying", unit="pass", delay=1, leave=False)
            self.tick, self.close = bar.update, bar.close  # type: ignore[assignment]
