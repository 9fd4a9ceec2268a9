"""`rangeprof.range` as a decorator."""

import inspect
import types
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, aclosing, suppress
from functools import partial, wraps
from typing import Any


@types.coroutine
def _stepped(block: AbstractContextManager[None], inner: Any) -> Generator[Any, Any, Any]:
    """The range is open while a generator or coroutine runs, and closed while it is suspended."""
    step: Callable[[], Any] = partial(inner.send, None)
    while True:
        try:
            with block:
                given = step()
        except StopIteration as end:
            return end.value
        try:
            step = partial(inner.send, (yield given))
        except BaseException as error:
            step = partial(inner.throw, error)


def ranged(block: AbstractContextManager[None], function: Callable[..., Any]) -> Any:
    def plain(*args: Any, **kwargs: Any) -> Any:
        with block:
            return function(*args, **kwargs)

    def generator(*args: Any, **kwargs: Any) -> Any:
        return (yield from _stepped(block, function(*args, **kwargs)))

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        return await _stepped(block, function(*args, **kwargs))

    async def stream(*args: Any, **kwargs: Any) -> Any:
        async with aclosing(function(*args, **kwargs)) as inner:
            sent = None
            with suppress(StopAsyncIteration):
                while True:
                    sent = yield await _stepped(block, inner.asend(sent))

    if inspect.isasyncgenfunction(function):
        return wraps(function)(stream)
    if inspect.iscoroutinefunction(function):
        return wraps(function)(coroutine)
    return wraps(function)(generator if inspect.isgeneratorfunction(function) else plain)
