"""The program's own line to the sampler's process: a named pipe in each direction.

It is used twice for each command, so it does not go through rangeprof's main process.
"""

import json
import os
from collections.abc import Callable
from select import PIPE_BUF

_ASKED, _ANSWERED = "asked", "answered"


class Caller:
    """The program's end. Once the sampler has failed or gone, every answer is no."""

    def __init__(self, folder: str) -> None:
        # Opened for reading as well, it can raise no SIGPIPE.
        self._asked = os.open(os.path.join(folder, _ASKED), os.O_RDWR)
        self._answered = os.open(os.path.join(folder, _ANSWERED), os.O_RDONLY | os.O_NONBLOCK)
        os.set_blocking(self._answered, True)
        self._heard = True

    def ask(self, *question: object) -> bool:
        if self._heard:
            os.write(self._asked, json.dumps(question).encode() + b"\n")
            self._heard = os.read(self._answered, 1) == b"y"
        return self._heard


class Listener:
    def __init__(self, folder: str, answer: Callable[..., bool]) -> None:
        paths = [os.path.join(folder, name) for name in (_ASKED, _ANSWERED)]
        for path in paths:
            os.mkfifo(path)
        self._asked, self._answered = (os.open(path, os.O_RDWR) for path in paths)
        self._answer = answer

    def fileno(self) -> int:
        return self._asked

    def serve(self) -> None:
        for line in os.read(self._asked, PIPE_BUF).splitlines():
            os.write(self._answered, b"y" if self._answer(*json.loads(line)) else b"n")

    def close(self) -> None:
        os.close(self._asked)
        os.close(self._answered)
