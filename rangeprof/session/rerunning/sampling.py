"""The sampler of a program that is run again. It answers the main process and the program."""

from typing import Any

from ...nvidia.runs import RunSampler
from ..replaying.worker import failure, listeners
from .line import Listener


class _Served(RunSampler):
    def __init__(self) -> None:
        super().__init__()
        self._failure: Exception | None = None  # in a window of the present run
        self._asked = False  # since it was last tended

    def begin(self, index: int, folder: str) -> None:
        self._hang_up()
        self._failure = None
        self.start(index)
        listeners.append(Listener(folder, self._answer))

    def _answer(self, *question: Any) -> bool:
        self._asked = True
        try:
            self.call("window", *question)
        except Exception as error:
            self._failure = failure(error)
        return not self._failure

    def tend(self) -> None:
        if self._failure:
            raise self._failure
        if not self._asked:
            self.window("pause")
        self._asked = False

    def _hang_up(self) -> None:
        while listeners:
            listeners.pop().close()

    def keep(self, *args: Any) -> None:
        self._hang_up()
        if self._failure:
            super().keep(0, [])
            raise self._failure
        super().keep(*args)


serve = _Served().call
