"""What a program gave its devices to do, as one run of it reports.

These are made inside the program, cross to rangeprof's own process as JSON, and need no numpy.
"""

from typing import Any, NamedTuple

from ..model.reasons import Reason

Mark = tuple[str, int]  # a range's name, and a number that tells its occurrences apart
Marks = tuple[Mark, ...]
# The counts that say how much a command was asked to do.
ASKED_FOR = "draws", "dispatches", "vertices", "cs_invocations", "transfer_bytes"


class Piece(NamedTuple):
    """A command, or a part of one that has times and counts but no hardware counters of its own."""

    groups: Marks  # below the command
    stamps: list[int]  # ns: start and end, then queued and submitted if known; none if untimed
    counts: dict[str, int | Reason]  # one that is left out is zero
    queue: str = ""


class Command(NamedTuple):
    """A kernel, a pass or a transfer: the least that a device can be drained around."""

    marks: Marks  # the ranges that it is in, and last itself
    device: int
    slot: int | Reason | None  # where its hardware counters were added up, or why they were not
    pieces: list[Piece]

    @property
    def path(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self.marks)


class Frame(NamedTuple):
    number: int
    ended_by: str
    commands: list[Command]
    serialised: bool  # the device was drained around each command

    @classmethod
    def from_json(cls, entry: list[Any]) -> "Frame":
        number, ended_by, commands, serialised = entry
        return cls(number, ended_by, [_command(*each) for each in commands], serialised)


def _value(entry: Any) -> Any:
    return Reason(*entry) if isinstance(entry, list) else entry


def _command(marks: Any, device: int, slot: Any, pieces: Any) -> Command:
    parts = [
        Piece(tuple(map(tuple, groups)), stamps, {k: _value(v) for k, v in counts.items()}, queue)
        for groups, stamps, counts, queue in pieces
    ]
    return Command(tuple(map(tuple, marks)), device, _value(slot), parts)
