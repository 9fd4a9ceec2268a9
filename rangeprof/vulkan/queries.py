"""Timestamp and statistics queries of one wgpu device."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from typing import Any, NamedTuple

from . import STATISTICS

TIMESTAMPS = "timestamp-query", "timestamp-query-inside-encoders"
INSIDE_PASSES, PIPELINE = "timestamp-query-inside-passes", "pipeline-statistics-query"
FEATURES = *TIMESTAMPS, INSIDE_PASSES, PIPELINE
_PER_SET = 512
_ALIGNMENT = 256  # of the place that queries are resolved to


class Query(NamedTuple):
    set: Any
    index: int  # type: ignore[assignment]


class Queries:
    """None is used twice, since a command buffer may be submitted long after it was encoded."""

    def __init__(self, device: Any, statistics: bool) -> None:
        self._device, self._statistics = device, statistics
        self._width = len(STATISTICS) if statistics else 1
        self._last = Query(None, _PER_SET - 1)

    def take(self) -> Query:
        if self._last.index + 1 < _PER_SET:
            self._last = Query(self._last.set, self._last.index + 1)
        elif self._statistics:
            made = self._device._create_statistics_query_set("", _PER_SET, STATISTICS.values())
            self._last = Query(made, 0)
        else:
            self._last = Query(self._device.create_query_set(type="timestamp", count=_PER_SET), 0)
        return self._last

    def read(self, queries: Iterable[Query]) -> dict[Query, list[int]]:
        """Only of submitted ones: the device would wait for ever for any other."""
        by_set = defaultdict(set)
        for query in queries:
            by_set[query.set].add(query.index)
        places, runs, size = {}, [], 0
        for held, indices in by_set.items():
            for _, run in groupby(enumerate(sorted(indices)), lambda pair: pair[1] - pair[0]):
                members = [index for _, index in run]
                runs.append((held, members[0], len(members), size))
                for index in members:
                    places[Query(held, index)] = size // 8
                    size += 8 * self._width
                size += -size % _ALIGNMENT
        if not runs:
            return {}
        buffer = self._device.create_buffer(size=size, usage="QUERY_RESOLVE|COPY_SRC")
        encoder = self._device.create_command_encoder()
        for held, first, count, offset in runs:
            encoder.resolve_query_set(held, first, count, buffer, offset)
        self._device.queue.submit([encoder.finish()])
        words = self._device.queue.read_buffer(buffer).cast("Q")
        return {query: words[at : at + self._width].tolist() for query, at in places.items()}
