"""One pass of the sampler over a running program, whose windows are added up as they come.

The program drains the GPU around each command, and says to which slot the command belongs. It may
then be busy on the CPU for any length of time, so sampling pauses whenever it is quiet.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np

from . import sampler
from .catalogue import Catalogue, Schedule
from .decoding import WITNESS
from .windows import EMPTY

WINDOWS = 512  # to one decoding
_BLOCK = 32  # slots to an image
_MOST_BYTES = 1 << 30  # of all slots
_RECENT_S = 2e-3  # for which the end of one command's window can start that of its repetition
_TRIES, _RETRY_S = 3, 0.05  # for a rest in which nothing else uses the GPU
_IDLE_BYTES_PER_NS = 20  # more than the sampler and displays use, and less than a copy engine


class Rest(NamedTuple):
    """The least of these is the best picture of an idle GPU."""

    shaders: bool  # ran meanwhile
    memory: bool  # was in use: the driver clears what a program frees, in its own time
    ticks: float  # a measure of all that was counted
    slots: list[int]
    metrics: list[str]  # those that this pass alone gives


class Slots:
    """Each rest, a series of empty windows, has a block of negative slots."""

    def __init__(self, device: int, chip: Catalogue, schedule: Schedule, index: int) -> None:
        self._device, self._chip, self._schedule, self.index = device, chip, schedule, index
        self._raw = sampler.Images(device, schedule)
        self._most = _MOST_BYTES * _BLOCK // self._raw.size(_BLOCK)
        self._blocks: dict[int, sampler.Sums] = {}
        self._sampling = ExitStack()
        self._trigger: Callable[[], object] | None = None
        self._owners: list[int | None] = []  # of the window that each trigger has ended
        self._triggered_at = 0.0
        self._open = False
        self.durations: dict[int, float] = defaultdict(float)
        self.lost: dict[int, str] = {}  # slots that lack a window, and why
        self._begun = 0  # rests
        self.rests: list[Rest] = []
        self.crowded = False  # another process would not go away

    def _fire(self, owner: int | None) -> None:
        if self._trigger is None:
            sampling = sampler.sampling(self._device, self._schedule, self.index)
            self._trigger = self._sampling.enter_context(sampling)
        self._trigger()
        self._owners.append(owner)
        self._triggered_at = time.monotonic()

    def open(self, repeats: bool) -> None:
        if not self._begun:
            self._idle()
        if not (repeats and self._trigger and time.monotonic() - self._triggered_at < _RECENT_S):
            self._fire(None)
        self._open = True

    def close(self, slot: int | None) -> None:
        if slot is not None and slot >= self._most:
            self.lost[slot], slot = f"it holds {self._most:,} rows at most", None
        self._fire(slot)
        self._open = False
        if len(self._owners) >= WINDOWS:
            self.pause()

    def pause(self, *, surely: bool = False) -> None:
        """Stop and decode. With `surely`, also in a window that its program will never close."""
        if self._trigger and (surely or not self._open):
            self._open = False
            self._decode()

    def _decode(self) -> None:
        self._sampling.close()
        self._trigger, owners, self._owners = None, self._owners, []
        pairs = [(slot, window) for window, slot in enumerate(owners) if slot is not None]
        image = self._raw.fresh(len(owners) + 1)
        try:
            sampler.decode(self._device, image, len(owners))
        except sampler.LostSamplesError as error:
            self.lost.update((slot, str(error)) for slot, _ in pairs)
            return
        self._add(image, pairs)
        self.rests += [self._judged(slot) for slot, _ in pairs if slot < 0 and not slot % _BLOCK]

    def _add(self, image: sampler.Image, pairs: list[tuple[int, int]]) -> None:
        for slot, window in pairs:
            self.durations[slot] += sampler.duration_ns(image, window)
        for block, members in _by_block(pairs).items():
            if block not in self._blocks:
                images = sampler.Images(self._device, self._schedule)
                self._blocks[block] = sampler.Sums(images, _BLOCK)
            self._blocks[block].add(image, members)

    def _idle(self) -> None:
        self._begun += 1
        self._fire(None)
        for slot, seconds in enumerate(EMPTY, -_BLOCK * self._begun):
            time.sleep(seconds)
            self._fire(slot)

    def _judged(self, first: int) -> Rest:
        slots, metrics = list(range(first, first + len(EMPTY))), self._schedule.metrics
        image = self._blocks[first // _BLOCK].image
        totals = np.sum(self._chip.evaluate(metrics, image, range(len(slots))), axis=0)
        found = {m: total for m, total in zip(metrics, totals, strict=True) if not np.isnan(total)}
        most = _IDLE_BYTES_PER_NS * sum(self.durations[slot] for slot in slots)
        memory = any(total > most for metric, total in found.items() if "dram__bytes" in metric)
        ticks = float(np.log1p(list(found.values())).sum())
        return Rest(bool(found.get(WITNESS, 0) > 0), memory, ticks, slots, list(found))

    def rest(self) -> None:
        """With the GPU drained: learn what ticks anyway, and whether another process is busy."""
        self._open = False
        for attempt in range(_TRIES):
            time.sleep(_RETRY_S * attempt)
            self._idle()
            self._decode()
            if self.rests and not self.rests[-1].shaders and not min(self.rests).memory:
                return
        self.crowded = bool(self.rests)

    def add_to(self, sums: sampler.Sums, pairs: Iterable[tuple[int, int]]) -> None:
        """Add each (slot, sample of `sums`)."""
        for block, members in _by_block(pairs).items():
            sums.add(self._blocks[block].image, [(into, place) for place, into in members])


def _by_block(pairs: Iterable[tuple[int, int]]) -> dict[int, list[tuple[int, int]]]:
    """Each (slot, other) as (the slot's place in its block, other)."""
    blocks = defaultdict(list)
    for slot, other in pairs:
        blocks[slot // _BLOCK].append((slot % _BLOCK, other))
    return blocks
