"""What the recorder knows of one context."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from ...model.errors import CannotMeasureError
from ...model.reasons import Reason
from ..api import Api
from ..hook.windowing import Context
from ..identity import identify
from ..snapshot.shared import Shared
from ..table import enums as GL
from ..table.commands import Call, Command

# Makes the program's own call the first time, and gives its result every time.
Run = Callable[[], Any]


@dataclass
class Compiling:
    """A display list between glNewList and glEndList."""

    name: int
    executes: bool
    calls: list[Call] = field(default_factory=list)
    fault: str = ""


class Scope:
    def __init__(self, context: Context, gl: Api, shared: Shared) -> None:
        self.context, self.gl, self.shared = context, gl, shared
        self.compiling: Compiling | None = None
        self.groups: list[tuple[int, str]] = []  # open debug groups, each with when it was opened
        self.errors: list[int] = []  # the program's, taken from the driver and owed to glGetError
        self.errors_seen = 0
        self.tally = 0  # our query of the samples passed, while it runs
        self.counting = 0  # the program's own, if it began within the takes
        self.reading = False  # a buffer is mapped for reading
        self.new = True  # it has seen nothing but glClear, and has not been released or swapped
        self.device: dict[str, Any] = {}
        self.unsupported: Reason | None = None
        try:
            self.device = identify(gl)
        except CannotMeasureError as error:
            self.unsupported = error.reason
        self.compatibility = bool(self.device.get("compatibility"))
        gl.errors()

    @contextmanager
    def quiet(self) -> Iterator[None]:
        """Our own calls within add no error or debug message, and swallow none of the program's."""
        for error in self.gl.errors():
            self.errors_seen += 1
            if error not in self.errors:
                self.errors.append(error)
        try:
            with self.gl.disabled(GL.DEBUG_OUTPUT):
                yield
        finally:
            self.gl.errors()

    def next_error(self, run: Run) -> int:
        error: int = self.errors.pop(0) if self.errors else run()
        self.errors_seen += bool(error)
        return error

    def object_of(self, command: Command, args: Call, parameter: str, binding: int | None) -> int:
        """The object that a command names, or else the one that is bound."""
        if parameter in command.index:
            return int(args[command.index[parameter]])
        return self.gl.integer(binding) if binding else 0
