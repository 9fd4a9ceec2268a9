"""A pool of query objects."""

import ctypes as ct
from collections.abc import Iterable

from ...model.errors import cannot
from ..api import Api
from ..table import enums as GL


def generate(gl: Api, count: int) -> list[int]:
    made = (ct.c_uint32 * count)()
    gl.glGenQueries(count, made)
    return list(made)


def is_ready(gl: Api, query: int) -> bool:
    with gl.results_to_memory():
        return bool(gl.one("glGetQueryObjectuiv", query, GL.QUERY_RESULT_AVAILABLE))


def results(gl: Api, queries: Iterable[int]) -> list[int]:
    """It does not wait on a query, which a faulty driver can leave unanswered for ever."""
    gl.glFinish()
    value, read, values = ct.c_uint64(), gl.glGetQueryObjectui64v, []
    address = ct.addressof(value)
    with gl.results_to_memory():
        for query in queries:
            for _ in range(100_000):
                read(query, GL.QUERY_RESULT_AVAILABLE, address)
                if value.value:
                    break
            else:
                raise cannot("failed-self-check", "a query is never answered")
            read(query, GL.QUERY_RESULT, address)
            values.append(value.value)
    return values
