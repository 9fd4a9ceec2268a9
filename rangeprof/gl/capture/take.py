"""One attempt at capturing a frame: snapshots, a stretch of the call log, and the outcome."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from ..rpcap import Capture, Resource, checksum, fingerprint
from ..snapshot import context
from ..snapshot.shared import Shared, UnfaithfulError
from ..table import names
from ..table.commands import Call
from ..table.names import Key
from . import desktop, readings
from .readings import Part, Place, Reading, Shape
from .scope import Scope
from .spaces import Space


class _Seal(NamedTuple):
    """How things stood when the log had `length` calls."""

    length: int
    work: int
    checks: list[Call]
    rebuilt: list[Key]
    refilled: list[Key]
    had_errors: bool


class Take:
    """Each part is read when the frame first comes to it, and again when the frame has left it."""

    def __init__(self, log: list[Call], place: Place) -> None:
        self._log, self.place = log, place
        self.work = 0
        self.draws = 0  # and dispatches
        self.linked = False
        self.fault = ""
        self._first = 0
        self._opening: list[Call] = []
        self._state: list[Call] = []
        self._before: dict[Part, dict[Key, Resource]] = {}
        self._after: dict[Part, dict[Key, Resource]] = {}
        self._touched: set[Part] = set()  # since the last seal
        self._groups: list[Shared] = []
        self._errors: dict[Scope, int] = {}  # how many each context had had before
        self._windows: dict[Part, Shape] = {}
        self._seal: _Seal | None = None

    def begin(self, state: list[Call], opening: list[Call]) -> None:
        """At the log's present end. `opening` pushes the ranges that are open already."""
        self._first, self._state, self._opening = len(self._log), state, opening

    def has(self, part: Part) -> bool:
        return part in self._before

    def shape(self, place: Place) -> Shape | None:
        return self._windows.get(place.window)

    def visit(self, place: Place, reading: Reading) -> None:
        """Calls are about to be made there. The reading has every part that is new to the take."""
        scope, first = place.scope, self.place.scope
        if (scope.device["renderer"], scope.device["uuid"]) != (
            first.device["renderer"],
            first.device["uuid"],
        ):
            raise UnfaithfulError(f"it also draws on another GPU, {scope.device['renderer']}")
        self._errors.setdefault(scope, scope.errors_seen)
        if scope.shared not in self._groups:
            self._groups.append(scope.shared)
        if reading.shape and not self.has(place.window):
            self._windows[place.window] = reading.shape
        for part in place.parts:
            if not self.has(part):
                self._before[part] = self._renamed(place, reading.resources[part])
        self._touched.update(place.parts)

    def add_program(self, scope: Scope, resource: Resource) -> None:
        self._before[scope.shared][resource.key] = Space(0, 0, 0, scope.es).resource(resource)
        self.linked = True

    def _space(self, place: Place) -> Space:
        scope, windows = place.scope, list(self._windows)
        number = list(self._errors).index(scope) if scope in self._errors else 0
        window = windows.index(place.window) if place.window in windows else 0
        return Space(self._groups.index(scope.shared), number, window, scope.es)

    def _renamed(self, place: Place, resources: list[Resource]) -> dict[Key, Resource]:
        space, found = self._space(place), {}
        for resource in map(space.resource, resources):
            kind, name = resource.key
            if kind == "window" and name:
                resource.build.append(("@window", name, self._windows[place.window]))
            default = space.context if kind in names.UNSHARED and not name else 0
            if not default and not (kind == "default_texture" and space.group):
                found[resource.key] = resource
        return found

    def refuse(self, fault: str) -> None:
        self.fault = self.fault or fault

    @property
    def sealed(self) -> bool:
        """Whether the outcome of all its work is known."""
        return self._seal is not None and self._seal.work == self.work

    def seal(self, here: Place, going_on: Place | None, written: list[Key]) -> None:
        """Read the outcome so far, as far as this thread's place reaches.

        Calls may go on at `going_on` without a visit. `written` has what the last work wrote here.
        """
        for part in self._touched:
            self._after.pop(part, None)
        stale = [part for part in here.parts if self.has(part) and part not in self._after]
        reading = readings.read(here, stale, fingerprint, self.shape(here))
        for part, resources in reading.resources.items():
            self._after[part] = self._renamed(here, resources)
        self._touched = set(going_on.parts if going_on else ())
        checks = {
            key: ("@check", *key, checksum(resource.kind, resource.contents))
            for resources in self._after.values()
            for key, resource in resources.items()
            if resource.kind in context.OUTPUT_KINDS and resource.contents
        }
        last = [checks[key] for each in written if (key := self._space(here).key(each)) in checks]
        rebuilt, refilled = [], []
        for part, held in self._before.items():
            for key, before in held.items():
                after = self._after.get(part, {}).get(key)
                remade = after is None or after.build != before.build
                if remade and key[0] not in ("program", "window"):
                    rebuilt.append(key)
                elif after is None or after.contents != before.contents:
                    refilled.append(key)
        rebuilt += [("transform_feedback", 0)] * (len(self._errors) > 1)
        had_errors = any(scope.errors_seen > seen for scope, seen in self._errors.items())
        ending = [*[("@probe", last)] * bool(last), *checks.values()]
        self._seal = _Seal(len(self._log), self.work, ending, rebuilt, refilled, had_errors)

    def _stretches(self, end: int) -> Iterator[tuple[Space, list[Call], list[Call]]]:
        """For each stay in one place, its state and its calls, fit for the replay's context."""
        log = self._log
        moves = [i for i in range(self._first, end) if log[i][0] == "@move"]
        for start, stop in pairwise([self._first - 1, *moves, end]):
            place, state = log[start][1:] if start >= self._first else (self.place, self._state)
            space, shape = self._space(place), self.shape(place)
            both = space.calls(state), space.calls(log[start + 1 : stop])
            linear = space.es and shape and not shape["srgb"]
            state, calls = map(desktop.LinearWindow(), both) if linear else both
            yield space, state, calls

    def capture(self, frame: dict[str, Any]) -> Capture:
        """Raises UnfaithfulError."""
        if self.fault:
            raise UnfaithfulError(self.fault)
        if self._seal is None or not self.sealed:
            raise UnfaithfulError("it ended on a thread where its context was not current")
        (_, state, calls), *later = self._stretches(self._seal.length)
        for space, its_state, its_calls in later:
            calls += [("@switch", space.window, its_state), *its_calls]
        calls = self._opening + calls + self._seal.checks
        resources = {key: r for part in self._before.values() for key, r in part.items()}
        _check_used(resources, calls, state)
        legacy = any(scope.device["compatibility"] for scope in self._errors)
        return Capture(
            {**self.place.scope.device, "compatibility": legacy},
            {**frame, "had_errors": self._seal.had_errors},
            next(iter(self._windows.values()), None),
            list(resources.values()),
            state,
            calls,
            self._seal.rebuilt,
            self._seal.refilled,
        )


def _check_used(resources: dict[Key, Resource], calls: list[Call], state: list[Call]) -> None:
    """An object that could not be read matters only if the frame can reach it."""
    held = (names.all_references(each.build) for each in resources.values())
    if not any(each.fault for each in resources.values()) and resources.keys() >= set().union(
        *held
    ):
        return
    reached = (names.all_references(calls) | names.all_references(state)) & resources.keys()
    reached.add(("vertex_array", 0))
    if any(call[0] in ("glCallList", "glCallLists") for call in calls):
        reached |= {key for key in resources if key[0] == "display_list"}
    waiting = list(reached)
    while waiting:
        resource = resources[waiting.pop()]
        if resource.fault:
            raise UnfaithfulError(resource.fault)
        for kind, name in names.all_references(resource.build) - reached:
            if (kind, name) in resources:
                reached.add((kind, name))
                waiting.append((kind, name))
            elif kind != "program" and resource.kind != "display_list":
                raise UnfaithfulError(
                    f"glDelete{names.CLASSES[kind][0]}s deleted {kind} {name}, which "
                    f"{resource.kind.replace('_', ' ')} {resource.name} still uses"
                )
