"""Inside a program: its ranges and commands, as the adapter of its API tells of them."""

import itertools
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

from ..model.reasons import Reason
from .commands import Command, Frame, Mark, Marks, Piece
from .framing import MARK, WAIT, Framing

MOST_COMMANDS = 100_000  # of one frame
_MOST_DEPTH = 256
_PROGRESS_S = 0.25
Device = dict[str, Any]


class Adapter(Protocol):
    api: str
    renders: bool  # so a program that waits for it again and again has frames

    def drain(self) -> Reason | None:
        """Wait until the devices are idle, or say why that would not be safe."""

    def resolve(self) -> None:
        """Fill in the times and counts of all commands so far."""

    def detach(self) -> None:
        """Nothing more will be recorded."""


class Outlet(Protocol):
    """The way to rangeprof's own processes, of which one holds the hardware counters."""

    @property
    def yields(self) -> bool:
        """Whether another recorder has taken the program."""

    def tell(self, **fields: Any) -> None: ...

    def ask(self, **fields: Any) -> bool:
        """Tell, and wait for a yes or a no."""

    def window(self, event: str, *args: Any) -> bool:
        """Wait for the sampler to "open", "close" or "rest". False if it has failed."""


class Ranges:
    """The open ranges of each thread."""

    def __init__(self) -> None:
        self._stacks: dict[int, list[Mark]] = {}
        self._main = self._stacks.setdefault(threading.get_ident(), [])
        self._numbers = itertools.count()

    def mark(self, name: str) -> Mark:
        return name, next(self._numbers)

    def push(self, name: str) -> Mark:
        self._stacks.setdefault(threading.get_ident(), []).append(mark := self.mark(name))
        return mark

    def pop(self) -> None:
        del self._stacks.get(threading.get_ident(), [])[-1:]

    def close(self, mark: Mark) -> None:
        """End a range that need not be the innermost, nor this thread's."""
        for stack in list(self._stacks.values()):
            if mark in stack:
                stack.remove(mark)

    def current(self) -> Marks:
        """A library's own thread, such as PyTorch's for gradients, works for the main one."""
        own = self._stacks.get(threading.get_ident(), [])
        foreign = own is not self._main and threading.current_thread().name.startswith("Dummy-")
        return tuple((self._main + own if foreign else own)[:_MOST_DEPTH])


class Recorder:
    """The first adapter to bring a command is the one that is recorded."""

    def __init__(
        self,
        outlet: Outlet,
        framing: Framing,
        view: str,
        choice: str | None,
        line: Callable[[], str],
    ) -> None:
        """`choice` picks a device, and `line` gives the program's line that is running."""
        self._outlet, self._framing, self._line = outlet, framing, line
        self._view, self._choice = view, choice
        self.ranges = Ranges()
        self.push, self.pop, self.trigger = self.ranges.push, self.ranges.pop, framing.trigger
        self.adapters: list[Adapter] = []
        self.active = True
        self._adapter: Adapter | None = None
        self._lock = threading.RLock()
        self._devices: dict[int, tuple[int, bool] | None] = {}  # by id(): its number, and sampled?
        self._described: list[Device] = []
        self._slots: dict[object, int] = {}
        self._occurrences: Counter[object] = Counter()
        self._others: set[str] = set()
        self._told_at, self._last = 0.0, ""

    def admits(self, adapter: Adapter, device: Device) -> bool:
        """Whether a command that goes to this device now is recorded. Keep `device` alive."""
        with self._lock:
            if self.active and self._outlet.yields:
                self.stop()
            if not self.active or not self._enrolled(adapter, device):
                return False
            if len(self._framing.commands) >= MOST_COMMANDS:
                self.finish("limit")
            if (now := time.monotonic()) - self._told_at > _PROGRESS_S:
                self._told_at = now
                self._outlet.tell(frames=self._framing.count)
            self._framing.worked = True
            return self._framing.records

    def _enrolled(self, adapter: Adapter, device: Device) -> bool:
        if self._adapter not in (None, adapter):
            if adapter.api not in self._others:
                self._others.add(adapter.api)
                self._outlet.tell(others=sorted(self._others))
            return False
        if id(device) not in self._devices:
            self._devices[id(device)] = None
            choice = (self._choice or "").lower()
            named = f"{device['renderer']} {device.get('platform', '')}".lower()
            if choice == str(device.get("index")) if choice.isdigit() else choice in named:
                self._adapter = adapter
                if not adapter.renders:
                    self._framing.rule_out_waits()
                self._described.append(device)
                sampled = self._outlet.ask(device=device)
                self._devices[id(device)] = len(self._described) - 1, sampled
            else:
                self._outlet.tell(passed_over=device["renderer"])
        return self._devices[id(device)] is not None

    def samples(self, device: Device) -> bool:
        """Whether this device's commands run one at a time, for the hardware counters."""
        enrolled = self._devices.get(id(device))
        return bool(enrolled and enrolled[1]) and not self._framing.chosen

    def _placed(self, name: str, within: Marks, line: str | None) -> Marks:
        if self._view == "line":
            return (self.ranges.mark(line or self._line()),)
        within = () if self._view == "shader" else within
        if self._view == "draw":
            self._occurrences[key := (name, *(each for each, _ in within))] += 1
            name = f"{name} #{self._occurrences[key]}"
        return *within, self.ranges.mark(name)

    def line(self) -> str | None:
        """For a command that is put together long before it is submitted."""
        return self._line() if self._view == "line" else None

    @contextmanager
    def command(
        self,
        device: Device,
        name: str,
        pieces: list[Piece],
        within: Marks | None = None,
        line: str | None = None,
        alone: bool = False,
    ) -> Iterator[None]:
        """Submit an admitted command inside the block; one that raises is left out.

        The adapter fills the pieces in later. `alone` keeps other threads' commands out.
        """
        adapter, enrolled = self._adapter, self._devices[id(device)]
        assert adapter and enrolled
        with self._lock:
            marks = self._placed(name, self.ranges.current() if within is None else within, line)
            command = Command(marks, enrolled[0], None, pieces)
            if alone or self.samples(device):
                self._framing.serialised = True
                # Between other commands the driver may do work of its own, such as loading one.
                repeats, self._last = name == self._last and not adapter.renders, name
                yield from self._windowed(adapter, command, self.samples(device), repeats)
                return
        yield
        self._framing.commands.append(command)

    def _windowed(
        self, adapter: Adapter, command: Command, sampled: bool, repeats: bool
    ) -> Iterator[None]:
        slot: int | Reason | None = adapter.drain()
        if slot or not sampled or not self._outlet.window("open", repeats):
            yield
        else:
            try:
                yield
                key = self._framing.cuts, command.device, command.path
                slot = adapter.drain() or self._slots.setdefault(key, len(self._slots))
            finally:
                self._outlet.window("close", slot if isinstance(slot, int) else None)
        self._framing.commands.append(command._replace(slot=slot))

    def refuse(self, why: Reason) -> None:
        """Why nothing will be recorded, should it come to that."""
        self._outlet.tell(refused=why)

    def frame(self) -> None:
        self.end_frame(None, MARK)

    def expect_presents(self) -> None:
        """The program has a window, so its waits end no frame."""
        with self._lock:
            self._framing.rule_out_waits()

    def end_frame(self, adapter: Adapter | None, how: str) -> None:
        with self._lock:
            if not self.active or (adapter and adapter is not self._adapter):
                return
            before = self._framing.count
            if self._adapter and how == WAIT and self._framing.undecided:
                self._adapter.resolve()
            if self._framing.end(how):
                self._deliver(self._framing.kept)
            if self._framing.count != before:
                self._occurrences.clear()

    def finish(self, how: str) -> None:
        with self._lock:
            if self.active and self._adapter:
                self._framing.finish(how)
                self._deliver(self._framing.kept)
            self.stop()

    def _deliver(self, frames: Sequence[Frame]) -> None:
        framing = self._framing
        if self._adapter:
            self._adapter.resolve()
            if frames and frames[-1].serialised and not self._adapter.drain():
                self._outlet.window("rest")
            self._outlet.tell(kept=frames, frames=framing.count, settled=framing.settled)
        if framing.settled:
            self.stop()

    def stop(self) -> None:
        self.active = False
        while self.adapters:
            self.adapters.pop().detach()
