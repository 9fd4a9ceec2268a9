"""The memory tricks behind the hook, for x86-64 and glibc. Nothing else writes to foreign memory.

Window-system functions are exports of libEGL, libGLX and libGL. Their entries in the dynamic symbol
table are pointed at a jump of ours, so every later `dlsym` and relocation finds that instead. What
a native program has bound already is rewritten too. Our code then runs outside libglvnd and never
under one of its locks.

OpenGL functions are stubs that jump through the current vendor's dispatch table, an array of
pointers that can be rewritten at any time.
"""

import ctypes as ct
import mmap
import os
import struct
from array import array
from collections.abc import Iterable
from typing import Any

_libc = ct.CDLL(None, use_errno=True)
_RTLD_DL_SYMENT = 1
_SEGMENT = struct.Struct("<II8xQ8xQ16x")  # of Elf64_Phdr: type, flags, address, size in the file
_PT_LOAD, _PF_W = 1, 2
_POINTER = ct.sizeof(ct.c_void_p)


class _DlInfo(ct.Structure):
    _fields_ = tuple((name, ct.c_void_p) for name in ("file", "base", "symbol", "address"))


class _LoadedObject(ct.Structure):
    _fields_ = (
        ("base", ct.c_size_t),
        ("name", ct.c_char_p),
        ("segments", ct.c_size_t),
        ("count", ct.c_uint16),
    )


def address_of(function: object) -> int:
    return ct.cast(function, ct.c_void_p).value or 0  # type: ignore[arg-type]


def _protect(address: int, protection: int, size: int = 1) -> None:
    page = ct.c_void_p(address - address % mmap.PAGESIZE)
    if _libc.mprotect(page, ct.c_size_t(size), protection):
        raise OSError(ct.get_errno(), "mprotect failed")


def executable(code: bytes, data_pages: int = 0) -> int:
    """The address of a copy that can run and is never freed. Writable pages may follow its own."""
    size = (-(-len(code) // mmap.PAGESIZE) + data_pages) * mmap.PAGESIZE
    address: int = ct.CFUNCTYPE(ct.c_size_t, ct.c_size_t)(("valloc", _libc))(size)
    ct.memmove(address, code, len(code))
    _protect(address, mmap.PROT_READ | mmap.PROT_EXEC, len(code))
    return address


class Jump:
    """Native code that jumps to an address that can be changed.

    Programs keep the addresses that they are given. Handing out a jump lets the hook step aside
    for good, before the interpreter that its callbacks need has gone.
    """

    def __init__(self, target: int) -> None:
        code = b"\xff\x25" + (mmap.PAGESIZE - 6).to_bytes(4, "little")  # jmp *offset(%rip)
        self.address = executable(code, data_pages=1)
        self._cell = ct.c_size_t.from_address(self.address + mmap.PAGESIZE)
        self.aim(target)

    def aim(self, target: int) -> None:
        self._cell.value = target


def redirect_export(original: int, replacement: int) -> None:
    """Make the symbol that is exported at `original` resolve to `replacement` from now on."""
    info, symbol = _DlInfo(), ct.c_size_t()
    _libc.dladdr1(ct.c_void_p(original), ct.byref(info), ct.byref(symbol), _RTLD_DL_SYMENT)
    if info.address != original:
        return  # an alias of a symbol that has been redirected
    # Elf64_Sym.st_value, which is relative to the library's base
    _overwrite(symbol.value + 8, replacement - info.base)


def _overwrite(address: int, value: int) -> None:
    before = _protection(address)
    _protect(address, before | mmap.PROT_WRITE)
    ct.c_size_t.from_address(address).value = value
    _protect(address, before)


def rebind(replacements: dict[int, int], spared: tuple[bytes, ...]) -> None:
    """Replace the addresses that loaded objects have bound already, but for those so named."""
    segments: list[tuple[int, int]] = []

    @ct.CFUNCTYPE(ct.c_int, ct.POINTER(_LoadedObject))  # type: ignore[untyped-decorator]
    def note(loaded: Any) -> int:
        each = loaded.contents
        if not os.path.basename(each.name).startswith(spared):
            table = ct.string_at(each.segments, each.count * _SEGMENT.size)
            for kind, flags, start, size in _SEGMENT.iter_unpack(table):
                if kind == _PT_LOAD and flags & _PF_W:
                    segments.append((each.base + start, size))
        return 0

    _libc.dl_iterate_phdr(note, None)
    for start, size in segments:
        start += -start % _POINTER
        words = array("Q", ct.string_at(start, size - size % _POINTER))
        for address in replacements.keys() & words:
            for index in (i for i, word in enumerate(words) if word == address):
                _overwrite(start + index * _POINTER, replacements[address])


def _protection(address: int) -> int:
    with open("/proc/self/maps", "rb") as maps:
        for line in maps:
            span, flags = line.split()[:2]
            start, end = (int(edge, 16) for edge in span.split(b"-"))
            if start <= address < end:
                bits = mmap.PROT_READ, mmap.PROT_WRITE, mmap.PROT_EXEC
                return sum(bit for bit, flag in zip(bits, flags, strict=False) if flag != ord("-"))
    raise OSError(f"{address:#x} is not mapped")


class Stubs:
    """libGLdispatch's entry points: equal in size, in the order of their slots, from glAccum on."""

    def __init__(self, names: Iterable[str]) -> None:
        library = ct.CDLL("libGLdispatch.so.0")
        library["__glDispatchInit"]()  # which counts its callers
        find = ct.CFUNCTYPE(ct.c_size_t, ct.c_char_p)(("__glDispatchGetProcAddress", library))
        self.current_table = ct.CFUNCTYPE(ct.c_size_t)(("_glapi_get_current", library))
        self.addresses: dict[str, int] = {name: find(name.encode()) for name in names}
        first, second = sorted(set(self.addresses.values()) - {0})[:2]
        self.slots = {
            name: (address - first) // (second - first)
            for name, address in self.addresses.items()
            if address
        }


class DispatchTable:
    """One vendor's table, which all its contexts and threads share."""

    def __init__(self, address: int, slots: int) -> None:
        self._live = (ct.c_size_t * slots).from_address(address)
        self.original = type(self._live).from_buffer_copy(self._live)

    def image(self, entries: dict[int, int]) -> "ct.Array[ct.c_size_t]":
        """The driver's own table with some slots replaced."""
        image = type(self._live).from_buffer_copy(self.original)
        for slot, address in entries.items():
            image[slot] = address
        return image

    def install(self, image: "ct.Array[ct.c_size_t]") -> None:
        ct.memmove(self._live, image, len(image) * _POINTER)
