"""Describing work as it is issued, so that its rows get the names that `profile` gives them."""

from collections import Counter

from ..capture import sites
from ..capture.scope import Scope
from ..replay.outline import Work
from ..replay.targets import Targets, Window, drawn_framebuffer
from ..table import enums as GL
from ..table import roles
from ..table.commands import Call
from .log import DRAWS, TARGETS, TRANSFERS, WORK
from .marks import Described

NAMING = WORK | TARGETS  # the trap bits that it decides
BETWEEN_RUNS = NAMING & ~TRANSFERS
_WITHIN_RUN = BETWEEN_RUNS & ~DRAWS
_MOST_KNOWN = 4096
_NOWHERE = "", 0, ()
_NONE: tuple[None, str] = None, ""
Named = tuple[int | None, str]
Stack = tuple[str, ...]


class Names:
    """What one context draws to and with. The driver is asked once for each."""

    def __init__(self, scope: Scope, titles: dict[int, str]) -> None:
        self.scope, self.titles = scope, titles
        self._targets: dict[int, Named] = {}
        self._programs: dict[int, Named] = {}

    def forget(self) -> None:
        self._targets.clear()
        self._programs.clear()

    def _ask(self, work: Work, args: Call) -> None:
        scope = self.scope
        if len(self._targets) + len(self._programs) > _MOST_KNOWN:
            self.forget()
        with scope.quiet():
            Targets(scope.gl, self._title, self._window).describe(work, args)

    def _title(self, program: int) -> str:
        return self.titles.get(program, "program")

    def _window(self) -> Window:
        context = self.scope.context
        return 0, context.size() if context.drawable else None

    def target(self, work: Work, args: Call) -> Named:
        framebuffer = drawn_framebuffer(self.scope.gl, work, args)
        key = framebuffer or -self.scope.context.drawable  # contexts may share a window
        if key not in self._targets:
            if framebuffer and self.scope.unsupported:  # its attachments cannot be asked for
                work.target = framebuffer, f"framebuffer {framebuffer}"
            else:
                self._ask(work, args)
            identity = (self.scope, work.target[0]) if framebuffer else key
            self._targets[key] = hash(identity), work.target[1]
        return self._targets[key]

    def program(self, work: Work, args: Call) -> Named:
        program = self.scope.gl.integer(GL.CURRENT_PROGRAM)
        if not program or program not in self._programs:  # with none, a pipeline may be bound
            self._ask(work, args)
            self._programs[program] = hash(work.program[0]), work.program[1]
        return self._programs[program]


class Runs:
    """Follows one thread's runs of work on a target, with Python in as few of its draws as can be.

    A run's name depends on the call stacks of all its draws, so each is seen in full once.
    """

    def __init__(self, view: str) -> None:
        self._view = view
        self._stacks: dict[tuple[object, Stack], set[Stack]] = {}  # by subject and first draw
        self.reset()

    def reset(self) -> None:
        self._subject: object = None
        self._drawn = False
        self._surveyed: set[Stack] | None = None

    def see(self, names: Names, role: str, call: str, args: Call) -> tuple[Described | None, int]:
        """A description if the work needs one, and the traps to set until the next."""
        work, view = Work(0, 0, role, call, _NOWHERE, Counter()), self._view
        drawing = role in (roles.DRAW, roles.CLEAR, roles.BLIT)
        target = names.target(work, args) if drawing and view in ("range", "draw") else _NONE
        shaded = role == roles.DISPATCH or (role == roles.DRAW and view == "shader")
        program = names.program(work, args) if shaded else _NONE
        if view != "range":
            return Described(role, call, sites.caller(), target, program), NAMING
        subject = (roles.DRAW if role == roles.CLEAR else role), target, program
        if subject != self._subject:
            self.reset()
            self._subject = subject
        elif role != roles.DRAW:
            return None, BETWEEN_RUNS
        elif self._drawn and self._surveyed is None:
            return None, _WITHIN_RUN
        described = Described(role, "", ("", 0, sites.caller()[2]), target, program)
        return self._draw(described) if role == roles.DRAW else (described, BETWEEN_RUNS)

    def _draw(self, described: Described) -> tuple[Described | None, int]:
        stack = described.site[2]
        if self._surveyed is None:
            key, self._drawn = (described.target[1], stack), True
            if known := self._stacks.get(key):
                return described._replace(stacks=tuple(known)), _WITHIN_RUN
            if len(self._stacks) > _MOST_KNOWN:
                self._stacks.clear()
            self._surveyed = self._stacks[key] = set()
        new = stack not in self._surveyed
        self._surveyed.add(stack)
        return described if new else None, BETWEEN_RUNS
