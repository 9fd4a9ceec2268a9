"""The machine code of tape.txt, as functions."""

import ctypes as ct
import struct
from functools import cache
from pathlib import Path
from typing import Any

from ..hook.memory import executable

LISTING = Path(__file__).with_name("tape.txt")


class _Untyped(ct._CFuncPtr):  # type: ignore[name-defined, misc]
    """With no types to check and the GIL kept, ctypes makes a call in a third of the time."""

    _flags_ = ct._FUNCFLAG_CDECL | ct._FUNCFLAG_PYTHONAPI  # type: ignore[attr-defined]
    _restype_ = ct.c_int


@cache
def addresses() -> dict[str, int]:
    """Of each label."""
    code, offsets = b"", {}
    for line in LISTING.read_text().splitlines():
        machine, _, source = line.partition("#")[0].partition("|")
        if source.strip().endswith(":"):
            offsets[source.strip(" :")] = len(code)
        code += bytes.fromhex(machine)
    start = executable(code)
    return {name: start + offset for name, offset in offsets.items()}


def mark() -> Any:
    return _Untyped(addresses()["mark"])


@cache  # code is never freed, and new threads get the cells of old ones
def bound_mark(cell: int, label: int) -> Any:
    """`mark` with its arguments built in, since converting them takes ctypes half of a call."""
    instructions = [
        b"\x48\xbf" + struct.pack("<Q", cell),  # mov rdi, cell
        b"\xbe" + struct.pack("<I", label),  # mov esi, label
        b"\x48\xb8" + struct.pack("<Q", addresses()["mark"]),  # mov rax, mark
        b"\xff\xe0",  # jmp rax
    ]
    return _Untyped(executable(b"".join(instructions)))


def read() -> Any:
    return ct.CFUNCTYPE(None, *[ct.c_size_t] * 4)(addresses()["read"])
