"""Machine code in front of a command, which counts its calls and enters Python only on request.

A Python handler costs a microsecond, as much as a small draw. A gate costs a nanosecond or two: it
adds the command's weight to the calling thread's cell and jumps to the driver. While the cell has
one of the gate's trap bits set, it jumps to the handler instead, and adds nothing.
"""

import ctypes as ct
import struct
from collections.abc import Sequence
from functools import cache
from threading import get_ident
from typing import NamedTuple

from .memory import executable

_CELLS = 1 << 20  # one for each page of 4 GiB: threads' stacks are many pages apart
_SIZE = 96


class Cell(ct.Structure):
    """A gate uses the first two fields. The rest are for the routines of live/tape.txt."""

    count: int  # assignments wrap
    traps: int
    awake_traps: int  # what `traps` becomes at a stamp
    marked_count: int  # `count` at the last mark
    stale_at: int  # when the last stamp can no longer be shared
    checked_until: int  # up to when the context is known to be the right one
    entry: int  # where the next mark goes, and where there is no more room
    entry_end: int
    text: int  # likewise the next debug group's name
    text_end: int
    query: int  # likewise the next query to use
    query_end: int
    query_counter: int  # functions
    flush: int
    objects: int  # the list that ranges' names go on, or 0 if Python must see each range
    stamps: int  # in this segment
    serial: int  # of the last one, or 0 if it could not be made


Cell._fields_ = [
    (name, ct.c_uint32 if name in ("stamps", "serial") else ct.c_uint64)
    for name in Cell.__annotations__
]


class Gate(NamedTuple):
    weight: int
    traps: int
    front: int  # machine code that may do the handler's job, or 0
    driver: int
    handler: int


@cache
def cells() -> int:
    """Never freed, like the gates. Only the pages of threads that call OpenGL become memory."""
    calloc = ct.CFUNCTYPE(ct.c_size_t, ct.c_size_t, ct.c_size_t)(("calloc", ct.CDLL(None)))
    return int(calloc(_CELLS, ct.sizeof(Cell)))


def cell() -> Cell:
    """This thread's."""
    return Cell.from_address(cells() + (get_ident() >> 12) % _CELLS * ct.sizeof(Cell))


def _code(gate: Gate) -> bytes:
    """It uses rax, r10 and r11, which carry no argument, and the flags."""
    quad, long = struct.Struct("<Q").pack, struct.Struct("<I").pack
    instructions = [
        b"\x64\x8b\x04\x25" + long(0x10),  # mov  eax, fs:[0x10]    pthread_self(), as get_ident()
        b"\xc1\xe8\x0c",  # shr  eax, 12
        b"\xc1\xe0\x07",  # shl  eax, 7             the size of a cell
        b"\x49\xbb" + quad(cells()),  # mov  r11, cells
        b"\x49\x01\xc3",  # add  r11, rax
        b"\x41\xf7\x43\x08" + long(gate.traps),  # test dword [r11 + 8], traps
        b"\x75\x19",  # jnz  over the next four
        b"\x48\xb8" + quad(gate.weight % 2**64),  # mov  rax, weight
        b"\x49\x01\x03",  # add  [r11], rax
        b"\x48\xb8" + quad(gate.driver),  # mov  rax, driver
        b"\xff\xe0",  # jmp  rax
        b"\x49\xba" + quad(gate.driver),  # mov  r10, driver
        b"\x48\xb8" + quad(gate.handler),  # mov  rax, handler
        b"\xff\x25" + long(0) + quad(gate.front or gate.handler),  # jmp  there
    ]
    return b"".join(instructions).ljust(_SIZE, b"\xcc")


def build(gates: Sequence[Gate]) -> list[int]:
    """The address of each."""
    start = executable(b"".join(map(_code, gates)))
    return [start + index * _SIZE for index in range(len(gates))]
