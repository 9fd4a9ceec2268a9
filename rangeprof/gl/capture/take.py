"""One attempt at capturing a frame: a snapshot, a stretch of the call log, and the outcome."""

from typing import Any, NamedTuple

from ..rpcap import Capture, Resource, checksum, fingerprint
from ..snapshot import context
from ..snapshot.shared import UnfaithfulError
from ..table import names
from ..table.commands import Call
from ..table.names import Key
from .scope import Scope

_STACKS = {"glPushAttrib": "glPopAttrib", "glPushClientAttrib": "glPopClientAttrib"}


class _Seal(NamedTuple):
    """How things stood when the log had `length` calls."""

    length: int
    work: int
    checks: list[Call]
    rebuilt: list[Key]
    refilled: list[Key]
    had_errors: bool


class Take:
    def __init__(self, scope: Scope, log: list[Call], opening: list[Call]) -> None:
        """`opening` pushes the ranges that are open already."""
        self.scope, self._log, self._first, self._opening = scope, log, len(log), opening
        self.drawable = scope.context.drawable
        self.work = 0
        self.draws = 0  # and dispatches
        self.linked = False
        self.fault = ""
        self.resources: dict[Key, Resource] = {}
        self._snapshot = context.Snapshot(None)
        self._errors_before = scope.errors_seen
        self._seal: _Seal | None = None

    def start_from(self, snapshot: context.Snapshot) -> None:
        self._snapshot, self.resources = snapshot, dict(snapshot.resources)
        self._first, self._errors_before = len(self._log), self.scope.errors_seen

    def refuse(self, fault: str) -> None:
        self.fault = self.fault or fault

    @property
    def sealed(self) -> bool:
        """Whether the outcome of all its work is known."""
        return self._seal is not None and self._seal.work == self.work

    def seal(self) -> None:
        """Read the outcome so far, while the context is still current."""
        scope = self.scope
        with scope.quiet():
            window = self._snapshot.window
            end = context.objects(scope.gl, scope.shared, scope.compatibility, window, fingerprint)
        checks: list[Call] = [
            ("@check", *key, checksum(resource.kind, resource.contents))
            for key, resource in end.resources.items()
            if resource.kind in context.OUTPUT_KINDS and resource.contents
        ]
        rebuilt, refilled = [], []
        for key, before in self.resources.items():
            after = end.resources.get(key)
            if key[0] != "program" and (after is None or after.build != before.build):
                rebuilt.append(key)
            elif after is None or after.contents != before.contents:
                refilled.append(key)
        had_errors = scope.errors_seen > self._errors_before
        self._seal = _Seal(len(self._log), self.work, checks, rebuilt, refilled, had_errors)

    def capture(self, frame: dict[str, Any]) -> Capture:
        """Raises UnfaithfulError."""
        if self.fault:
            raise UnfaithfulError(self.fault)
        if self._seal is None or not self.sealed:
            raise UnfaithfulError("it ended on a thread where its context was not current")
        calls = self._opening + self._log[self._first : self._seal.length] + self._seal.checks
        _check_stacks(calls)
        self._check_used(calls)
        return Capture(
            self.scope.device,
            {**frame, "had_errors": self._seal.had_errors},
            self._snapshot.window,
            list(self.resources.values()),
            self._snapshot.state,
            calls,
            self._seal.rebuilt,
            self._seal.refilled,
        )

    def _check_used(self, calls: list[Call]) -> None:
        """An object that could not be read matters only if the frame can reach it."""
        reached = (
            names.all_references(calls) | names.all_references(self._snapshot.state)
        ) & self.resources.keys()
        reached.add(("vertex_array", 0))
        if any(call[0] in ("glCallList", "glCallLists") for call in calls):
            reached |= {key for key in self.resources if key[0] == "display_list"}
        waiting = list(reached)
        while waiting:
            resource = self.resources[waiting.pop()]
            if resource.fault:
                raise UnfaithfulError(resource.fault)
            for kind, name in names.all_references(resource.build) - reached:
                if (kind, name) in self.resources:
                    reached.add((kind, name))
                    waiting.append((kind, name))
                elif kind != "program" and resource.kind != "display_list":
                    raise UnfaithfulError(
                        f"glDelete{names.CLASSES[kind][0]}s deleted {kind} {name}, which "
                        f"{resource.kind.replace('_', ' ')} {resource.name} still uses"
                    )


def _check_stacks(calls: list[Call]) -> None:
    """What was pushed on an attribute stack before the frame cannot be read."""
    for push, pop in _STACKS.items():
        depth = 0
        for name in (call[0] for call in calls if call[0] in (push, pop)):
            depth += 1 if name == push else -1
            if depth < 0:
                raise UnfaithfulError(f"{pop} restores state that an earlier frame saved")
