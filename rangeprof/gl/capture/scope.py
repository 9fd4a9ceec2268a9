"""What the recorder knows of one context."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from ...model.errors import CannotMeasureError
from ...model.reasons import Reason
from ..api import Api
from ..api_es import EsApi
from ..hook.interrupts import no_finalizers
from ..hook.windowing import Context, Windowing
from ..identity import identify
from ..snapshot.shared import Shared, UnfaithfulError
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
    def __init__(self, context: Context, gl: Api, shared: Shared, windowing: Windowing) -> None:
        self.context, self.shared = context, shared
        self._desktop, self._windowing = gl, windowing
        self._hushed: ExitStack | None = None
        self.compiling: Compiling | None = None
        self.groups: list[tuple[int, str]] = []  # open debug groups, each with when it was opened
        self.errors: list[int] = []  # the program's, taken from the driver and owed to glGetError
        self.errors_seen = 0
        self.elements: list[int] | None = None  # those of glArrayElement, since a glBegin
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
        self.es = self.device.get("api") == "gles"
        self.compatibility = bool(self.device.get("compatibility")) and not self.es
        self.gl = EsApi(gl.address) if self.es else gl
        # To such a window, glFlush is what a swap is to others.
        self.single_buffered = bool(
            context.system == "glX"
            and context.drawable
            and gl.maybe(1, "glGetIntegerv", GL.DOUBLEBUFFER) == [0]
        )
        self._reads_itself = not self.es
        if self.es and not self.unsupported:
            with gl.temporary("buffer") as made:  # NVIDIA's ES takes the desktop's functions too
                self._reads_itself = bool(made)
        gl.errors()

    def _hush(self) -> None:
        for error in self.gl.errors():
            self.errors_seen += 1
            if error not in self.errors:
                self.errors.append(error)
        self._hushed = ExitStack()
        self._hushed.enter_context(no_finalizers())
        self._hushed.enter_context(self.gl.disabled(GL.DEBUG_OUTPUT))

    def _unhush(self) -> None:
        if self._hushed:
            self._hushed.close()
        self._hushed = None
        self.gl.errors()

    @contextmanager
    def quiet(self) -> Iterator[None]:
        """Our own calls within add no error or debug message, and swallow none of the program's."""
        if self._hushed:
            yield
            return
        self._hush()
        try:
            yield
        finally:
            self._unhush()

    def aloud(self, run: Run) -> Any:
        """Make the program's own call from within `quiet`."""
        self._unhush()
        try:
            return run()
        finally:
            self._hush()

    @contextmanager
    def readable(self) -> Iterator[Api]:
        """Quietly, desktop OpenGL with this context's shared objects and window."""
        with self.quiet():
            if self._reads_itself:
                yield self._desktop
                return
            self.gl.glFinish()
            with self._windowing.desktop_guest(self.context) as entered:
                if not entered:
                    raise UnfaithfulError(
                        "the driver lets no desktop context read this OpenGL ES context's objects"
                    )
                yield self._desktop

    def next_error(self, run: Run) -> int:
        error: int = self.errors.pop(0) if self.errors else run()
        self.errors_seen += bool(error)
        return error

    def object_of(self, command: Command, args: Call, parameter: str, binding: int | None) -> int:
        """The object that a command names, or else the one that is bound."""
        if parameter in command.index:
            return int(args[command.index[parameter]])
        return self.gl.integer(binding) if binding else 0
