"""A frame of commands as rows: what each took and counted, and where two runs differ."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, zip_longest
from math import isclose
from typing import cast

from ..model.counters import TIME
from ..model.reasons import Reason, reason
from ..model.timeline import Event, Timeline
from .commands import ASKED_FOR, Command, Frame, Piece

Path = tuple[str, ...]
Value = float | Reason
UTILISATION = "device_util_pct"
# What must agree for two commands to be the same work, and how closely: the order in which a
# GPU tests depths can move the number of fragments a little.
_WORK = dict.fromkeys(ASKED_FOR, 0.0)
_WORK_AND_PIXELS = _WORK | {"fs_invocations": 0.01}


@dataclass
class _Row:
    kind: str
    occurrences: dict[int, list[tuple[int, Piece]]] = field(default_factory=dict)  # with devices
    commands: list[Command] = field(default_factory=list)  # none for a row within commands
    children: list[Path] = field(default_factory=list)

    @cached_property
    def pieces(self) -> list[tuple[int, Piece]]:
        return list(chain.from_iterable(self.occurrences.values()))

    @cached_property
    def untimed(self) -> Reason | None:
        """Why the row has no time, if it has none."""
        pieces = [piece for _, piece in self.pieces]
        if why := next((piece.counts[TIME] for piece in pieces if TIME in piece.counts), None):
            return cast(Reason, why)
        if not all(0 < piece.stamps[0] <= piece.stamps[1] for piece in pieces if piece.stamps):
            return reason("impossible-value", "a command that ended before it began")
        if not self.commands:
            return None if all(piece.stamps for piece in pieces) else reason("inside-command")
        return None if all(each.pieces[0].stamps for each in self.commands) else reason("no-record")


def _covered(pieces: Iterable[tuple[int, Piece]]) -> tuple[int, int]:
    """How long any of them ran, and from the first to the last. Each device has its own clock."""
    by_device = defaultdict(list)
    for device, piece in pieces:
        if piece.stamps:
            by_device[device].append(piece.stamps)
    busy = span = 0
    for stamps in map(sorted, by_device.values()):
        reached = stamps[0][0]
        for start, end, *_ in stamps:
            if end > reached:
                busy, reached = busy + end - max(start, reached), end
        span += reached - stamps[0][0]
    return busy, span


class Rows:
    """A row for each path. With several devices, each of those is a row above its own."""

    def __init__(self, frame: Frame, devices: Sequence[str], kind: str = "marked") -> None:
        """`devices` has their names, and `kind` is that of the commands' own rows."""
        self.frame, self._devices = frame, devices
        self.commands = [command for command in frame.commands if command.pieces]
        self.devices = list(dict.fromkeys(command.device for command in self.commands))
        self._rows: dict[Path, _Row] = {(): _Row("frame")}
        self._leaves: dict[Path, list[Command]] = defaultdict(list)
        for command in self.commands:
            above = [(devices[command.device], -1)] * (len(self.devices) > 1)
            path: Path = ()
            self._add(path, -1, "frame", command, command.pieces).commands.append(command)
            for mark in *above, *command.marks:
                path += (mark[0],)
                own = kind if mark is command.marks[-1] else "marked"
                self._add(path, mark[1], own, command, command.pieces).commands.append(command)
            self._leaves[path].append(command)
            for piece in command.pieces:
                inner = path
                for name, number in piece.groups:
                    self._add(inner := (*inner, name), number, "marked", command, [piece])

    def _add(self, path: Path, number: int, kind: str, of: Command, pieces: list[Piece]) -> _Row:
        if path not in self._rows:
            self._rows[path] = _Row(kind)
            self._rows[path[:-1]].children.append(path)
        row = self._rows[path]
        row.occurrences.setdefault(number, []).extend((of.device, piece) for piece in pieces)
        return row

    def listed(self) -> list[tuple[Path, int, str]]:
        """Each path with its count and kind: parents first, and siblings as they began."""
        ranges, pending = [], list[Path]([()])
        while pending:
            row = self._rows[path := pending.pop()]
            ranges.append((path, len(row.occurrences), row.kind))
            pending += reversed(row.children)
        return ranges

    def value(self, path: Path, counter: str) -> Value:
        row = self._rows[path]
        if counter not in (TIME, UTILISATION):
            total = 0
            for _, piece in row.pieces:
                if isinstance(count := piece.counts.get(counter, 0), Reason):
                    return count
                total += count
            return total
        if row.untimed:
            return row.untimed
        if counter == TIME:
            return _covered(row.pieces)[0]
        if self.frame.serialised:
            return reason("serialised")
        busy, span = map(sum, zip(*map(_covered, row.occurrences.values()), strict=True))
        return 100 * busy / span if span else reason("undefined")

    def slots(self, path: Path) -> list[int] | Reason:
        """Where the sampler added up the row's commands, with one entry for each command."""
        row, slots = self._rows[path], []
        for command in row.commands:
            if not isinstance(command.slot, int):
                return command.slot or reason("unsampled-work")
            slots.append(command.slot)
        whole = sum(len(command.pieces) for command in row.commands) == len(row.pieces)
        return slots if whole else reason("inside-command")

    def differences(self, other: "Rows", *, pixels: bool) -> dict[Path, str]:
        """For each path whose commands are not the other's, the first way in which they differ."""
        found, compared = {}, _WORK_AND_PIXELS if pixels else _WORK
        for path in {} if other is self else self._leaves | other._leaves:
            ours, theirs = self._leaves.get(path, []), other._leaves.get(path, [])
            for number, (one, two) in enumerate(zip_longest(ours, theirs), 1):
                if not (one and two):
                    found[path] = f"{len(ours)} times, but {len(theirs)}"
                elif how := _unlike(one, two, compared):
                    found[path] = f"#{number} had {how}"
                else:
                    continue
                break
        return found

    def longest(self) -> tuple[str, float]:
        """The name and seconds of the command that took longest."""
        times = ((_covered((0, p) for p in c.pieces)[0], c.path[-1]) for c in self.commands)
        nanoseconds, name = max(times)
        return name, nanoseconds / 1e9

    def timeline(self) -> Timeline:
        """Each device's clock starts at 0."""
        timed = [(c, p) for c in self.commands for p in c.pieces if p.stamps and p.stamps[0] > 0]
        origins: dict[int, int] = {}
        for command, piece in timed:
            first = min(filter(None, piece.stamps))
            origins[command.device] = min(first, origins.get(command.device, first))
        events = []
        for command, piece in timed:
            start, end, *waits = (stamp - origins[command.device] for stamp in piece.stamps)
            track = f"{self._devices[command.device]} / {piece.queue}"
            names = [name for name, _ in (*command.marks, *piece.groups)]
            details: dict[str, str | float] = {"path": "/".join(names)}
            details |= {name: count for name, count in piece.counts.items() if type(count) is int}
            if waits and 0 <= waits[0] <= waits[1] <= start:
                details |= {"queued_ns": waits[0], "submitted_ns": waits[1]}
                events.append(Event(f"{track}: queued", names[-1], waits[0], waits[1], {}))
                events.append(Event(f"{track}: submitted", names[-1], waits[1], start, {}))
            events += [Event(track, names[-1], start, end, details)] * (start <= end)
        return Timeline(0, max((event.end_ns for event in events), default=0), [], events)


def _unlike(one: Command, two: Command, compared: dict[str, float]) -> str | None:
    if len(one.pieces) != len(two.pieces):
        return f"{len(one.pieces)} parts, but {len(two.pieces)}"
    for ours, theirs in zip(one.pieces, two.pieces, strict=True):
        if [name for name, _ in ours.groups] != [name for name, _ in theirs.groups]:
            return "other ranges"
        for name, tolerance in compared.items():
            a, b = ours.counts.get(name, 0), theirs.counts.get(name, 0)
            if isinstance(a, int) and isinstance(b, int) and not isclose(a, b, rel_tol=tolerance):
                return f"{name} {a:,}, but {b:,}"
    return None
