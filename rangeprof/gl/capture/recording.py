"""The log of calls, and the takes that are cut from it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from ...model.errors import located
from ..hook.interrupts import is_programs
from ..rpcap import Store
from ..snapshot import programs
from ..snapshot.shared import Shared, UnfaithfulError
from ..table import enums as GL
from ..table import names
from ..table.commands import Call
from . import probes, readings, sites, tally
from .frames import Frames
from .open_ranges import OpenRanges
from .readings import Place, place_of
from .scope import Run, Scope
from .take import Take
from .translate import Translator

MOST_CALLS = 10_000_000
# What a call can be the start of. Those before it cost a GPU nothing, and go into the snapshot. The
# first frame does not start with an upload, so that it leaves the program's set-up out.
NO_FRAME, LATER_FRAMES, ANY_FRAME = range(3)


def describe_fault(error: Exception, doing: str) -> str:
    """Raises the error again if it is the program's."""
    if is_programs(error):
        raise error
    return str(error) if isinstance(error, UnfaithfulError) else f"{doing} failed: {located(error)}"


class Recording:
    """Takes that are open at the same time share the log, which has one place's calls at a time."""

    def __init__(self, frames: Frames) -> None:
        self.frames = frames
        self.store = Store()
        self.log: list[Call] = []
        self.open = OpenRanges()
        self.translator: Translator | None = None  # of the context whose calls can be logged now
        self._place: Place | None = None  # of the log's last calls
        self._translators: dict[Scope, Translator] = {}
        self._groups: dict[Shared, Translator] = {}
        self._probes = probes.Probes()
        self._site: sites.Site | None = None

    def of(self, scope: Scope) -> Translator | None:
        """The translator, if this context is being recorded."""
        recorded = self.translator and self.translator.scope is scope and self.frames.takes
        return self.translator if recorded else None

    def refuse(self, fault: str) -> None:
        for take in self.frames.takes:
            take.refuse(fault)

    @contextmanager
    def _guarded(self, doing: str, takes: list[Take]) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            for take in takes:
                take.refuse(describe_fault(error, doing))

    def before(self, scope: Scope, name: str, starts: int) -> None:
        """Move the log to this context, and start the takes that are due and this call `starts`."""
        frames, place = self.frames, place_of(scope)
        running = [take for take in frames.takes if not take.fault]
        due = [rule for rule in frames.due if starts == ANY_FRAME or (starts and rule.count)]
        if scope.compiling:
            due = []
        if not due and (not frames.takes or (self.of(scope) and place == self._place)):
            return
        if not running:
            self.log.clear()
            self._translators, self._groups, self._place = {}, {}, None
        started = [Take(self.log, place) for _ in due]
        for rule, take in zip(due, started, strict=True):
            rule.take = take
        if running or started:
            with (
                self._guarded(f"reading the state before {name}", running + started),
                scope.quiet(),
            ):
                self._move(place, running + started)
                for take in started:
                    take.begin(readings.state(scope, False), self.open.pushes(scope))
                    self._probes, self._site = probes.Probes(), None

    def _move(self, place: Place, takes: list[Take]) -> None:
        scope, last = place.scope, self._place
        if scope not in self._translators:
            sharer = self._groups.get(scope.shared)
            self._translators[scope] = Translator(scope, self.store.keep, sharer)
            self._groups.setdefault(scope.shared, self._translators[scope])
        self.translator, self._place = (translator := self._translators[scope]), place
        passed = tally.stop(scope)
        if last and last != place:
            if self._translators[last.scope].busy or translator.busy:
                raise UnfaithfulError(
                    "it changes context within a glBegin, a display list, transform feedback or "
                    "conditional rendering"
                )
            self.log.append(readings.move(scope))
            passed, self._probes.owed = ("@passed", None), False
        self.log += [*translator.mappings.stores(), passed, *self.open.catch_up(scope)]
        new = [part for part in place.parts if not all(take.has(part) for take in takes)]
        reading = readings.read(place, new, self.store.keep, None)
        for take in takes:
            take.visit(place, reading)
        for part, resources in reading.resources.items():
            found = defaultdict(set)
            for resource in resources:
                found[resource.kind].add(resource.name)
            for kind in names.CLASSES:
                if part is (scope if kind in names.UNSHARED else scope.shared):
                    translator.known[kind].clear()
                    translator.known[kind].update(found[kind])
            for buffer in found["buffer"]:
                translator.mappings.watch(buffer)
        translator.client_arrays |= reading.client_arrays
        if new or last != place:
            translator.saved.clear()
        tally.start(scope)
        scope.counting = 0

    def leave(self, scope: Scope) -> None:
        """The context is about to stop being current, and may never be so again."""
        self.stop_tally(scope)
        if self.translator and self.translator.scope is scope:
            for take in self.frames.takes:
                if take.work and not take.sealed:
                    self.seal(take, scope, leaving=True)
            self.translator = None

    def probe(self, scope: Scope, dispatched: bool = False) -> None:
        """Where a range may end."""
        translator, takes = self.of(scope), self.frames.takes
        if translator and self._probes.owed and not self._probes.spent and not translator.busy:
            with self._guarded("reading a target", takes):
                self.recount(scope)
                self.log += self._probes.take(scope, takes[-1].shape(place_of(scope)), dispatched)

    def recount(self, scope: Scope) -> None:
        """Log the samples that have passed so far."""
        if scope.tally:
            with scope.quiet():
                self.log.append(tally.stop(scope))
                tally.start(scope)

    def note_site(self) -> None:
        if (site := sites.caller()) != self._site:
            self._site = site
            self.log.append(("@site", *site))

    def count_work(self, draws: bool) -> None:
        self._probes.owed = True
        for rule in self.frames.swaps, self.frames.readbacks:
            if rule and rule.take:
                rule.take.work += 1
                rule.take.draws += draws

    def check_size(self) -> bool:
        """False once the log has outgrown its limit, which refuses every take."""
        if len(self.log) <= MOST_CALLS:
            return True
        self.refuse(f"it makes more than {MOST_CALLS:,} calls")
        self.log.clear()
        return False

    def linked(self, scope: Scope, program: int) -> None:
        """A program that is linked in the frame joins the snapshot, as it is when new."""
        takes = [take for take in self.frames.takes if take.has(scope.shared)]
        if not takes:
            return
        link = scope.shared.programs[program]
        with scope.readable() as gl:
            resource = programs.describe(gl, program, link)
        for take in takes:
            take.add_program(scope, resource)
        if self.of(scope) and scope.gl.integer(GL.CURRENT_PROGRAM) == program:
            self.log.append(("glUseProgram", link.serial))

    def seal(self, take: Take, scope: Scope, *, leaving: bool = False) -> None:
        if take.fault:
            return
        with self._guarded("reading the frame's output", [take]), scope.quiet():
            written = []
            if translator := self.translator if self._place == place_of(scope) else None:
                self.log += translator.mappings.stores()
                self.stop_tally(scope)
                if self._probes.owed and not self._probes.spent:
                    written = probes.written(scope, dispatched=False)
            going_on = self._place if self.translator and not leaving else None
            take.seal(place_of(scope), going_on, written)

    def stop_tally(self, scope: Scope) -> None:
        if scope.tally and not scope.compiling:
            with scope.quiet():
                passed = tally.stop(scope)
            if self.translator and self.translator.scope is scope:
                self.log.append(passed)

    def yield_tally(self, scope: Scope, name: str, args: Call, run: Run) -> None:
        """Around one of the program's own calls about an occlusion query."""
        self.stop_tally(scope)
        if not self.of(scope) or scope.compiling:
            return
        run()
        if name in tally.BEGINS:
            self.log.append(("@passed", None))
            scope.counting = args[-1] if args[0] == tally.target(scope) else 0
        elif name in tally.ENDS:
            with scope.quiet():
                self.log.append(tally.passed(scope, scope.counting))
                scope.counting = 0
                tally.start(scope)
