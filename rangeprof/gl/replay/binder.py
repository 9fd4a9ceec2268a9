"""Turning recorded calls into functions with their arguments ready, in the replay's own names."""

import ctypes as ct
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from operator import index as integer
from typing import Any

from ..api import Api
from ..rpcap import Blob, Data, unpacked
from ..snapshot.shared import UNLINKED
from ..snapshot.surfaces import Surface, window_buffer
from ..table import names, roles
from ..table.commands import C_TYPES, Call, Command, Parameter, command
from ..table.names import Key
from . import programs
from .effects import Effects
from .windows import SELECTS_BUFFERS, Windows, on_pbuffer

Op = tuple[Callable[..., Any], tuple[Any, ...]]
# Without argument types, and keeping the GIL, ctypes makes its fastest calls.
_BARE = ct.PYFUNCTYPE(None)
_NO_OBJECT = UNLINKED
_REMEMBERED = 4096
_MOST_READBACK = 8 << 30


def execute(ops: Iterable[Op]) -> None:
    for function, args in ops:
        function(*args)


class Binder:
    """Calls are bound in the order in which they run, so that it knows whose uniforms they set.

    An object's name is a cell that every op shares, so an object can be made anew in each pass.
    """

    def __init__(self, gl: Api, windows: Windows, clear: Callable[[], object]) -> None:
        """`clear` puts the context back in its initial state."""
        self._gl, self._effects = gl, Effects(gl, windows)
        self.windows, self._clear = windows, clear
        self._cells: dict[Key, ct.c_uint32] = defaultdict(lambda: ct.c_uint32(_NO_OBJECT))
        self.programs: dict[int, programs.Program] = {}
        self._kept: list[object] = []  # memory that the driver goes on writing to
        self.paced = False  # whether the CPU's waits matter: they do if it writes mapped memory
        self._window_buffer = window_buffer(gl)
        self._program = self._pipeline = 0
        self._active: dict[int, int] = {}  # each pipeline's program for glUniform*
        self._unpacked: dict[Blob, bytes] | None = None
        self._binding = cache(self._make_binding)

    def cell(self, kind: str, name: int) -> ct.c_uint32:
        return self._cells[kind, name] if name else ct.c_uint32(0)

    def hold_data(self) -> None:
        """Ops that are bound from now on will be run many times, and share their data."""
        self._unpacked = {}

    def delete(self, kind: str, name: int) -> None:
        cell = self.cell(kind, name)
        if cell.value not in (0, _NO_OBJECT):
            self._gl.delete(kind, cell.value)
            cell.value = _NO_OBJECT

    def bind(self, call: Call) -> Op:
        return self._binding(call[0])(call[1:])

    def _data(self, data: Data) -> bytes:
        if isinstance(data, bytes) or self._unpacked is None:
            return unpacked(data)
        if data not in self._unpacked:
            self._unpacked[data] = unpacked(data)
        return self._unpacked[data]

    def _make_binding(self, name: str) -> Callable[[Call], Op]:
        if name.startswith("@"):
            return lambda args: self._effect(name, args)
        called = command(name)
        if roles.role(name) not in (roles.STATE, *roles.WORK):
            raise ValueError(f"{name} has no place in a capture")
        if name in names.MAKERS:
            make = partial(self._make, name, names.MAKERS[name])
            return lambda args: (make, (args[:-2], names.unpack(args[-1])))
        if name in names.DELETERS:
            delete = partial(self._delete, names.DELETERS[name])
            return lambda args: (delete, (names.unpack(args[-1]),))
        function = _BARE(self._gl.address(name))
        converters = [self._converter(parameter) for parameter in called.parameters]
        adjust, naming = self._adjustment(called), names.takes_names(called)

        def bind(args: Call) -> Op:
            ready = [convert(value) for convert, value in zip(converters, args, strict=True)]
            for index, kind in names.name_arguments(called, args) if naming else ():
                if isinstance(args[index], int):
                    ready[index] = self.cell(kind, args[index])
                elif args[index] is not None:
                    ready[index] = _Names([self.cell(kind, n) for n in names.unpack(args[index])])
            if name in ("glSelectBuffer", "glFeedbackBuffer"):
                self._kept.append(ready[-1])
            return function, tuple(ready)

        # A frame makes the same few calls over and over. Floats that are equal may yet differ.
        plain = all(each.type in "bBhHiIqQ" for each in called.parameters)
        ready = lru_cache(_REMEMBERED)(bind) if plain else bind
        return (lambda args: ready(adjust(args))) if adjust else ready

    def _converter(self, parameter: Parameter) -> Callable[[Any], Any]:
        if parameter.output:
            return _scratch
        if parameter.pointer:
            return self._pointer
        return C_TYPES[parameter.type] if parameter.type in "qQfd" else integer

    def _pointer(self, value: Any) -> Any:
        if isinstance(value, bytes | Blob):
            return self._data(value)
        if isinstance(value, tuple):  # a client array, without its first so many bytes
            return Shifted(self._data(value[0]), value[1])
        if isinstance(value, dict):
            return Pointers(list(map(self._data, value["each"])))
        return ct.c_void_p(value)

    def _adjustment(self, called: Command) -> Callable[[Call], Call] | None:
        """For a command whose arguments mean something else on this driver or surface."""
        name = called.name
        if "location" in called.index:
            return partial(self._relocated, "program" in called.index)
        if name in ("glUniformBlockBinding", "glShaderStorageBlockBinding"):
            return partial(self._reindexed, name)
        if name in ("glUseProgram", "glBindProgramPipeline", "glActiveShaderProgram"):
            return partial(self._followed, name)
        return partial(on_pbuffer, self._window_buffer) if SELECTS_BUFFERS.fullmatch(name) else None

    def _followed(self, name: str, args: Call) -> Call:
        if name == "glUseProgram":
            self._program = args[0]
        elif name == "glBindProgramPipeline":
            self._pipeline = args[0]
        else:
            self._active[args[0]] = args[1]
        return args

    def _relocated(self, named: bool, args: Call) -> Call:
        serial = args[0] if named else self._program or self._active.get(self._pipeline, 0)
        program, location = self.programs.get(serial), args[named]
        mapped = program.locations.get(location, location) if program else location
        return args if mapped == location else (*args[:named], mapped, *args[named + 1 :])

    def _reindexed(self, name: str, args: Call) -> Call:
        indices = self.programs[args[0]].blocks[name] if args[0] in self.programs else []
        return (args[0], indices[args[1]], args[2]) if args[1] < len(indices) else args

    def _make(self, maker: str, kind: str, head: Call, recorded: list[int]) -> None:
        for name in recorded:
            self.cell(kind, name).value = self._gl.one(maker, *head, 1)

    def _delete(self, kind: str, recorded: list[int]) -> None:
        for name in recorded:
            self.delete(kind, name)

    def _link(self, serial: int, recipe: dict[str, Any]) -> None:
        self.programs[serial] = programs.build(self._gl, recipe)
        self.cell("program", serial).value = self.programs[serial].name

    def _wait(self) -> None:
        if self.paced:
            self._gl.glFinish()

    @contextmanager
    def switching(self, window: int) -> Iterator[None]:
        """Around the calls that set the state of another of the program's contexts."""
        self.windows.use(window)
        self._clear()
        yield
        self._gl.errors()  # a snapshot sets state whether or not this context has it

    def _switch(self, window: int, ops: list[Op]) -> None:
        with self.switching(window):
            execute(ops)

    def _effect(self, name: str, args: Call) -> Op:
        effects = self._effects
        match name:
            case "@program":
                return self._link, args
            case "@window":
                return self.windows.add, args
            case "@switch":
                return self._switch, (args[0], list(map(self.bind, args[1])))
            case "@wait":
                return self._wait, ()
            case "@condition":
                return effects.condition, args
            case "@map":
                return self._gl.glMapNamedBufferRange, (self.cell("buffer", args[0]), *args[1:])
            case "@fill" | "@store":
                write = effects.fill if name == "@fill" else effects.store
                return write, (self.cell("buffer", args[0]), args[1], self._data(args[2]))
            case "@texels":
                return effects.texels, (
                    self.cell("texture", args[0]),
                    *args[1:-1],
                    self._data(args[-1]),
                )
            case "@surface":
                surface, again = Surface(*args[:-3]), self._unpacked is not None
                texels = *args[-3:-1], self._data(args[-1])
                return effects.surface, (self.cell(*surface[:2]), surface, *texels, again)
        raise ValueError(f"{name} has no place here")


def _scratch(value: Any) -> Any:
    """For a readback, memory of its size; or else an offset into the pack buffer."""
    if not isinstance(value, tuple):
        return ct.c_void_p(integer(value or 0))
    if not 0 <= value[0] <= _MOST_READBACK:
        raise ValueError(f"a readback of {value[0]:,} bytes")
    return ct.create_string_buffer(value[0])


class Shifted:
    def __init__(self, data: bytes, skipped: int) -> None:
        self.data, self.skipped = data, skipped
        self._as_parameter_ = ct.c_void_p((ct.cast(data, ct.c_void_p).value or 0) - skipped)  # type: ignore[arg-type]


class Pointers:
    def __init__(self, data: list[bytes]) -> None:
        self.data = data
        self._as_parameter_ = (ct.c_char_p * len(data))(*data)


class _Names:
    def __init__(self, cells: list[ct.c_uint32]) -> None:
        self._cells = cells

    @property
    def _as_parameter_(self) -> bytes:
        return names.pack(*(cell.value for cell in self._cells))
