"""A stretch of one thread's log as arrays, with its stamps checked and put on the CPU's clock."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...engine.distributions import Ints
from . import marks
from .marks import Object, Segment

UNKNOWN = -1
# How far a stamp may seem to lie outside the time between its call and its reading.
_SLACK_NS, _DRIFT = 200_000, 1e-4


class Labels(NamedTuple):
    """Some marks' codes, and what goes with those that have something."""

    codes: bytes
    objects: tuple[Object, ...]
    groups: tuple[bytes, ...]

    def each(self) -> list[Object | int]:
        more = {marks.OBJECT: iter(self.objects), marks.PUSH_GROUP: iter(self.groups)}
        return [next(more[code]) if code in more else code for code in self.codes]

    def split(self, at: int) -> tuple["Labels", "Labels"]:
        codes, objects, groups = self
        o, g = codes.count(marks.OBJECT, 0, at), codes.count(marks.PUSH_GROUP, 0, at)
        return Labels(codes[:at], objects[:o], groups[:g]), Labels(
            codes[at:], objects[o:], groups[g:]
        )


class Stretch(NamedTuple):
    labels: Labels
    cpu: Ints
    counts: NDArray[np.uint64]
    gpu: Ints  # each mark's latest stamp, or UNKNOWN

    @property
    def codes(self) -> NDArray[np.uint8]:
        return np.frombuffer(self.labels.codes, np.uint8)

    def since(self, first: int) -> "Stretch":
        arrays = self.cpu[first:].copy(), self.counts[first:].copy(), self.gpu[first:].copy()
        return Stretch(self.labels.split(first)[1], *arrays)

    def between(self, edges: list[int]) -> list[Labels]:
        """The labels up to the first edge, and from each to the next."""
        codes, objects, groups = self.labels
        found, start, o, g = [], 0, 0, 0
        for edge in edges:
            own, start = codes[start:edge], edge
            found.append(
                Labels(
                    own,
                    objects[o : (o := o + own.count(marks.OBJECT))],
                    groups[g : (g := g + own.count(marks.PUSH_GROUP))],
                )
            )
        return found


def joined(parts: Sequence[Stretch]) -> Stretch:
    labels, *arrays = zip(*parts, strict=True)
    codes, objects, groups = zip(*labels, strict=True)
    return Stretch(
        Labels(b"".join(codes), tuple(chain(*objects)), tuple(chain(*groups))),
        *map(np.concatenate, arrays),
    )


def ended_at(segment: Segment) -> int:
    """The CPU's clock at its last mark."""
    return int.from_bytes(segment[0][-marks.ENTRY_SIZE :][:8], "little")


def _mended(segment: Segment) -> Segment:
    """An interrupt can come between a mark and its object, and then none can be told whose."""
    entries, text, objects, _ = segment
    wanted = entries[16 :: marks.ENTRY_SIZE].count(marks.OBJECT)
    return (
        segment
        if wanted == len(objects)
        else (entries, text, (objects + [""] * wanted)[:wanted], marks.LOST)
    )


def read(segments: Sequence[Segment]) -> Stretch:
    logs, texts, objects, readings = zip(*map(_mended, segments), strict=True)
    entries = np.frombuffer(b"".join(logs), marks.ENTRY)
    codes, groups = entries["code"].astype(np.uint8).tobytes(), b"".join(texts).split(b"\0")[:-1]
    labels = Labels(codes, tuple(chain.from_iterable(objects)), tuple(groups))
    cpu, serials = entries["cpu"], entries["serial"]

    stamps, *about = zip(*readings, strict=True)
    made, sizes = (
        np.array(list(map(len, stamps))) // 8,
        np.array(list(map(len, logs))) // marks.ENTRY_SIZE,
    )
    present = (serials > 0) & (serials <= made.repeat(sizes))
    own = np.where(present, (made.cumsum() - made - 1).repeat(sizes) + serials, -1)
    issued = np.zeros(made.sum() + 1, np.int64)  # the last stands for those that are missing
    issued[own[::-1]] = cpu[::-1]  # by the first mark that has it
    offset, bits, read_at = np.array(about, np.uint64).repeat(made, axis=1)
    raw = np.frombuffer(b"".join(stamps), np.uint64)
    gpu = _on_cpu_clock(raw - offset, bits, issued[:-1], read_at.astype(np.int64))
    return Stretch(labels, cpu, entries["count"], np.append(gpu, UNKNOWN)[own])


def _on_cpu_clock(
    stamps: NDArray[np.uint64], bits: NDArray[np.uint64], issued: Ints, read_at: Ints
) -> Ints:
    """A stamp lies between its call and its reading, which undoes a wrap and shows up a reset."""
    slack = _SLACK_NS + (_DRIFT * (read_at - issued)).astype(np.int64)
    earliest = issued - slack
    after = (stamps - earliest.astype(np.uint64)) & (~np.uint64(0) >> (np.uint64(64) - bits))
    possible = after <= (read_at + slack - earliest).astype(np.uint64)
    return np.where(possible, earliest + after.astype(np.int64), UNKNOWN)
