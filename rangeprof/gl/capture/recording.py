"""The log of calls, and the takes that are cut from it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import RLock

from ...model.errors import located
from ..rpcap import Store
from ..snapshot import context, programs
from ..snapshot.shared import UnfaithfulError
from ..table import enums as GL
from ..table.commands import Call
from . import sites, tally
from .frames import Frames
from .scope import Run, Scope
from .take import Take
from .translate import Translator

MOST_CALLS = 10_000_000
# What a call can be the start of. Those before it cost a GPU nothing, and go into the snapshot. The
# first frame does not start with an upload, so that it leaves the program's set-up out.
NO_FRAME, LATER_FRAMES, ANY_FRAME = range(3)


def describe_fault(error: Exception, doing: str) -> str:
    return str(error) if isinstance(error, UnfaithfulError) else f"{doing} failed: {located(error)}"


class Recording:
    """Takes that are open at the same time are of one context, and share the log."""

    def __init__(self, frames: Frames) -> None:
        self.frames = frames
        self.store = Store()
        self.log: list[Call] = []
        self.translator: Translator | None = None
        self.lock = RLock()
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

    def before(
        self, scope: Scope, name: str, starts: int, open_ranges: Callable[[], list[Call]]
    ) -> None:
        """Start the takes that are due, if this call `starts` ANY_FRAME or LATER_FRAMES."""
        with self.lock:
            frames = self.frames
            for rule in frames.rules:
                take = rule.take
                if take and (take.scope is not scope or take.drawable != scope.context.drawable):
                    if take.work:
                        take.refuse(f"{name} is called on a second context or window")
                    else:
                        rule.take = None
            due = [r for r in frames.due if starts == ANY_FRAME or (starts and r.count)]
            if not due or scope.compiling:
                return
            if all(take.fault for take in frames.takes):
                self.log.clear()
                self.translator = Translator(scope, self.store.keep)
            started = [Take(scope, self.log, open_ranges()) for _ in due]
            with self._guarded("reading the state", started):
                self._start(scope, started)
            for rule, take in zip(due, started, strict=True):
                rule.take = take

    def _start(self, scope: Scope, takes: list[Take]) -> None:
        translator, self._site = self.translator, None
        assert translator
        with scope.quiet():
            self.log += [*translator.mappings.stores(), tally.stop(scope)]
            size = scope.context.size()
            snapshot = context.take(
                scope.gl, scope.shared, scope.compatibility, size, self.store.keep
            )
            translator.known = set(snapshot.resources)
            translator.client_arrays |= snapshot.client_arrays
            for kind, name in snapshot.resources:
                if kind == "buffer":
                    translator.mappings.watch(name)
            tally.start(scope)
            scope.counting = 0
        for take in takes:
            take.start_from(snapshot)

    def note_site(self) -> None:
        if (site := sites.caller()) != self._site:
            self._site = site
            self.log.append(("@site", *site))

    def count_work(self, draws: bool) -> None:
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
        takes = [take for take in self.frames.takes if take.scope.shared is scope.shared]
        if not takes:
            return
        link = scope.shared.programs[program]
        with scope.quiet():
            resource = programs.describe(scope.gl, program, link)
        for take in takes:
            take.resources[resource.key], take.linked = resource, True
        if self.of(scope) and scope.gl.integer(GL.CURRENT_PROGRAM) == program:
            self.log.append(("glUseProgram", link.serial))

    def seal(self, take: Take) -> None:
        if self.translator and not take.fault:
            with self._guarded("reading the frame's output", [take]):
                self.log += self.translator.mappings.stores()
                self.stop_tally(take.scope)
                take.seal()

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
            scope.counting = args[-1] if args[0] == GL.SAMPLES_PASSED else 0
        elif name in tally.ENDS:
            with scope.quiet():
                self.log.append(tally.passed(scope, scope.counting))
                scope.counting = 0
                tally.start(scope)
