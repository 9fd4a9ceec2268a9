"""Two captures, replayed on one device by pairs of processes that take turns."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import TypeVar

import numpy as np
import zstandard
from numpy.typing import NDArray

from ...engine.layout import Floats
from ...gl import rpcap
from ...model.counters import TIME
from ...model.profile import Profile
from ...regression import causes
from ...regression.evidence import Pair
from ...regression.matching import Match
from ...regression.verdicts import Cause
from ..replaying.reserve import Reserve, most_pairs
from .contender import Captured, Contender

T = TypeVar("T")
R = TypeVar("R")

_LEAST_TURNS, _MOST_TURNS = 4, 30
_MANY_RANGES = 25
_MEMORY, _CONTEXT = 2 << 30, 64 << 20  # bytes, for all that are open at once and for an empty one


def _together(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    pool = ThreadPoolExecutor(len(items) or 1)
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(wait=False)  # after Ctrl-C, its threads end with their processes


def _size(capture: rpcap.Capture) -> int:
    """About what its buffers and images take once they are loaded."""
    data = (call[-1] for resource in capture.resources for call in resource.contents)
    with suppress(zstandard.ZstdError):  # the replay will say how it is damaged
        return sum(
            zstandard.frame_content_size(d.packed) for d in data if isinstance(d, rpcap.Blob)
        )
    return _MEMORY


def _rows(ranges: Sequence[Match]) -> list[list[int]]:
    """For each side. The frame stands in for a range that the baseline lacks."""
    return [[each[side] or 0 for each in ranges] for side in (0, 1)]


class Duel:
    """Processes are listed with each baseline before its candidate."""

    def __init__(self, sides: Sequence[Captured], device: str | None, reserve: Reserve) -> None:
        self._sides, self._device, self._reserve = sides, device, reserve
        self._variables = sides[1].environment or sides[0].environment or {}
        self._first: list[Contender] = []  # a pair that stays open, for counts and causes
        self._batch: list[Contender] = []
        self._timed = False  # whether the batch has been
        self._stops: dict[tuple[Match, ...], bool] = {}

    def open(self, counters: Sequence[str]) -> list[Profile]:
        """Each side's counts."""
        size = sum(_size(rpcap.read(side.path)) + _CONTEXT for side in self._sides)
        most = min(most_pairs(), _MEMORY // size)
        self._at_once = max(1, most * (TIME in counters))
        self._renew(counters)
        old, new = (each.opened.device for each in self._batch[:2])
        if (old["uuid"], old["renderer"]) != (new["uuid"], new["renderer"]):
            self._device = new["uuid"] or new["renderer"]
            self._renew(counters)
        self._first = self._batch[:2]
        return self.count(counters)

    def _renew(self, counters: Sequence[str] = ()) -> None:
        def load(at: int) -> None:
            self._batch[at].open(self._sides[at % 2], self._device, self._variables)
            if counters and at < 2:  # while the others open
                self._batch[at].plan(counters)

        began = time.monotonic()
        _together(Contender.close, [each for each in self._batch if each not in self._first])
        self._batch = []
        self._batch += (Contender(self._reserve.take()) for _ in range(2 * self._at_once))
        _together(load, range(len(self._batch)))
        self._opening_s = time.monotonic() - began

    def close(self) -> None:
        _together(Contender.close, [*{*self._first, *self._batch}])

    def count(self, counters: Sequence[str]) -> list[Profile]:
        """One side after the other, since hardware counters see the whole GPU."""
        return [each.count(counters) for each in self._first]

    def count_other(self, take: Captured, counters: Sequence[str]) -> Profile:
        with closing(Contender(self._reserve.take())) as contender:
            contender.open(take, self._device, self._variables)
            return contender.count(counters)

    def _can_stop_early(self, timed: tuple[Match, ...]) -> bool:
        """It is tried on processes that are about to be closed, since it may spoil them."""
        spent, rows = self._batch[-2:], _rows(timed)
        if timed not in self._stops and 0 not in rows[1] and spent != self._first:
            self._stops[timed] = all(_together(lambda i: spent[i].can_stop_early(rows[i]), (0, 1)))
        return self._stops.get(timed, False)

    def _tiers(self, timed: Sequence[Match]) -> list[tuple[Match, ...]]:
        """Many boundaries lengthen their parents, hiding a change, so those are timed apart."""
        ranges = [self._first[1].opened.ranges[row] for row in _rows(timed)[1]]
        if sum(each.count for each in ranges) <= _MANY_RANGES:
            return [tuple(timed)]
        parents = {each.path[:depth] for each in ranges for depth in range(len(each.path))}
        tiers = defaultdict[int, list[Match]](list)
        for rows, each in zip(timed, ranges, strict=True):
            tiers[len(each.path) if each.path in parents else -1].append(rows)
        return list(map(tuple, tiers.values()))

    def time(self, timed: Sequence[Match]) -> list[Pair]:
        """By as many new pairs of processes as can be open at once."""
        stops = {tier: self._can_stop_early(tier) for tier in self._tiers(timed)}
        if self._timed:
            self._renew()
        self._timed = True
        pairs: list[Pair] = [{} for _ in range(self._at_once)]
        for tier, stop_early in stops.items():
            found = self._sample(_rows(tier), stop_early, 1 / len(stops))
            for pair, baseline, candidate in zip(pairs, found[::2], found[1::2], strict=True):
                pair.update(zip(tier, np.stack([baseline, candidate], axis=1), strict=True))
        return pairs

    def _sample(self, rows: Sequence[list[int]], stop_early: bool, share: float) -> list[Floats]:
        """For each process, those rows × samples."""
        batch = self._batch
        _together(Contender.reset, batch)
        for at, each in enumerate(batch):
            each.focus(rows[at % 2], stop_early)
        # A CPU's times vary within a process, so it is worth as much sampling as it cost to open.
        until = time.monotonic() + share * self._opening_s * batch[0].opened.device["software"]
        samples: list[list[Floats]] = [[] for _ in batch]
        for turn in range(_MOST_TURNS):
            if turn >= _LEAST_TURNS and time.monotonic() > until:
                break
            _together(Contender.reset, batch)
            for at in range(len(batch)):
                chosen = at ^ (turn + at // 2) % 2  # the sides take it in turns to go first
                samples[chosen].append(batch[chosen].sample())
        return [np.column_stack(each) for each in samples]

    def causes(self, regressed: Sequence[Match]) -> dict[Match, list[Cause]]:
        rows = _rows(regressed)
        before, after = _together(lambda i: self._first[i].ingredients(rows[i]), (0, 1))
        return dict(zip(regressed, map(causes.between, before, after), strict=True))

    def pictures(self) -> list[NDArray[np.uint8]]:
        """Both sides' or neither's."""
        found = _together(Contender.picture, self._first)
        return [] if any(each is None for each in found) else found
