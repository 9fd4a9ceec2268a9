"""Entry points whose handlers are made when they are first called, as in a linkage table.

A program uses a few dozen of the thousands of commands, and making a callback for each would add
a tenth of a second to every run.
"""

import ctypes as ct
import struct
from collections.abc import Callable

from .memory import address_of, executable

_SIZE = 16
_SAVE = "57 56 52 51 4150 4151 4883ec40"  # push the six integer arguments; sub rsp, 64
_RESTORE = "4883c440 4159 4158 59 5a 5e 5f"
_SAVE_FLOATS, _RESTORE_FLOATS = (  # movq between each of xmm0 to xmm7 and the stack
    "".join(f"{opcode}{0x44 + 8 * n:02x}24{8 * n:02x}" for n in range(8))
    for opcode in ("660fd6", "f30f7e")
)


class LazyEntries:
    def __init__(self, drivers: list[int], make: Callable[[int], int]) -> None:
        """`make` gives the handler for an index. If it fails, that call goes to the driver."""
        count = len(drivers)
        self._make, self._resolver = make, ct.CFUNCTYPE(None, ct.c_uint32)(self._resolve)
        self._now, self._later = (ct.c_size_t * count)(*drivers), (ct.c_size_t * count)()
        # Each entry is: mov eax, its index; jmp to the common code. No command is variadic, so
        # rax and r11 are free.
        entries = b"".join(
            struct.pack("<BIBi6x", 0xB8, index, 0xE9, _SIZE * (count - index) - 10)
            for index in range(count)
        )

        def jump_through(table: "ct.Array[ct.c_size_t]") -> str:
            return f"49bb{ct.addressof(table).to_bytes(8, 'little').hex()} 41ff24c3"

        known = bytes.fromhex(jump_through(self._later))  # mov r11, table; jmp [r11 + rax * 8]
        first = bytes.fromhex(
            f"50 {_SAVE} {_SAVE_FLOATS} 89c7"  # push rax; ...; mov edi, eax
            f"48b8{address_of(self._resolver).to_bytes(8, 'little').hex()} ffd0"  # call it
            f"{_RESTORE_FLOATS} {_RESTORE} 58 {jump_through(self._now)}"
        )
        start = executable(entries + known + first)
        self._later[:] = [start + len(entries) + len(known)] * count
        self.addresses = range(start, start + len(entries), _SIZE)

    def _resolve(self, index: int) -> None:
        self._now[index] = self._later[index] = self._make(index)
