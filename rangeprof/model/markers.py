"""`rangeprof.range` and `rangeprof.frame`. They do nothing until a profiler listens."""

from __future__ import annotations

TYPE_CHECKING = False  # importing typing would double the time that `import rangeprof` takes
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import ParamSpec, Protocol, TypeVar

    P = ParamSpec("P")
    R = TypeVar("R")

    class Listener(Protocol):
        def push(self, name: str) -> None: ...
        def pop(self) -> None: ...
        def frame(self) -> None: ...
        def trigger(self) -> None: ...

    class Timer(Protocol):
        def push(self, name: str, /) -> None: ...
        def pop(self) -> None: ...
        def frame(self) -> None: ...


listener: Listener | None = None
timer: Timer | None = None  # the live one, which can run beside a listener


class range:
    """A named range of GPU work, as a `with` block or a decorator. Ranges nest and repeat."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        if type(name) is not str:
            if not isinstance(name, str):
                usage = 'rangeprof.range("shadow")'
                raise TypeError(f"a range takes a name, as in {usage}, not {name!r}")
            name = "".join(name)  # the text of a StrEnum's member, say
        self.name = name

    # While there is a timer, gl/live/methods.py stands in front of these two.

    def __enter__(self) -> None:
        if listener:
            listener.push(self.name)
        if timer is not None:
            timer.push(self.name)

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if timer is not None:
            timer.pop()
        if listener:
            listener.pop()

    def __call__(self, function: Callable[P, R]) -> Callable[P, R]:
        from .decorating import ranged

        decorated: Callable[P, R] = ranged(self, function)
        return decorated


def frame() -> None:
    """End a frame, in a program that does not swap buffers."""
    if listener:
        listener.frame()
    if timer is not None:
        timer.frame()


def trigger() -> None:
    """Choose the frame to capture: this one if nothing has been drawn in it yet, else the next."""
    if listener:
        listener.trigger()
