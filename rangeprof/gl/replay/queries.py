"""A pool of query objects."""

import ctypes as ct
import time
from collections.abc import Callable, Iterable

from ...model.errors import cannot
from ..api import Api
from ..table import enums as GL

_PATIENCE_S = 1.0  # after the GPU has finished


def generate(gl: Api, count: int) -> list[int]:
    made = (ct.c_uint32 * count)()
    gl.glGenQueries(count, made)
    return list(made)


def is_ready(gl: Api, query: int) -> bool:
    with gl.results_to_memory():
        return bool(gl.one("glGetQueryObjectuiv", query, GL.QUERY_RESULT_AVAILABLE))


def results(
    gl: Api, queries: Iterable[int], unanswered: Callable[[int], object] = lambda index: None
) -> list[int]:
    """The wait for each is bounded, since a faulty driver can leave one unanswered for ever."""
    gl.glFinish()
    value, read, values = ct.c_uint64(), gl.glGetQueryObjectui64v, list[int]()
    address = ct.addressof(value)
    with gl.results_to_memory():
        for query in queries:
            value.value, deadline = 0, time.monotonic() + _PATIENCE_S
            while not value.value:
                late = time.monotonic() > deadline
                read(query, GL.QUERY_RESULT_AVAILABLE, address)
                if late and not value.value:
                    unanswered(len(values))
                    raise cannot("query-unanswered", gl.string(GL.RENDERER))
            read(query, GL.QUERY_RESULT, address)
            values.append(value.value)
    return values
