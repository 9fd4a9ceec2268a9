"""A view that updates at the foot of the terminal, while the program's own output scrolls above."""

import os
import sys

from ..model.profile import Profile
from ..model.timeline import Path
from ..report import live

_SAVE, _RESTORE = "\x1b7", "\x1b8"
_WHOLE_SCREEN = f"{_SAVE}\x1b[r{_RESTORE}\x1b[J"
_SPARED, _AROUND = 3, 10  # lines for the program, and those of a view that are no rows


class Panel:
    def __init__(self) -> None:
        self.visible = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._place = 0, 0  # the terminal's lines, and how many of them are ours

    @staticmethod
    def _size() -> tuple[int, int]:
        columns, lines = os.get_terminal_size(sys.stderr.fileno())
        return columns or 80, lines or 24

    @property
    def rows(self) -> int:
        return max(1, self._size()[1] - _SPARED - _AROUND) if self.visible else 0

    def show(self, glance: Profile, now: dict[Path, float] | None = None) -> None:
        columns, screen = self._size()
        room = max(1, screen - _SPARED)
        lines = live.glance(glance, min(columns, 160) - 1, room, now or {})[:room]
        out, height = "", min(room, max(len(lines), self._place[1]))
        if (screen, height) != self._place:
            # Scroll until there is room below the cursor, and keep later scrolling above that.
            out = _WHOLE_SCREEN + "\x1bD" * height + f"\x1b[{height}A"
            out += f"{_SAVE}\x1b[1;{screen - height}r{_RESTORE}"
            self._place = screen, height
        lines += [""] * (height - len(lines))
        painted = (
            f"\x1b[{at};1H\x1b[K{line}" for at, line in enumerate(lines, screen - height + 1)
        )
        self._write(f"{out}{_SAVE}\x1b[?7l{''.join(painted)}\x1b[?7h{_RESTORE}")  # unwrapped

    def close(self) -> None:
        if self._place[1]:
            self._write(_WHOLE_SCREEN)
        self._place = 0, 0

    @staticmethod
    def _write(text: str) -> None:
        sys.stderr.buffer.write(text.encode())  # in one piece, between the program's own writes
        sys.stderr.flush()
