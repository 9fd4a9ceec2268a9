"""Which frame is kept. Swaps and readbacks each count, and record, until a swap settles it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from ...model.reasons import Reason, reason
from ..rpcap import Capture
from ..snapshot.shared import UnfaithfulError
from .ends import EXIT, MARK, PATIENCE_S, PATIENCE_WITH_WINDOW_S, READBACK, SWAP, Ends
from .scope import Scope
from .take import Take

# Without --frame: the first frame from the third on that links nothing and does about as much work
# as the one before; failing that, the tenth or the last.
_FIRST_STEADY, _LAST_TRIED = 3, 10
TRIGGERED = 1 << 62  # the number of the wanted frame until `Frames.trigger` is called
_LOADING_S = 5.0  # for which frames that only clear or copy are taken for a loading screen


class Outlet(Protocol):
    def progress(self, **fields: int) -> None:
        """What the program has got to."""

    def claim(self) -> bool:
        """Whether this process is the one to capture."""

    def frame_ended(self, count: int) -> None: ...

    def deliver(self, outcome: Capture | Reason | None) -> None:
        """The best result so far, which replaces the one before."""

    def settle(self, waited: bool) -> None:
        """The last result stands."""

    def swapped(self) -> None:
        """The program draws on after that."""


@dataclass
class Rule:
    wanted: int | None = None  # the frame's number, or None for a steady one
    count: int = 0  # frames that have ended
    take: Take | None = None
    previous: tuple[int, str] = (0, "")  # the last take's work and fault
    delivered_at: float | None = None  # when it first had a result
    draws: int = 0  # and dispatches, in its result
    decided_at: float | None = None


class Frames:
    def __init__(
        self, wanted: int | None, only: str | None, patience: float, outlet: Outlet
    ) -> None:
        """`only` is SWAP or READBACK, to use just that rule. `patience` is a least one."""
        self._outlet = outlet
        self.swaps = Rule(wanted) if only != READBACK else None
        self.readbacks = Rule(wanted) if only != SWAP else None
        self.worked = False  # since the last end of a frame
        self._kinds: set[str] = set()  # of ends that the program has shown
        self.settled = False
        self._ends = Ends(only)
        self._patience = max(patience, PATIENCE_S)

    @property
    def rules(self) -> list[Rule]:
        return [] if self.settled else [rule for rule in (self.swaps, self.readbacks) if rule]

    @property
    def takes(self) -> list[Take]:
        return [rule.take for rule in self.rules if rule.take]

    def wants(self, rule: Rule, ahead: int = 1) -> bool:
        return rule.decided_at is None and rule.wanted in (None, rule.count + ahead)

    @property
    def due(self) -> list[Rule]:
        """The rules whose next call starts a take."""
        return [rule for rule in self.rules if not rule.take and self.wants(rule)]

    @property
    def watches_work(self) -> bool:
        """Whether an end, or a trigger, depends on there having been work since the last end."""
        undecided = self.leading.count < 2 or self.leading.wanted == TRIGGERED
        return bool(self.readbacks) or self._kinds >= {SWAP, MARK} or undecided

    def trigger(self, ahead: int) -> None:
        """Want the frame that ends so many ends from now, if none has been chosen yet."""
        for rule in self.rules:
            if rule.wanted == TRIGGERED:
                rule.wanted = rule.count + ahead

    def coasts_until(self, how: str) -> int:
        """The count up to which ends of this kind need only be counted, or 0."""
        until = (self.leading.wanted or 0) - 3
        plain = (how == READBACK) == bool(self.readbacks) and not self._kinds >= {SWAP, MARK}
        return until if plain and 2 <= self.leading.count < until else 0

    def end(self, how: str, seal: Callable[[Take], None]) -> None:
        rule = self.readbacks if how == READBACK else self.swaps
        if rule is None or self.settled:
            return
        self._kinds.add(how)
        if not self._ends(how, self.worked):
            return
        if how != READBACK and self.readbacks:
            if self.readbacks.delivered_at:
                self._outlet.deliver(None)
            self.readbacks = None
        self.worked = False
        self._close(rule, how, seal)
        if rule.decided_at is not None:
            provisional = rule is self.readbacks and self.swaps is not None
            if not provisional or time.monotonic() - rule.decided_at >= self._patience:
                self.settle(waited=provisional)

    def forget(self, scope: Scope) -> None:
        """What this context has done so far belongs to no frame."""
        for rule in self.rules:
            if rule.take and rule.take.place.scope is scope:
                rule.take = None
        self.worked = False

    def settle(self, waited: bool = False) -> None:
        self.settled = True
        self._outlet.settle(waited)

    @property
    def leading(self) -> Rule:
        """The rule that applies if the program ends now."""
        rule = self.readbacks if self.readbacks and self.readbacks.count else self.swaps
        return rule or self.readbacks or Rule()

    def exit(self, seal: Callable[[Take], None]) -> None:
        rule = self.leading
        take = None if self.settled else rule.take
        if take and take.work and (not rule.delivered_at or take.draws > rule.draws):
            self._close(rule, EXIT, seal)

    def _close(self, rule: Rule, how: str, seal: Callable[[Take], None]) -> None:
        wanted, take, rule.take = self.wants(rule), rule.take, None
        rule.count += 1
        if not wanted:
            return
        steady, now = False, time.monotonic()
        if take and (take.work or take.fault) and (take.draws or not rule.draws):
            seal(take)
            work, fault = rule.previous
            alike = abs(take.work - work) <= 0.1 * work and take.fault == fault
            steady = rule.count >= _FIRST_STEADY and alike and not take.linked
            self._deliver(take, {"number": rule.count, "ended_by": how})
            rule.previous, rule.draws = (take.work, take.fault), take.draws
            rule.delivered_at = rule.delivered_at or now
        elif rule.wanted:
            self._outlet.deliver(reason("no-work", f"frame {rule.count} draws nothing"))
            rule.delivered_at = now
        drawn = rule.draws or (rule.delivered_at and now - rule.delivered_at > _LOADING_S)
        if rule.wanted or (drawn and (steady or rule.count >= _LAST_TRIED)):
            rule.decided_at = now

    def _deliver(self, take: Take, frame: dict[str, Any]) -> None:
        try:
            capture = take.capture(frame)
        except UnfaithfulError as error:
            self._outlet.deliver(reason("unfaithful-frame", f"in frame {frame['number']}, {error}"))
            return
        if capture.window and capture.window["double"] and capture.window["width"] > 16:
            self._patience = max(self._patience, PATIENCE_WITH_WINDOW_S)
        self._outlet.progress(draws=take.draws)
        self._outlet.deliver(capture)
