"""Choosing the frame from outside while the program runs: by a signal, Enter or F12."""

import ctypes as ct
import os
import select
import signal
import sys
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

_F12 = 0xFFC9


class _Keyboard:
    """The X server's, whichever window has the focus. Raises OSError if there is none."""

    def __init__(self) -> None:
        self._x = ct.CDLL("libX11.so.6")
        self._x.XOpenDisplay.restype = ct.c_void_p
        self._display = ct.c_void_p(self._x.XOpenDisplay(None))
        if not self._display:
            raise OSError("no display")
        self._code = self._x.XKeysymToKeycode(self._display, ct.c_ulong(_F12)) & 0xFF

    def pressed(self) -> bool:
        keys = (ct.c_uint8 * 32)()
        self._x.XQueryKeymap(self._display, keys)
        return bool(keys[self._code // 8] >> self._code % 8 & 1)

    def close(self) -> None:
        self._x.XCloseDisplay(self._display)


class Trigger:
    """It tells the recorder by making a file."""

    def __init__(self, file: Path, held: ExitStack) -> None:
        self._file, self._keyboard = file, None
        self._terminal = bool(sys.stdin and sys.stdin.isatty())
        self.ways = ["call rangeprof.trigger()", *["press Enter here"] * self._terminal]
        with suppress(OSError):
            self._keyboard = _Keyboard()
            held.callback(self._keyboard.close)
            self.ways.append("press F12")
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGUSR1, lambda *_: file.touch())
            held.callback(signal.signal, signal.SIGUSR1, before)
            self.ways.append(f"run `kill -USR1 {os.getpid()}`")

    def poll(self) -> None:
        if self._file.exists():
            return
        typed = self._terminal and select.select([sys.stdin], [], [], 0)[0] and os.read(0, 4096)
        if typed or (self._keyboard and self._keyboard.pressed()):
            self._file.touch()
