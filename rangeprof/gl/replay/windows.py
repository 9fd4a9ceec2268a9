"""The pbuffers that stand for a frame's windows. Number 0 is the one that the context came with."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from ...model.errors import cannot
from ..hook import guests
from ..table import enums as GL
from ..table.commands import Call
from ..table.names import pack, unpack

_WIDTH, _HEIGHT, _COLORSPACE, _SRGB, _NONE = 0x3057, 0x3056, 0x309D, 0x3089, 0x3038
_MOST = 64
SELECTS_BUFFERS = re.compile("gl(NamedFramebuffer|Framebuffer)?(Draw|Read)Buffers?(EXT)?")


def on_pbuffer(own: int, args: Call) -> Call:
    """For SELECTS_BUFFERS. A pbuffer's `own` colour buffer stands for a window's front and back."""

    def fitted(buffer: int) -> int:
        return own if GL.FRONT_LEFT <= buffer <= GL.FRONT_AND_BACK else buffer

    last = args[-1]
    return *args[:-1], fitted(last) if isinstance(last, int) else pack(*map(fitted, unpack(last)))


def pbuffer(display: int, config: int, width: int, height: int, srgb: bool) -> int:
    """0 if it cannot be made."""
    shape = guests.attributes(_WIDTH, width, _HEIGHT, height, *(_COLORSPACE, _SRGB) * srgb, _NONE)
    return guests.call("egl", "CreatePbufferSurface", display, config, shape)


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
        making = (
            self._start.display,
            guests.egl_config(self._start),
            shape["width"],
            shape["height"],
        )
        surface = len(self._all) < _MOST and (
            pbuffer(*making, bool(shape["srgb"])) or pbuffer(*making, False)
        )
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
