"""Following EGL and GLX: which context is current where, what it shares, and when it swaps."""

import ctypes as ct
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from threading import get_ident
from typing import Any, Protocol

from . import guests
from .memory import Jump, address_of, rebind, redirect_export

# For each function: what it does, and its result and arguments (p pointer or XID, i int, v void).
# In the arguments, C is the context, S the one that it shares with, and D the drawable.
_FUNCTIONS = {
    "eglGetProcAddress": ("lookup", "p", "p"),
    "eglCreateContext": ("create", "p", "ppSp"),
    "eglMakeCurrent": ("switch", "i", "pDpC"),
    "eglReleaseThread": ("switch", "i", ""),
    "eglDestroyContext": ("destroy", "i", "pC"),
    "eglTerminate": ("destroy", "i", "p"),
    "eglSwapBuffers": ("swap", "i", "pp"),
    "eglSwapBuffersWithDamageEXT": ("swap", "i", "pppi"),
    "eglSwapBuffersWithDamageKHR": ("swap", "i", "pppi"),
    "glXGetProcAddress": ("lookup", "p", "p"),
    "glXGetProcAddressARB": ("lookup", "p", "p"),
    "glXCreateContext": ("create", "p", "ppSi"),
    "glXCreateNewContext": ("create", "p", "ppiSi"),
    "glXCreateContextAttribsARB": ("create", "p", "ppSip"),
    "glXMakeCurrent": ("switch", "i", "pDC"),
    "glXMakeContextCurrent": ("switch", "i", "pDpC"),
    "glXDestroyContext": ("destroy", "v", "pC"),
    "glXSwapBuffers": ("swap", "v", "pp"),
    "glXUseXFont": ("font", "v", "piii"),
}
_LIBRARIES = {"libEGL.so.1": "egl", "libGLX.so.0": "glX", "libGL.so.1": "glX"}
_SIZE_QUERIES = {
    "egl": ("QuerySurface", 0x3057, 0x3056),  # EGL_WIDTH, EGL_HEIGHT
    "glX": ("QueryDrawable", 0x801D, 0x801E),  # GLX_WIDTH, GLX_HEIGHT
}


@dataclass(eq=False)
class Context:
    system: str  # "egl" or "glX"
    group: object  # the same for contexts that share objects
    display: int = 0
    drawable: int = 0
    destroyed: bool = False  # it can stay current, but its window may have gone

    def size(self) -> tuple[int, int]:
        function, *attributes = _SIZE_QUERIES[self.system]
        place = self.display, self.drawable
        width, height = (
            self.drawable and guests.query(self.system, function, *place, each)
            for each in attributes
        )
        return width, height


class Events(Protocol):
    def entered(self, context: Context) -> None:
        """It has become current on this thread."""

    def leaving(self, context: Context) -> None:
        """It is still current, but is about to be released, destroyed or given another window."""

    def swapping(self) -> None:
        """The buffers are about to be swapped."""

    def swapped(self) -> None: ...

    def made_font(self, lists: range) -> None:
        """The driver has filled these display lists with glyphs."""


class Windowing:
    def __init__(self, events: Events) -> None:
        self.current: dict[int, Context] = {}  # by thread
        self._events = events
        self._contexts: dict[int, Context] = {}
        self._jumps: dict[int, tuple[Jump, object, str]] = {}  # by the function it stands for
        self._inside: set[int] = set()  # threads in one of these functions, which call each other

    def install(self) -> None:
        exports, bound = [], False
        for file in _LIBRARIES:
            with suppress(OSError):
                bound = bool(ct.CDLL(file, os.RTLD_NOLOAD))
        for file, system in _LIBRARIES.items():  # all are loaded first, to bind to each other
            with suppress(OSError):
                library = ct.CDLL(file)
                found = (n for n in _FUNCTIONS if n.startswith(system) and hasattr(library, n))
                exports += [(name, address_of(library[name])) for name in found]
        stand_ins = {address: self._stand_in(name, address) for name, address in exports}
        for address, stand_in in stand_ins.items():
            redirect_export(address, stand_in)
        if bound:
            rebind(stand_ins, spared=(b"libEGL", b"libGL.", b"libGLX"))

    def remove(self, but_swaps: bool = False) -> None:
        for real, (jump, _, action) in self._jumps.items():
            if not (but_swaps and action == "swap"):
                jump.aim(real)

    @contextmanager
    def desktop_guest(self, context: Context) -> Iterator[bool]:
        """As `guests.desktop_guest`, with no event for it."""
        thread, nested = get_ident(), get_ident() in self._inside
        self._inside.add(thread)
        try:
            with guests.desktop_guest(context.system) as entered:
                yield entered
        finally:
            if not nested:
                self._inside.discard(thread)

    def adopt(self) -> Context | None:
        """Take in this thread's context, though it was made current out of sight."""
        for system in guests.LIBRARIES:
            with suppress(OSError):
                if (now := guests.current(system)).context:
                    context = self._contexts.setdefault(now.context, Context(system, object()))
                    context.display, context.drawable = now.display, now.draw
                    self.current[get_ident()] = context
                    self._events.entered(context)
                    return context
        return None

    def _stand_in(self, name: str, address: int) -> int:
        if any(address == jump.address for jump, *_ in self._jumps.values()):
            return address
        if address not in self._jumps:
            action, result, letters = _FUNCTIONS[name]
            types: dict[str, Any] = {"v": None, "i": ct.c_int}
            prototype = ct.CFUNCTYPE(*(types.get(c, ct.c_size_t) for c in result + letters))
            real, handle = prototype(address), getattr(self, f"_{action}")

            def call(*args: int) -> Any:
                thread = get_ident()
                if thread in self._inside:
                    return real(*args)
                self._inside.add(thread)
                try:
                    return handle(name[:3], real, args, letters)
                finally:
                    self._inside.discard(thread)

            callback = prototype(call)
            self._jumps[address] = Jump(address_of(callback)), callback, action
        return int(self._jumps[address][0].address)

    def _lookup(self, system: str, real: Callable[..., int], args: Any, letters: str) -> int:
        address: int = real(*args)
        name = ct.string_at(args[0]).decode("latin-1") if address and args[0] else ""
        return self._stand_in(name, address) if name in _FUNCTIONS else address

    def _create(self, system: str, real: Callable[..., int], args: Any, letters: str) -> int:
        shared = self._contexts.get(args[letters.index("S")])
        if handle := real(*args):
            self._contexts[handle] = Context(system, shared.group if shared else object())
        return handle

    def _switch(self, system: str, real: Callable[..., int], args: Any, letters: str) -> int:
        given = dict(zip(letters, args, strict=True))
        thread, handle = get_ident(), given.get("C")
        old = self.current.get(thread)
        new = self._contexts.setdefault(handle, Context(system, object())) if handle else None
        if old and not new and old.system != system:
            return real(*args)  # one window system cannot release the other's context
        if old and (old is not new or old.drawable != given["D"]):
            self._events.leaving(old)
        if new and not old:
            ct.pythonapi.PyGILState_Ensure()  # else each callback in a native thread makes a state
        succeeded = real(*args)
        if succeeded and new:
            new.display, new.drawable = args[0], given["D"]
            self.current[thread] = new
            self._events.entered(new)
        elif succeeded:
            self.current.pop(thread, None)
        return succeeded

    def _destroy(self, system: str, real: Callable[..., int], args: Any, letters: str) -> int:
        current = self.current.get(get_ident())
        if current and ("C" not in letters or self._contexts.get(args[1]) is current):
            self._events.leaving(current)
            current.destroyed = True
        return real(*args)

    def _swap(self, system: str, real: Callable[..., int], args: Any, letters: str) -> int:
        self._events.swapping()
        result = real(*args)
        self._events.swapped()
        return result

    def _font(self, system: str, real: Callable[..., int], args: Any, letters: str) -> None:
        real(*args)
        self._events.made_font(range(args[3], args[3] + args[2]))
