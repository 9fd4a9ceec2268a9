"""Putting handlers in place of OpenGL functions, and taking them out again."""

import ctypes as ct
import os
from collections.abc import Callable
from typing import Any

from ...model.errors import cannot
from ..api import Api
from ..table import commands
from ..table.commands import Command
from . import gates
from .lazy import LazyEntries
from .memory import DispatchTable, Stubs, address_of

Handler = Callable[..., Any]
MakeHandler = Callable[[Command, Handler], Handler]  # from a command and the driver's function
GateOf = Callable[[Command], tuple[int, int, int]]  # the first fields of a command's Gate


class _Vendor:
    def __init__(self, address: int, stubs: Stubs) -> None:
        self.table = DispatchTable(address, max(stubs.slots.values()) + 1)
        self.api = Api(lambda name: self.table.original[stubs.slots[name]])
        self.callbacks: list[object] = []
        self.entries: dict[str, int] = {}
        self.images: dict[frozenset[str], Any] = {}


_taken: dict[int, _Vendor] = {}  # by any Dispatch: a table can serve only one


class Dispatch:
    """Commands that are not armed go straight to the driver and cost nothing."""

    def __init__(self, make_handler: MakeHandler, gate_of: GateOf | None = None) -> None:
        """With `gate_of`, each handler stands behind a gate."""
        # Otherwise a vendor may write its own code over the stubs, and bypass the table.
        os.putenv("__GLVND_DISALLOW_PATCHING", "1")
        self._make_handler, self._gate_of = make_handler, gate_of
        self._stubs = Stubs(commands.names())
        self._vendors: dict[int, _Vendor] = {}
        self._armed: frozenset[str] = frozenset()

    def attach(self) -> Api:
        """Take in the current context's table. Returns the driver's own functions, unhooked."""
        address: int = self._stubs.current_table()
        if address not in self._vendors:
            if address in _taken:
                raise cannot("no-driver", "its dispatch table is hooked already")
            vendor = _Vendor(address, self._stubs)
            self._check(vendor)
            self._vendors[address] = _taken[address] = vendor
            self._install(vendor)
        return self._vendors[address].api

    def driver(self) -> Api:
        """The current context's functions, past any hook, where `attach` has failed."""
        vendor = _taken.get(self._stubs.current_table())
        return vendor.api if vendor else Api(self._stubs.addresses.__getitem__)

    def arm(self, names: frozenset[str]) -> None:
        """Send exactly these commands to their handlers."""
        if names is not self._armed:
            self._armed = names
            for vendor in list(self._vendors.values()):
                self._install(vendor)

    def _install(self, vendor: _Vendor) -> None:
        names, slots = self._armed, self._stubs.slots
        if names not in vendor.images:
            if new := list(names - vendor.entries.keys()):
                vendor.entries.update(zip(new, self._entries(vendor, new), strict=True))
            vendor.images[names] = vendor.table.image({slots[n]: vendor.entries[n] for n in names})
        vendor.table.install(vendor.images[self._armed if self._armed in vendor.images else names])

    def _entries(self, vendor: _Vendor, names: list[str]) -> list[int]:
        def handler(index: int) -> int:
            command, real = commands.command(names[index]), getattr(vendor.api, names[index])
            vendor.callbacks.append(
                callback := command.prototype(self._make_handler(command, real))
            )
            return address_of(callback)

        drivers = list(map(vendor.api.address, names))
        vendor.callbacks.append(handlers := LazyEntries(drivers, handler))
        if not self._gate_of:
            return list(handlers.addresses)
        fields = map(self._gate_of, map(commands.command, names))
        parts = zip(fields, drivers, handlers.addresses, strict=True)
        return gates.build([gates.Gate(*gate, driver, handler) for gate, driver, handler in parts])

    def _check(self, vendor: _Vendor) -> None:
        """A call through a stub must arrive at the slot that it is taken to have."""
        arrived = []
        prototype = ct.CFUNCTYPE(None)
        probe = prototype(lambda: arrived.append(True))
        vendor.table.install(vendor.table.image({self._stubs.slots["glFlush"]: address_of(probe)}))
        prototype(self._stubs.addresses["glFlush"])()
        vendor.table.install(vendor.table.original)
        if not arrived:
            raise cannot("no-driver", "this libglvnd's dispatch table has an unknown layout")
