"""Putting handlers in place of OpenGL functions, and taking them out again."""

import ctypes as ct
import os
from collections.abc import Callable
from typing import Any

from ...model.errors import cannot
from ..api import Api
from ..table import commands
from ..table.commands import Command
from .memory import DispatchTable, Stubs, address_of

Handler = Callable[..., Any]
MakeHandler = Callable[[Command, Handler], Handler]  # from a command and the driver's function


class _Vendor:
    def __init__(self, address: int, stubs: Stubs) -> None:
        self.table = DispatchTable(address, max(stubs.slots.values()) + 1)
        self.api = Api(lambda name: self.table.original[stubs.slots[name]])
        self.callbacks: dict[str, object] = {}
        self.images: dict[frozenset[str], Any] = {}


class Dispatch:
    """Commands that are not armed go straight to the driver and cost nothing."""

    def __init__(self, make_handler: MakeHandler) -> None:
        # Otherwise a vendor may write its own code over the stubs, and bypass the table.
        os.putenv("__GLVND_DISALLOW_PATCHING", "1")
        self._make_handler = make_handler
        self._stubs = Stubs(commands.names())
        self._vendors: dict[int, _Vendor] = {}
        self._armed: frozenset[str] = frozenset()

    def attach(self) -> Api:
        """Take in the current context's table. Returns the driver's own functions, unhooked."""
        address: int = self._stubs.current_table()
        if address not in self._vendors:
            vendor = _Vendor(address, self._stubs)
            self._check(vendor)
            self._vendors[address] = vendor
            self._install(vendor)
        return self._vendors[address].api

    def arm(self, names: frozenset[str]) -> None:
        """Send exactly these commands to their handlers."""
        if names is not self._armed:
            self._armed = names
            for vendor in list(self._vendors.values()):
                self._install(vendor)

    def _install(self, vendor: _Vendor) -> None:
        names, slots = self._armed, self._stubs.slots
        if names not in vendor.images:
            for name in names - vendor.callbacks.keys():
                command = commands.command(name)
                handler = self._make_handler(command, getattr(vendor.api, name))
                vendor.callbacks[name] = command.prototype(handler)
            entries = {slots[name]: address_of(vendor.callbacks[name]) for name in names}
            vendor.images[names] = vendor.table.image(entries)
        vendor.table.install(vendor.images[self._armed if self._armed in vendor.images else names])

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
