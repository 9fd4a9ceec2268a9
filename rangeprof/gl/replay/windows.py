"""The pbuffers that stand for a frame's windows. Number 0 is the one that the context came with."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...model.errors import cannot
from ..hook import guests

_WIDTH, _HEIGHT, _NONE = 0x3057, 0x3056, 0x3038
_MOST = 64


class Windows:
    def __init__(self, first: dict[str, int] | None) -> None:
        self.number = 0
        self._start = guests.current("egl")
        self._all = {0: (self._start.draw, first)}

    @property
    def shape(self) -> dict[str, int] | None:
        """That of the one in use."""
        return self._all[self.number][1]

    def in_use(self) -> tuple[int, tuple[int, int] | None]:
        return self.number, (self.shape["width"], self.shape["height"]) if self.shape else None

    def add(self, number: int, shape: dict[str, int]) -> None:
        if number in self._all:
            return
        size = guests.attributes(_WIDTH, shape["width"], _HEIGHT, shape["height"], _NONE)
        making = self._start.display, guests.egl_config(self._start), size
        surface = len(self._all) < _MOST and guests.call("egl", "CreatePbufferSurface", *making)
        if not surface:
            raise cannot("replay-failed", f"cannot make window {number + 1} of the frame")
        self._all[number] = surface, shape

    def use(self, number: int) -> None:
        if number != self.number:
            surface, start = self._all[number][0], self._start
            guests.call("egl", "MakeCurrent", start.display, surface, surface, start.context)
            self.number = number

    @contextmanager
    def holding(self, kind: str, name: int) -> Iterator[None]:
        """In which this object can be reached: if it is a window, it is in use."""
        before = self.number
        self.use(name if kind == "window" else before)
        try:
            yield
        finally:
            self.use(before)
