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


listener: Listener | None = None


class range:
    """A named range of GPU work, as a `with` block or a decorator. Ranges nest and repeat."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError(f'a range takes a name, as in rangeprof.range("shadow"), not {name!r}')
        self.name = name

    def __enter__(self) -> None:
        if listener:
            listener.push(self.name)

    def __exit__(self, *exception: object) -> None:
        if listener:
            listener.pop()

    def __call__(self, function: Callable[P, R]) -> Callable[P, R]:
        from functools import wraps

        @wraps(function)
        def ranged(*args: P.args, **kwargs: P.kwargs) -> R:
            with self:
                return function(*args, **kwargs)

        return ranged


def frame() -> None:
    """End a frame, in a program that does not swap buffers."""
    if listener:
        listener.frame()
