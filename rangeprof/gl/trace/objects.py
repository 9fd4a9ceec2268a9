"""From a trace's names, locations and addresses to those that this driver gives."""

from collections import defaultdict
from typing import Any

from ..api import Api
from ..table import names

_STEMS = {kind: stem for kind, (stem, _) in names.CLASSES.items() if kind != "program"}
_STEMS["query"] = "Querie"
KINDS = *_STEMS, "program", "shader", "sync"


class Objects:
    """For one context."""

    def __init__(self, gl: Api, sharer: "Objects | None") -> None:
        self._gl = gl
        unshared = *names.UNSHARED, "query"
        self.names: dict[str, dict[Any, int]] = {
            kind: sharer.names[kind] if sharer and kind not in unshared else {} for kind in KINDS
        }
        # By this driver's name for a program, and a kind of location or index.
        self._places: dict[tuple[int, int], dict[int, int]] = (
            sharer._places if sharer else defaultdict(dict)
        )
        self.mappings: dict[int, tuple[int, int]] = sharer.mappings if sharer else {}
        self.program = 0  # the one that glUniform* sets
        self.viewport: tuple[int, ...] = ()

    def name(self, kind: str, traced: Any) -> int:
        """A program may pick names without asking for them, and so a new one is made."""
        known = self.names[kind]
        if traced and traced not in known and kind in _STEMS:
            known[traced] = self._gl.one(f"glGen{_STEMS[kind]}s", 1)
        return known.get(traced, 0)

    def learn(self, program: int, interface: int, traced: int, own: int) -> None:
        if traced >= 0:
            self._places[program, interface][traced] = own

    def place(self, program: int, interface: int, traced: int) -> int:
        """One that was never asked for is an element of an array that was, or set by the shader."""
        known = self._places[program, interface]
        if traced not in known and traced >= 0:
            below = max((each for each in known if each < traced), default=None)
            known[traced] = traced if below is None else traced + known[below] - below
        return known.get(traced, traced)

    def mapped(self, traced: int, own: int, size: int) -> None:
        for start, (_, length) in list(self.mappings.items()):
            if start < traced + size and traced < start + length:
                del self.mappings[start]
        self.mappings[traced] = own, size

    def address(self, traced: int, size: int) -> int | None:
        for start, (own, length) in self.mappings.items():
            if 0 <= traced - start <= length - size:
                return own + traced - start
        return None

    def unmapped(self, own: int) -> None:
        for start in [start for start, (address, _) in self.mappings.items() if address == own]:
            del self.mappings[start]
