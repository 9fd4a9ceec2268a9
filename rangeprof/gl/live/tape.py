"""The machine code of tape.txt, as functions."""

import ctypes as ct
import mmap
from functools import cache
from pathlib import Path
from typing import Any

from ..hook import gates
from ..hook.memory import address_of, executable

LISTING = Path(__file__).with_name("tape.txt")


class Constants(ct.Structure):
    """What the code needs of this process. It lies in the page after the code."""

    cells: int
    clock_gettime: int
    Py_IncRef: int
    PyDict_GetItemWithError: int
    PyList_Append: int
    PyObject_CallFunctionObjArgs: int
    py_none: int  # the rest are from methods.py
    markers: int
    timer_key: int
    listener_key: int
    slow_enter: int
    slow_exit: int
    name_at: int


Constants._fields_ = [(name, ct.c_uint64) for name in Constants.__annotations__]


class _Untyped(ct._CFuncPtr):  # type: ignore[name-defined, misc]
    """With no types to check and the GIL kept, ctypes makes a call in a third of the time."""

    _flags_ = ct._FUNCFLAG_CDECL | ct._FUNCFLAG_PYTHONAPI  # type: ignore[attr-defined]
    _restype_ = ct.c_int


@cache
def addresses() -> dict[str, int]:
    """Of each label."""
    code, offsets = b"", {"constants": mmap.PAGESIZE}
    for line in LISTING.read_text().splitlines():
        machine, _, source = line.partition("#")[0].partition("|")
        if source.strip().endswith(":"):
            offsets[source.strip(" :")] = len(code)
        code += bytes.fromhex(machine)
    start = executable(code, data_pages=1)
    known = Constants.from_address(start + offsets["constants"])
    known.cells = gates.cells()
    for name in Constants.__annotations__:
        if name.startswith(("Py", "clock")):
            setattr(known, name, address_of(ct.pythonapi[name]))
    return {name: start + offset for name, offset in offsets.items()}


def constants() -> Constants:
    return Constants.from_address(addresses()["constants"])


def mark() -> Any:
    return _Untyped(addresses()["mark"])


def read() -> Any:
    return ct.CFUNCTYPE(None, *[ct.c_size_t] * 4)(addresses()["read"])
