"""A stretch of one thread's log as arrays, with its stamps checked and put on the CPU's clock."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...engine.distributions import Ints
from .marks import WIDTH, Label, Segment

UNKNOWN = -1
# How far a stamp may seem to lie outside the time between its call and its reading.
_SLACK_NS, _DRIFT = 200_000, 1e-4


class Stretch(NamedTuple):
    """Each has an item for each mark."""

    labels: list[Label]
    codes: Ints  # the labels that are numbers, or else -1
    cpu: Ints
    counts: NDArray[np.uint64]
    gpu: Ints  # its latest stamp, or UNKNOWN

    def since(self, first: int) -> "Stretch":
        labels, codes, cpu, counts, gpu = self
        return Stretch(labels[first:], *(a[first:].copy() for a in (codes, cpu, counts, gpu)))  # type: ignore[arg-type]


def joined(parts: Sequence[Stretch]) -> Stretch:
    if len(parts) == 1:
        return parts[0]
    labels, *arrays = zip(*parts, strict=True)
    return Stretch(list(chain.from_iterable(labels)), *map(np.concatenate, arrays))


def read(segments: Sequence[Segment]) -> Stretch:
    logs, readings, *about = zip(*segments, strict=True)
    entries = list(chain.from_iterable(logs))
    labels, cpu = entries[::WIDTH], np.array(entries[1::WIDTH], np.int64)
    counts, serials = np.array(entries[2::WIDTH], np.uint64), np.array(entries[3::WIDTH], np.int64)
    codes = np.array([label if type(label) is int else -1 for label in labels], np.int64)

    # One more stamp at the end stands for those that are missing.
    stamps = np.array([*chain.from_iterable(readings), 0], np.uint64)
    made, marks = np.array(list(map(len, readings))), np.array(list(map(len, logs))) // WIDTH
    present = (serials > 0) & (serials <= made.repeat(marks))
    own = np.where(present, (made.cumsum() - made).repeat(marks) + serials - 1, -1)
    issued = np.zeros(len(stamps), np.int64)
    issued[own[::-1]] = cpu[::-1]  # by the first mark that has it
    offset, bits, read_at = np.array(about, np.uint64).repeat(made, axis=1)
    gpu = _on_cpu_clock(stamps[:-1] - offset, bits, issued[:-1], read_at.astype(np.int64))
    return Stretch(labels, codes, cpu, counts, np.append(gpu, UNKNOWN)[own])


def _on_cpu_clock(
    stamps: NDArray[np.uint64], bits: NDArray[np.uint64], issued: Ints, read_at: Ints
) -> Ints:
    """A stamp lies between its call and its reading, which undoes a wrap and shows up a reset."""
    slack = _SLACK_NS + (_DRIFT * (read_at - issued)).astype(np.int64)
    earliest = issued - slack
    after = (stamps - earliest.astype(np.uint64)) & (~np.uint64(0) >> (np.uint64(64) - bits))
    possible = after <= (read_at + slack - earliest).astype(np.uint64)
    return np.where(possible, earliest + after.astype(np.int64), UNKNOWN)
